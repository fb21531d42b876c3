/* The environment's switches. */
#include "card.h"
#include "fault.h"

#include <unistd.h>

struct settings settings;

/* A mistyped switch would silently turn a test into another one, so it ends the process. */
static _Noreturn void reject_setting(const char *name)
{
	(void)fprintf(stderr, "nullverbs: %s has a value that it does not take\n", name);
	_Exit(2);
}

static double number_setting(const char *name, double unset, double most)
{
	const char *text = getenv(name);
	if (!text || !*text)
		return unset;
	char *end = NULL;
	double value = strtod(text, &end);
	if (*end || !(value >= 0 && value <= most))
		reject_setting(name);
	return value;
}

/* Returns the place of a switch's value among the choices, of which the first is the default. */
static int choice_setting(const char *name, const char *const *choices)
{
	const char *text = getenv(name);
	if (!text || !*text)
		return 0;
	for (int i = 0; choices[i]; i++)
		if (strcmp(text, choices[i]) == 0)
			return i;
	reject_setting(name);
}
#define CHOICE(name, ...) choice_setting(name, (const char *const[]){__VA_ARGS__, NULL})

static const char *text_setting(const char *name)
{
	const char *text = getenv(name);
	return text && *text ? text : NULL;
}

/* One item of a list such as "400,3:200,6-7:100". Without cards it is for all of them. */
struct item {
	int first, last;
	double gbps;
};

static struct item next_item(const char *name, const char **text)
{
	const double fastest = 1e15;
	long first = 0;
	long last = MAX_DEVICES - 1;
	char *end = NULL;
	if ((*text)[strcspn(*text, ":,")] == ':') {
		first = strtol(*text, &end, 10);
		last = *end == '-' ? strtol(end + 1, &end, 10) : first;
		if (end == *text || *end != ':' || first < 0 || last < first || last >= MAX_DEVICES)
			reject_setting(name);
		*text = end + 1;
	}
	double gbps = strtod(*text, &end);
	if (end == *text || (*end && *end != ',') || !(gbps >= 0 && gbps <= fastest))
		reject_setting(name);
	*text = *end ? end + 1 : end;
	return (struct item){(int)first, (int)last, gbps};
}

static void read_rates(const char *name, void (*take)(struct rates *, struct item))
{
	for (const char *text = getenv(name); text && *text;) {
		struct item item = next_item(name, &text);
		for (int i = item.first; i <= item.last; i++)
			take(&settings.rates[i], item);
		settings.timed |= item.gbps > 0;
	}
}

static void take_payload(struct rates *rates, struct item item)
{
	rates->payload_gbps = item.gbps;
}

static void take_link(struct rates *rates, struct item item)
{
	rates->link_gbps = item.gbps;
}

static void take_uplink(struct rates *rates, struct item item)
{
	rates->uplink_gbps = item.gbps;
	rates->first = item.first;
	rates->last = item.last;
}

static void configure_faults(void)
{
	static const enum ibv_port_state states[] = {IBV_PORT_ACTIVE, IBV_PORT_DOWN, IBV_PORT_INIT};
	settings.faulty_device =
		(int)number_setting("NULLVERBS_FAULTY", EVERY_DEVICE, MAX_DEVICES - 1);
	settings.port_state = states[CHOICE("NULLVERBS_PORT_STATE", "active", "down", "init")];
	settings.silent_at = (uint64_t)number_setting("NULLVERBS_SILENT_AT", 0, UINT32_MAX);
	settings.fail_name = text_setting("NULLVERBS_FAIL_NAME");
	settings.fail_call = (uint64_t)number_setting("NULLVERBS_FAIL_CALL",
						      settings.fail_name != NULL, UINT32_MAX);
	settings.fail_errno = (int)number_setting("NULLVERBS_FAIL_ERRNO", EIO, EHWPOISON);
	settings.fail_request = (uint64_t)number_setting("NULLVERBS_FAIL_REQUEST", 0, UINT32_MAX);
	settings.fail_receive = (uint64_t)number_setting("NULLVERBS_FAIL_RECEIVE", 0, UINT32_MAX);
	settings.fail_status =
		(int)number_setting("NULLVERBS_FAIL_STATUS", IBV_WC_GENERAL_ERR, UINT8_MAX);
	settings.event_at = (uint64_t)number_setting("NULLVERBS_EVENT_AT", 0, UINT32_MAX);
	settings.event = (int)number_setting("NULLVERBS_EVENT", IBV_EVENT_DEVICE_FATAL,
					     IBV_EVENT_GID_CHANGE);
	restart_faults();
}

static void configure_gpu_memory(void)
{
	const int errors[] = {0, EOPNOTSUPP, EPROTONOSUPPORT};
	settings.dmabuf_errno = errors[CHOICE("NULLVERBS_DMABUF", "1", "0", "old")];
	settings.peermem = number_setting("NULLVERBS_PEERMEM", 1, 1) > 0;
	settings.data_direct = text_setting("NULLVERBS_DATA_DIRECT");
}

