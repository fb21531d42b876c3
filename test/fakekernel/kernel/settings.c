/* The environment's switches. */
#include "card.h"

struct settings settings;
const struct card *card;

static const struct {
	const char *name;
	const struct card *card;
	bool ethernet, variable_entries;
} models[] = {
	{"mlx5", &mlx5_card, false, false},
	{"mlx5-roce", &mlx5_card, true, false},
	{"efa", &efa_card, false, false},
	{"bnxt_re", &bnxt_re_card, true, false},
	{"bnxt_re-variable", &bnxt_re_card, true, true},
};

/* A mistyped switch would silently turn a test into another one, so it ends the process. */
static long number_setting(const char *name, long unset)
{
	const char *text = getenv(name);
	if (!text || !*text)
		return unset;
	char *end = NULL;
	long value = strtol(text, &end, 10);
	if (*end || value < 0)
		die("a FAKEKERNEL_ switch takes a whole number");
	return value;
}

static void choose_card(const char *name)
{
	for (size_t i = 0; name && i < COUNT(models); i++) {
		if (strcmp(name, models[i].name) == 0) {
			card = models[i].card;
			settings.ethernet = models[i].ethernet;
			settings.variable_entries = models[i].variable_entries;
			return;
		}
	}
	die("FAKEKERNEL_CARD names no card");
}

__attribute__((constructor)) static void configure(void)
{
	choose_card(getenv("FAKEKERNEL_CARD"));
	settings.hollow = number_setting("FAKEKERNEL_HOLLOW", 0);
	settings.features = number_setting("FAKEKERNEL_FEATURES", 0);
	settings.dmabuf = number_setting("FAKEKERNEL_DMABUF", 1);
	settings.peermem = number_setting("FAKEKERNEL_PEERMEM", 1);
	settings.data_direct = getenv("FAKEKERNEL_DATA_DIRECT");
	settings.fail_request = number_setting("FAKEKERNEL_FAIL_REQUEST", 0);
	settings.fail_receive = number_setting("FAKEKERNEL_FAIL_RECEIVE", 0);
	settings.fail_status = number_setting("FAKEKERNEL_FAIL_STATUS", IBV_WC_LOC_PROT_ERR);
	settings.event_at = number_setting("FAKEKERNEL_EVENT_AT", 0);
	settings.event = number_setting("FAKEKERNEL_EVENT", IBV_EVENT_DEVICE_FATAL);
	settings.corrupt = number_setting("FAKEKERNEL_CORRUPT", 0);
	settings.scribble = number_setting("FAKEKERNEL_SCRIBBLE", -1);
	settings.stray_doorbell = number_setting("FAKEKERNEL_STRAY_DOORBELL", 0);
	settings.time_requests = number_setting("FAKEKERNEL_TIME_REQUESTS", 0);
	settings.time_receives = number_setting("FAKEKERNEL_TIME_RECEIVES", 0);
	if (INSTANT && settings.variable_entries)
		die("the instant card has no entries of variable size");
}
