/* Faults on request. */
#include "fault.h"
#include "queue_pair.h"

static _Atomic uint64_t calls;
static uint64_t requests, receives;
static const char *_Atomic injected;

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