static void configure_subnet(void)
{
	const double last_unicast_lid = 0xbfff;
	const char *guid = text_setting("NULLVERBS_GUID");
	char *end = NULL;
	settings.lid = (uint16_t)number_setting("NULLVERBS_LID", 0, last_unicast_lid);
	if (settings.lid && (settings.devices > 1 || settings.ports > 1))
		reject_setting("NULLVERBS_LID");
	settings.guid = guid ? strtoull(guid, &end, 16) : 0;
	if (guid && (*end || !settings.lid))
		reject_setting("NULLVERBS_GUID");
	settings.routes = text_setting("NULLVERBS_ROUTES");
	if (settings.routes && (!settings.lid || access(settings.routes, R_OK) != 0))
		reject_setting("NULLVERBS_ROUTES");
	settings.timed |= settings.routes != NULL;
}

static void configure_stages(void)
{
	const double longest_ns = 1e9;
	settings.doorbell_ns = (uint64_t)number_setting("NULLVERBS_DOORBELL_NS", 0, longest_ns);
	settings.fetch_ns = (uint64_t)number_setting("NULLVERBS_FETCH_NS", 0, longest_ns);
	settings.poller_ns = (uint64_t)number_setting("NULLVERBS_POLLER_NS", 0, longest_ns);
	settings.staged = settings.doorbell_ns || settings.fetch_ns || settings.poller_ns;
	if (settings.staged && !settings.fast)
		reject_setting("NULLVERBS_FAST");
	settings.timed |= settings.staged;
}

/* A test calls this again to change the switches. */
__attribute__((constructor)) void nullverbs_configure(void)
{
	LOCKED;
	const double largest = 1e15;
	settings = (struct settings){
		.latency_ns = (uint64_t)number_setting("NULLVERBS_LATENCY_NS", 0, largest),
		.delay_every = (uint64_t)number_setting("NULLVERBS_DELAY_EVERY", 0, largest),
		.delay_ns = (uint64_t)number_setting("NULLVERBS_DELAY_NS", 0, largest),
		.corrupt = (uint64_t)number_setting("NULLVERBS_CORRUPT", 0, largest),
		.corrupt_every = (uint64_t)number_setting("NULLVERBS_CORRUPT_EVERY", 0, largest),
		.doze = number_setting("NULLVERBS_DOZE", 0, 1) > 0,
		.only_sends_cross = number_setting("NULLVERBS_ONLY_SENDS_CROSS", 0, 1) > 0,
		.drop = (uint64_t)number_setting("NULLVERBS_DROP", 0, largest),
		.part_id = (uint32_t)number_setting("NULLVERBS_PART_ID", 0, UINT16_MAX),
		.devices = (int)number_setting("NULLVERBS_DEVICES", 1, MAX_DEVICES),
		.ports = (int)number_setting("NULLVERBS_PORTS", 1, 2),
		.fast = number_setting("NULLVERBS_FAST", 0, 1) > 0,
		.extended = number_setting("NULLVERBS_EXTENDED", 1, 1) > 0,
		.explain = number_setting("NULLVERBS_EXPLAIN", 0, 1) > 0,
		.model = CHOICE("NULLVERBS_MODEL", "generic", "mlx5", "efa", "iwarp", "bnxt",
				"mana"),
		.lacks = text_setting("NULLVERBS_LACKS"),
		.granted_inline =
			(uint32_t)number_setting("NULLVERBS_GRANT_INLINE", UINT32_MAX, MAX_INLINE),
		.granted_depth =
			(uint32_t)number_setting("NULLVERBS_GRANT_DEPTH", UINT32_MAX, MAX_DEPTH),
		.ethernet = CHOICE("NULLVERBS_LINK", "infiniband", "ethernet"),
		.reorder = number_setting("NULLVERBS_REORDER", 0, 1) > 0,
		.srd_read = number_setting("NULLVERBS_SRD_READ", 1, 1) > 0,
		.srd_write = number_setting("NULLVERBS_SRD_WRITE", 0, 1) > 0,
		.congestion = (uint8_t)number_setting("NULLVERBS_CONGESTION", 0, 15),
		.rdma_size =
			(uint32_t)number_setting("NULLVERBS_RDMA_SIZE", MAX_MESSAGE, MAX_MESSAGE),
		.log = text_setting("NULLVERBS_LOG"),
		.pcap = text_setting("NULLVERBS_PCAP"),
		.changes = text_setting("NULLVERBS_CHANGES"),
		.fabric = text_setting("NULLVERBS_FABRIC"),
		.net_raw = number_setting("NULLVERBS_NET_RAW", 1, 1) > 0,
		.claims_pacing = number_setting("NULLVERBS_CLAIMS_PACING", 0, 1) > 0,
	};
	configure_faults();
	configure_gpu_memory();
	name_devices(text_setting("NULLVERBS_NAME"));
	settings.timed = settings.latency_ns || settings.delay_every || settings.silent_at;
	read_rates("NULLVERBS_GBPS", take_payload);
	read_rates("NULLVERBS_LINK_GBPS", take_link);
	read_rates("NULLVERBS_UPLINKS", take_uplink);
	configure_subnet();
	configure_stages();
	if (settings.model != GENERIC && settings.model != MLX5)
		settings.ethernet = settings.model != EFA;
	start_clock();
}
