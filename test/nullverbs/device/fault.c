/* Faults on request, and the count of objects that shows whether a program cleaned up after one. */
#include "nullverbs.h"

static _Atomic uint64_t calls;
static uint64_t requests, receives;
static const char *_Atomic injected;
static atomic_int alive[KINDS];

void *create_object(enum kind kind, size_t size)
{
	alive[kind]++;
	return allocate(size);
}

void destroy_object(enum kind kind, void *object)
{
	alive[kind]--;
	free(object);
}

/* The text lasts until the next call. */
const char *nullverbs_alive(void)
{
	static const char *const names[KINDS] = {"ibv_context",
						 "ibv_pd",
						 "ibv_td",
						 "ibv_xrcd",
						 "ibv_mr",
						 "ibv_comp_channel",
						 "ibv_cq",
						 "ibv_srq",
						 "ibv_qp",
						 "ibv_ah",
						 "multicast",
						 "ibv_flow",
						 "rdma_event_channel",
						 "rdma_cm_id"};
	static char text[KINDS * 40];
	LOCKED;
	int length = 0;
	text[0] = 0;
	for (int kind = 0; kind < KINDS; kind++)
		if (alive[kind])
			length += snprintf(text + length, sizeof(text) - length, "%s%d %s",
					   length ? ", " : "", alive[kind], names[kind]);
	return text;
}

const char *nullverbs_injected(void)
{
	return injected;
}

void restart_faults(void)
{
	calls = requests = receives = 0;
	injected = NULL;
}

bool fails(const char *call)
{
	if (!settings.fail_call || (settings.fail_name && strcmp(call, settings.fail_name) != 0) ||
	    ++calls != settings.fail_call)
		return false;
	injected = call;
	refuse(settings.fail_errno, call);
	return true;
}

bool fails_by_name(const char *call)
{
	return settings.fail_name && fails(call);
}

enum ibv_wc_status request_fault(struct queue_pair *pair)
{
	if (++requests == settings.event_at) {
		injected = "event";
		raise_event(pair, settings.event);
	}
	if (requests != settings.fail_request)
		return IBV_WC_SUCCESS;
	injected = "request";
	return settings.fail_status;
}

enum ibv_wc_status receive_fault(void)
{
	if (++receives != settings.fail_receive)
		return IBV_WC_SUCCESS;
	injected = "receive";
	return settings.fail_status;
}
