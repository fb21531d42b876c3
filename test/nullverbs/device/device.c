/* Listing, opening and querying devices. model.c changes what is said here to suit the model. */
#include "fault.h"
#include "transfer.h"

#include <endian.h>
#include <sys/eventfd.h>
#include <unistd.h>

#undef ibv_query_port

static struct device devices[MAX_DEVICES];

void name_devices(const char *first)
{
	for (int i = 0; i < MAX_DEVICES; i++) {
		struct ibv_device *verbs = &devices[i].verbs;
		devices[i].lid = i + 1;
		(void)snprintf(verbs->dev_name, sizeof(verbs->dev_name), "null%d", i);
		(void)snprintf(verbs->name, sizeof(verbs->name), "%s",
			       i == 0 && first ? first : verbs->dev_name);
	}
}

struct context *context_of(struct ibv_context *context)
{
	return (struct context *)((char *)context - offsetof(struct context, verbs.context));
}

union ibv_gid gid_of(const struct device *device)
{
	/* RoCE's is a loopback address, and iWARP's is the port's MAC address. */
	if (settings.model == IWARP)
		return (union ibv_gid){.raw = {2, [5] = (uint8_t)device->lid}};
	if (settings.ethernet)
		return (union ibv_gid){.raw = {[10] = 0xff, 0xff, 127, 0, 0, (uint8_t)device->lid}};
	union ibv_gid gid = {.raw = {0xfe, 0x80}};
	gid.global.interface_id = htobe64(settings.guid ? settings.guid : device->lid);
	return gid;
}

struct device *device_with_lid(uint16_t lid)
{
	if (settings.ports > 1 && lid > PORT_LID_STEP)
		lid -= PORT_LID_STEP;
	return lid >= 1 && lid <= settings.devices ? &devices[lid - 1] : NULL;
}

