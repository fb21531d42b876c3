/* Injected faults. */
#include <dlfcn.h>
#include <poll.h>
#include <stdlib.h>

#include "rig.h"

static const char *ask(const char *name)
{
	return ((const char *(*)(void))dlsym(RTLD_DEFAULT, name))();
}

CHECK(faults_are_set_and_reported_at_run_time, "")
{
	struct ibv_context *context = ibv_open_device(*ibv_get_device_list(NULL));
	setenv("NULLVERBS_FAIL_CALL", "2", 1);
	((void (*)(void))dlsym(RTLD_DEFAULT, "nullverbs_configure"))();
	struct ibv_pd *pd = ibv_alloc_pd(context);
	EXPECT(pd && !ask("nullverbs_injected"));
	EXPECT(!ibv_create_cq(context, 1, NULL, NULL, 0) && errno == EIO);
	EXPECT(strcmp(ask("nullverbs_injected"), "ibv_create_cq") == 0);
	EXPECT(strcmp(ask("nullverbs_alive"), "1 ibv_context, 1 ibv_pd") == 0);
	EXPECT(ibv_dealloc_pd(pd) == 0 && ibv_close_device(context) == 0 &&
	       !*ask("nullverbs_alive"));
}

CHECK(a_named_call_fails_once,
      "NULLVERBS_FAIL_NAME=ibv_post_send NULLVERBS_FAIL_CALL=2 NULLVERBS_FAIL_ERRNO=12")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_RDMA_WRITE);
	EXPECT(post() == 0);
	EXPECT(post() == ENOMEM);
	EXPECT(post() == 0);
}

CHECK(a_request_fails, "NULLVERBS_FAIL_REQUEST=2 NULLVERBS_FAIL_STATUS=12")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_RDMA_WRITE);
	EXPECT(outcome() == IBV_WC_SUCCESS);
	EXPECT(outcome() == IBV_WC_RETRY_EXC_ERR);
	EXPECT(outcome() == IBV_WC_WR_FLUSH_ERR);
}

CHECK(a_receive_fails, "NULLVERBS_FAIL_RECEIVE=1")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_SEND);
	EXPECT(post_receive(&b, MESSAGE) == 0 && outcome() == IBV_WC_REM_OP_ERR &&
	       await(&b).status == IBV_WC_GENERAL_ERR);
}

CHECK(events_need_acknowledging, "NULLVERBS_EVENT_AT=2 NULLVERBS_EVENT=1")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_RDMA_WRITE);
	struct pollfd waiting = {.fd = a.context->async_fd, .events = POLLIN};
	struct ibv_async_event event;
	EXPECT(outcome() == IBV_WC_SUCCESS && poll(&waiting, 1, 0) == 0);
	EXPECT(outcome() == IBV_WC_WR_FLUSH_ERR && poll(&waiting, 1, 0) == 1);
	EXPECT(ibv_get_async_event(a.context, &event) == 0 &&
	       event.event_type == IBV_EVENT_QP_FATAL && event.element.qp == a.qp);
	EXPECT(ibv_destroy_qp(a.qp) == EBUSY);
	ibv_ack_async_event(&event);
	EXPECT(ibv_destroy_qp(a.qp) == 0);
}

CHECK(a_dead_card_completes_nothing, "NULLVERBS_EVENT_AT=1")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_RDMA_WRITE);
	struct ibv_async_event event = {0};
	EXPECT(post() == 0 && is_quiet(&a) && ibv_get_async_event(a.context, &event) == 0);
	EXPECT(event.event_type == IBV_EVENT_DEVICE_FATAL);
}
