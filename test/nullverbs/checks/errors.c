/* Requests that are accepted and then complete with an error. */
#include "rig.h"

static void expect_failure(enum ibv_wc_status status)
{
	EXPECT(outcome() == status);
	EXPECT(b.buffer[0] == 0);
	EXPECT(outcome() == IBV_WC_WR_FLUSH_ERR);
}

static void start(enum ibv_wr_opcode opcode)
{
	open_ends(IBV_QPT_RC);
	prepare(opcode);
}

CHECK(local_memory_is_protected, "")
{
	start(IBV_WR_RDMA_WRITE);
	local.lkey = a.mr->rkey;
	expect_failure(IBV_WC_LOC_PROT_ERR);

	start(IBV_WR_RDMA_WRITE);
	local.addr += BUFFER - MESSAGE + 1;
	expect_failure(IBV_WC_LOC_PROT_ERR);

	start(IBV_WR_RDMA_WRITE);
	local.lkey = ibv_reg_mr(b.pd, a.buffer, BUFFER, 0)->lkey;
	expect_failure(IBV_WC_LOC_PROT_ERR);

	start(IBV_WR_RDMA_READ);
	local.lkey = ibv_reg_mr(a.pd, a.buffer, BUFFER, 0)->lkey;
	expect_failure(IBV_WC_LOC_PROT_ERR);
}

CHECK(remote_memory_is_protected, "")
{
	start(IBV_WR_RDMA_WRITE);
	ibv_dereg_mr(b.mr);
	expect_failure(IBV_WC_REM_ACCESS_ERR);
	EXPECT(b.qp->state == IBV_QPS_ERR);

	start(IBV_WR_RDMA_WRITE);
	request.wr.rdma.remote_addr--;
	expect_failure(IBV_WC_REM_ACCESS_ERR);

	start(IBV_WR_RDMA_WRITE);
	request.wr.rdma.rkey = ibv_reg_mr(b.pd, b.buffer, BUFFER, IBV_ACCESS_REMOTE_READ)->rkey;
	expect_failure(IBV_WC_REM_ACCESS_ERR);

	open_ends(IBV_QPT_RC);
	b.attr.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	prepare(IBV_WR_RDMA_READ);
	expect_failure(IBV_WC_REM_ACCESS_ERR);
}

CHECK(read_depth_is_enforced, "")
{
	open_ends(IBV_QPT_RC);
	a.attr.max_rd_atomic = 0;
	prepare(IBV_WR_RDMA_READ);
	expect_failure(IBV_WC_LOC_QP_OP_ERR);

	open_ends(IBV_QPT_RC);
	b.attr.max_dest_rd_atomic--;
	prepare(IBV_WR_ATOMIC_FETCH_AND_ADD);
	expect_failure(IBV_WC_REM_INV_REQ_ERR);
}

CHECK(atomics_are_aligned_words, "")
{
	start(IBV_WR_ATOMIC_FETCH_AND_ADD);
	request.wr.atomic.remote_addr += 4;
	expect_failure(IBV_WC_REM_INV_REQ_ERR);

	start(IBV_WR_ATOMIC_CMP_AND_SWP);
	local.length = 4;
	expect_failure(IBV_WC_LOC_LEN_ERR);
}

static void expect_unreachable(void)
{
	prepare(IBV_WR_RDMA_WRITE);
	expect_failure(IBV_WC_RETRY_EXC_ERR);
}

CHECK(wrong_addresses_time_out, "NULLVERBS_DEVICES=2")
{
	open_ends(IBV_QPT_RC);
	a.attr.ah_attr.dlid = b.attr.ah_attr.dlid;
	expect_unreachable();

	open_ends(IBV_QPT_RC);
	a.attr.ah_attr.is_global = 1;
	a.attr.ah_attr.grh.dgid.raw[8] ^= 1;
	expect_unreachable();

	open_ends(IBV_QPT_RC);
	a.attr.dest_qp_num = 0;
	expect_unreachable();

	open_ends(IBV_QPT_RC);
	a.attr.sq_psn++;
	expect_unreachable();
}

CHECK(port_can_be_down, "NULLVERBS_PORT_STATE=down")
{
	open_ends(IBV_QPT_RC);
	struct ibv_port_attr port;
	EXPECT(ibv_query_port(a.context, 1, &port) == 0 && port.state == IBV_PORT_DOWN);
	expect_unreachable();
}

CHECK(path_mtus_must_agree, "")
{
	open_ends(IBV_QPT_RC);
	b.attr.path_mtu = IBV_MTU_1024;
	prepare(IBV_WR_RDMA_WRITE);
	local.length = 1025;
	expect_failure(IBV_WC_REM_INV_REQ_ERR);
}

CHECK(datagram_fits_the_mtu, "")
{
	open_ends(IBV_QPT_UD);
	prepare(IBV_WR_SEND);
	local.length = 4097;
	expect_failure(IBV_WC_LOC_LEN_ERR);
}

CHECK(short_receive_fails_both_ends, "")
{
	start(IBV_WR_SEND);
	EXPECT(post_receive(&b, MESSAGE - 1) == 0 && post_receive(&b, MESSAGE) == 0);
	expect_failure(IBV_WC_REM_INV_REQ_ERR);
	EXPECT(await(&b).status == IBV_WC_LOC_LEN_ERR);
	EXPECT(await(&b).status == IBV_WC_WR_FLUSH_ERR);
}

CHECK(receiver_retries_run_out, "")
{
	open_ends(IBV_QPT_RC);
	a.attr.rnr_retry = 2;
	prepare(IBV_WR_SEND);
	expect_failure(IBV_WC_RNR_RETRY_EXC_ERR);
}

CHECK(error_state_flushes_everything, "NULLVERBS_LATENCY_NS=1e12")
{
	start(IBV_WR_RDMA_WRITE);
	request.send_flags = 0;
	EXPECT(post() == 0 && post_receive(&a, MESSAGE) == 0 && is_quiet(&a));
	EXPECT(modify(&a, IBV_QPS_ERR, IBV_QP_STATE) == 0);
	for (int i = 0; i < 2; i++)
		EXPECT(await(&a).status == IBV_WC_WR_FLUSH_ERR);
	EXPECT(is_quiet(&a) && b.buffer[0] == 0);
}

CHECK(fast_error_state_flushes, "NULLVERBS_FAST=1 NULLVERBS_LATENCY_NS=1e12")
{
	start(IBV_WR_RDMA_WRITE);
	EXPECT(post() == 0 && is_quiet(&a));
	EXPECT(modify(&a, IBV_QPS_ERR, IBV_QP_STATE) == 0);
	EXPECT(await(&a).status == IBV_WC_WR_FLUSH_ERR);
}