struct device *device_with_gid(const union ibv_gid *gid)
{
	for (int i = 0; i < settings.devices; i++) {
		union ibv_gid own = gid_of(&devices[i]);
		if (memcmp(own.raw, gid->raw, sizeof(own.raw)) == 0)
			return &devices[i];
	}
	return NULL;
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	if (fails("ibv_get_device_list"))
		return NULL;
	LOCKED;
	struct ibv_device **list = allocate(sizeof(struct ibv_device * [MAX_DEVICES + 1]));
	for (int i = 0; i < settings.devices; i++) {
		list[i] = &devices[i].verbs;
		pose_device(list[i]);
	}
	if (num_devices)
		*num_devices = settings.devices;
	return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
	free(list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

__be64 ibv_get_device_guid(struct ibv_device *device)
{
	return htobe64(((struct device *)device)->lid);
}

static void describe_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
	*device_attr = (struct ibv_device_attr){
		.fw_ver = "0",
		.node_guid = ibv_get_device_guid(context->device),
		.vendor_part_id = settings.part_id,
		.max_mr_size = UINT64_MAX,
		.page_size_cap = 4096,
		.max_qp = MAX_QUEUE_PAIRS,
		.max_qp_wr = MAX_DEPTH,
		.max_sge = MAX_SGE,
		.max_sge_rd = MAX_SGE,
		.max_cq = 1 << 17,
		.max_cqe = MAX_COMPLETIONS,
		.max_mr = MAX_REGIONS,
		.max_pd = 1 << 20,
		.max_ah = 1 << 20,
		.max_srq = 1 << 17,
		.max_srq_wr = MAX_DEPTH,
		.max_srq_sge = MAX_SGE,
		.max_qp_rd_atom = MAX_READ_DEPTH,
		.max_qp_init_rd_atom = MAX_READ_DEPTH,
		.max_res_rd_atom = MAX_READ_DEPTH * MAX_QUEUE_PAIRS,
		.atomic_cap = IBV_ATOMIC_HCA,
		.max_pkeys = 1,
		.phys_port_cnt = settings.ports,
	};
	pose_limits(device_attr);
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
	if (fails_on(context, "ibv_query_device"))
		return errno;
	describe_device(context, device_attr);
	return 0;
}

static int query_extended(struct ibv_context *context,
			  const struct ibv_query_device_ex_input *input,
			  struct ibv_device_attr_ex *attr, size_t size)
{
	if (fails_on(context, "ibv_query_device_ex"))
		return errno;
	(void)input;
	struct ibv_device_attr_ex all = {.phys_port_cnt_ex = settings.ports};
	all.odp_caps.general_caps = has_transport(UC) ? IBV_ODP_SUPPORT : 0;
	all.odp_caps.per_transport_caps.rc_odp_caps = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV |
						      IBV_ODP_SUPPORT_WRITE | IBV_ODP_SUPPORT_READ |
						      IBV_ODP_SUPPORT_ATOMIC;
	all.packet_pacing_caps.qp_rate_limit_max = settings.claims_pacing ? UINT32_MAX : 0;
	describe_device(context, &all.orig_attr);
	memset(attr, 0, size);
	memcpy(attr, &all, size < sizeof(all) ? size : sizeof(all));
	return 0;
}

static void offer_extended_verbs(struct verbs_context *verbs)
{
	verbs->context.abi_compat = __VERBS_ABI_IS_EXTENDED;
	verbs->sz = sizeof(*verbs);
	verbs->query_device_ex = query_extended;
	verbs->create_qp_ex = create_extended_pair;
	verbs->alloc_td = alloc_thread_domain;
	verbs->dealloc_td = dealloc_thread_domain;
	verbs->alloc_parent_domain = alloc_parent_domain;
	offer_xrc(verbs);
	offer_flows(verbs);
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	if (fails_on(&(struct ibv_context){.device = device}, "ibv_open_device"))
		return NULL;
	int events = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	if (events < 0)
		return NULL;
	struct context *context = create_object(CONTEXT, sizeof(*context));
	context->verbs.context = (struct ibv_context){
		.device = device,
		.cmd_fd = -1,
		.async_fd = events,
		.num_comp_vectors = 1,
		.ops.post_send = settings.fast ? fast_post_send : strict_post_send,
		.ops.post_recv = settings.fast ? fast_post_receive : strict_post_receive,
		.ops.poll_cq = settings.fast ? fast_poll : strict_poll,
		.ops.post_srq_recv = post_shared_receive,
		.ops.req_notify_cq = request_notification,
	};
	if (settings.extended)
		offer_extended_verbs(&context->verbs);
	return &context->verbs.context;
}

int ibv_close_device(struct ibv_context *context)
{
	LOCKED;
	if (context_of(context)->users) {
		/* Allowed, and perftest does it. The context stays for their sake, and counts as
		 * alive. */
		explain("the device still has domains, completion queues or channels");
		return 0;
	}
	if (forget_events(context, NULL))
		return -1;
	close(context->async_fd);
	destroy_object(CONTEXT, context_of(context));
	return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
		   struct _compat_ibv_port_attr *port_attr)
{
	if (fails_on(context, "ibv_query_port"))
		return errno;
	enum {
		POLLING = 2,
		LINK_UP = 5
	};
	if (!has_port(port_num))
		return refuse(EINVAL, "no such port");
	const struct device *device = (struct device *)context->device;
	struct ibv_port_attr attr = {
		.state = port_state_of(device),
		.phys_state = port_state_of(device) == IBV_PORT_DOWN ? POLLING : LINK_UP,
		.max_mtu = IBV_MTU_4096,
		.active_mtu = IBV_MTU_4096,
		.gid_tbl_len = 1,
		.pkey_tbl_len = 1,
		.max_msg_sz = MAX_MESSAGE,
		.lid = settings.lid ? settings.lid : device->lid + PORT_LID_STEP * (port_num - 1),
		.sm_lid = 1,
		.link_layer = IBV_LINK_LAYER_INFINIBAND,
	};
	state_rate(device, &attr);
	pose_port(&attr);
	/* Older callers' structure ends after link_layer. */
	memcpy(port_attr, &attr, offsetof(struct ibv_port_attr, link_layer) + 1);
	return 0;
}
