/* The iWARP model and its rdma_cm. */
#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include "rig.h"

static struct rdma_event_channel *channel;

static struct rdma_cm_id *next_event(enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event = NULL;
	EXPECT(rdma_get_cm_event(channel, &event) == 0 && event->event == type);
	struct rdma_cm_id *id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

static void connect_iwarp(void)
{
	open_ends(IBV_QPT_RC);
	bring_up(&a, IBV_QPS_INIT);
	EXPECT(modify(&a, IBV_QPS_RTR, mask_for(&a, IBV_QPS_RTR)) == EINVAL);
	struct sockaddr_in at = {
		.sin_family = AF_INET, .sin_port = 1, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	struct rdma_conn_param offer = {
		.initiator_depth = 1, .responder_resources = 1, .qp_num = a.qp->qp_num};
	struct rdma_cm_id *caller = NULL;
	struct rdma_cm_id *listener = NULL;
	channel = rdma_create_event_channel();
	EXPECT(!rdma_create_id(channel, &caller, NULL, RDMA_PS_TCP) &&
	       !rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP));
	EXPECT(rdma_connect(caller, &offer) == -1);
	EXPECT(!rdma_resolve_addr(caller, NULL, (struct sockaddr *)&at, 1) &&
	       next_event(RDMA_CM_EVENT_ADDR_RESOLVED));
	EXPECT(!rdma_resolve_route(caller, 1) && next_event(RDMA_CM_EVENT_ROUTE_RESOLVED));
	EXPECT(!rdma_connect(caller, &offer) && next_event(RDMA_CM_EVENT_REJECTED));
	EXPECT(!rdma_bind_addr(listener, (struct sockaddr *)&at) && !rdma_listen(listener, 0) &&
	       !rdma_connect(caller, &offer));
	offer.qp_num = b.qp->qp_num;
	EXPECT(rdma_accept(next_event(RDMA_CM_EVENT_CONNECT_REQUEST), &offer) == 0 &&
	       next_event(RDMA_CM_EVENT_ESTABLISHED));
}

CHECK(iwarp_ends_at_a_missing_receive, "NULLVERBS_MODEL=iwarp")
{
	connect_iwarp();
	prepare(IBV_WR_SEND_WITH_IMM);
	EXPECT(post() == EINVAL);
	request.opcode = IBV_WR_SEND;
	EXPECT(post_receive(&b, MESSAGE) == 0 && outcome() == IBV_WC_SUCCESS);
	EXPECT(outcome() == IBV_WC_WR_FLUSH_ERR && b.qp->state == IBV_QPS_ERR);
}

CHECK(iwarp_reads_arrive_as_writes, "NULLVERBS_MODEL=iwarp")
{
	connect_iwarp();
	prepare(IBV_WR_RDMA_READ);
	EXPECT(outcome() == IBV_WC_SUCCESS && a.buffer[0] == 0);
	local.lkey = ibv_reg_mr(a.pd, a.buffer, BUFFER, IBV_ACCESS_LOCAL_WRITE)->lkey;
	EXPECT(outcome() == IBV_WC_LOC_PROT_ERR);
}
