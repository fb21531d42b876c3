/* XRC: a sends, and b is a target with a shared queue. */
#include <fcntl.h>

#include "rig.h"

static struct ibv_xrcd_init_attr opening = {IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1,
					    O_CREAT};
static struct ibv_xrcd *domain;
static struct ibv_srq *shared;
static uint32_t number;

static void open_xrc(void)
{
	open_ends(IBV_QPT_RC);
	domain = ibv_open_xrcd(b.context, &opening);
	struct ibv_srq_init_attr_ex queue = {
		.attr = {DEPTH, 1, 0},
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD,
		.srq_type = IBV_SRQT_XRC,
		.pd = b.pd,
		.xrcd = domain,
		.cq = b.cq};
	EXPECT(domain && !ibv_create_srq_ex(b.context, &queue) && errno == EINVAL);
	queue.comp_mask |= IBV_SRQ_INIT_ATTR_CQ;
	shared = ibv_create_srq_ex(b.context, &queue);
	EXPECT(shared && ibv_get_srq_num(shared, &number) == 0);

	struct ibv_qp_init_attr_ex init =
		extended_init(&a, IBV_QPT_XRC_SEND, IBV_QP_EX_WITH_RDMA_WRITE);
	replace_pair(&a, ibv_create_qp_ex(a.context, &init));
	init = (struct ibv_qp_init_attr_ex){.qp_type = IBV_QPT_XRC_RECV, .xrcd = domain};
	EXPECT(!ibv_create_qp_ex(b.context, &init) && errno == EINVAL);
	init.comp_mask = IBV_QP_INIT_ATTR_XRCD;
	replace_pair(&b, ibv_create_qp_ex(b.context, &init));
}

CHECK(xrc_sends_to_the_named_queue, "")
{
	open_xrc();
	prepare(IBV_WR_SEND);
	struct ibv_sge sge = {(uintptr_t)b.buffer, MESSAGE, b.mr->lkey};
	struct ibv_recv_wr *bad = NULL;
	EXPECT(post_receive(&a, MESSAGE) == EINVAL && post_receive(&b, MESSAGE) == EINVAL);
	EXPECT(ibv_post_srq_recv(shared, &(struct ibv_recv_wr){.sg_list = &sge, .num_sge = 1},
				 &bad) == 0);
	request.qp_type.xrc.remote_srqn = number;
	EXPECT(outcome() == IBV_WC_SUCCESS && await(&b).byte_len == MESSAGE);
	EXPECT(memcmp(a.buffer, b.buffer, MESSAGE) == 0);
	request.qp_type.xrc.remote_srqn++;
	EXPECT(outcome() == IBV_WC_REM_INV_REQ_ERR);

	EXPECT(ibv_destroy_qp(b.qp) == 0 && ibv_close_xrcd(domain) == EBUSY &&
	       ibv_destroy_cq(b.cq) == EBUSY);
	EXPECT(ibv_destroy_srq(shared) == 0 && ibv_close_xrcd(domain) == 0);
}

CHECK(xrc_writes_name_a_queue_too, "")
{
	open_xrc();
	connect_ends();
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(a.qp);
	for (int named = 0; named < 2; named++) {
		ibv_wr_start(qp);
		ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.buffer);
		if (named)
			ibv_wr_set_xrc_srqn(qp, number);
		ibv_wr_set_inline_data(qp, a.buffer, MESSAGE);
		EXPECT(ibv_wr_complete(qp) == (named ? 0 : EINVAL) && b.buffer[0] == named);
	}
}

CHECK(xrc_masks, "")
{
	open_xrc();
	bring_up(&a, IBV_QPS_INIT);
	bring_up(&b, IBV_QPS_INIT);
	int mask = mask_for(&a, IBV_QPS_RTR) & ~IBV_QP_MIN_RNR_TIMER;
	EXPECT(modify(&a, IBV_QPS_RTR, mask) == 0 && modify(&b, IBV_QPS_RTR, mask) == EINVAL);
	bring_up(&b, IBV_QPS_RTR);
	mask = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT;
	EXPECT(modify(&a, IBV_QPS_RTS, mask) == EINVAL && modify(&b, IBV_QPS_RTS, mask) == 0);
	opening.oflags = 0;
	EXPECT(!ibv_open_xrcd(a.context, &opening) && errno == EINVAL);
}
