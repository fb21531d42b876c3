/* Calls that the device refuses with an errno. */
#include "rig.h"

#include <sys/mman.h>

CHECK(every_required_attribute_is_required, "")
{
	for (enum ibv_qp_type type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		open_ends(type);
		for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
			int mask = mask_for(&a, state);
			for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1)
				EXPECT(!(mask & bit) || modify(&a, state, mask & ~bit) == EINVAL);
			EXPECT(modify(&a, state, mask) == 0);
		}
	}
}

CHECK(surplus_attributes_are_refused, "NULLVERBS_FAST=1")
{
	const int surplus[] = {[IBV_QPT_RC] = IBV_QP_QKEY,
			       [IBV_QPT_UC] = IBV_QP_TIMEOUT,
			       [IBV_QPT_UD] = IBV_QP_AV};
	for (enum ibv_qp_type type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		open_ends(type);
		for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
			EXPECT(modify(&a, state, mask_for(&a, state) | surplus[type]) == EINVAL);
			bring_up(&a, state);
		}
	}
}

CHECK(states_come_in_order, "")
{
	open_ends(IBV_QPT_RC);
	EXPECT(modify(&a, IBV_QPS_RTR, mask_for(&a, IBV_QPS_RTR)) == EINVAL);
	EXPECT(post_receive(&a, MESSAGE) == EINVAL);
	bring_up(&a, IBV_QPS_RTR);
	EXPECT(post() == EINVAL);
}

static void expect_refused(enum ibv_qp_state state, uint8_t *field, uint8_t value)
{
	uint8_t valid = *field;
	bring_up(&a, state - 1);
	*field = value;
	EXPECT(modify(&a, state, mask_for(&a, state)) == EINVAL);
	*field = valid;
}

CHECK(attribute_values_are_checked, "")
{
	open_ends(IBV_QPT_RC);
	a.attr.ah_attr.is_global = 1;
	expect_refused(IBV_QPS_INIT, &a.attr.port_num, 2);
	expect_refused(IBV_QPS_RTR, (uint8_t *)&a.attr.path_mtu, IBV_MTU_4096 + 1);
	expect_refused(IBV_QPS_RTR, &a.attr.ah_attr.port_num, 0);
	expect_refused(IBV_QPS_RTR, &a.attr.ah_attr.grh.sgid_index, 1);
	expect_refused(IBV_QPS_RTR, &a.attr.max_dest_rd_atomic, 17);
	expect_refused(IBV_QPS_RTS, &a.attr.max_rd_atomic, 17);
	expect_refused(IBV_QPS_RTS, &a.attr.retry_cnt, 8);
	prepare(IBV_WR_RDMA_WRITE);
	EXPECT(outcome() == IBV_WC_SUCCESS);
}

CHECK(regions_are_checked, "")
{
	open_ends(IBV_QPT_RC);
	EXPECT(!ibv_reg_mr(a.pd, a.buffer, BUFFER, IBV_ACCESS_REMOTE_WRITE) && errno == EINVAL);
	void *gone = mmap(NULL, BUFFER, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	munmap(gone, BUFFER);
	EXPECT(!ibv_reg_mr(a.pd, gone, BUFFER, 0) && errno == EFAULT);
}

CHECK(inline_data_has_limits, "")
{
	open_ends(IBV_QPT_RC);
	a.init.cap.max_inline_data = 513;
	EXPECT(!ibv_create_qp(a.pd, &a.init) && errno == EINVAL);
	prepare(IBV_WR_RDMA_WRITE);
	request.send_flags |= IBV_SEND_INLINE;
	local.length = INLINE + 1;
	EXPECT(post() == EINVAL);
	local.length = INLINE;
	EXPECT(outcome() == IBV_WC_SUCCESS);
	request.opcode = IBV_WR_RDMA_READ;
	EXPECT(post() == EINVAL);
}

CHECK(transports_lack_operations, "")
{
	open_ends(IBV_QPT_UC);
	prepare(IBV_WR_RDMA_READ);
	EXPECT(post() == EINVAL);
	open_ends(IBV_QPT_UD);
	prepare(IBV_WR_RDMA_WRITE);
	EXPECT(post() == EINVAL);
}

static void fill_send_queue(void)
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_RDMA_WRITE);
	for (int i = 0; i < DEPTH; i++)
		EXPECT(post() == 0);
	EXPECT(post() == ENOMEM);
	await(&a);
	EXPECT(post() == 0);
}

CHECK(queues_fill, "")
{
	fill_send_queue();
	for (int i = 0; i < DEPTH; i++)
		EXPECT(post_receive(&b, MESSAGE) == 0);
	EXPECT(post_receive(&b, MESSAGE) == ENOMEM);
}

CHECK(fast_send_queue_fills, "NULLVERBS_FAST=1")
{
	fill_send_queue();
	EXPECT(b.buffer[0] == 0);
}

CHECK(completion_queue_holds_unsignalled_requests_too, "")
{
	open_ends(IBV_QPT_RC);
	a.cq = a.init.send_cq = ibv_create_cq(a.context, 2, NULL, NULL, 0);
	replace_pair(&a, ibv_create_qp(a.pd, &a.init));
	prepare(IBV_WR_RDMA_WRITE);
	request.send_flags = 0;
	EXPECT(post() == 0);
	EXPECT(post() == 0 && is_quiet(&a));
	struct ibv_wc wc;
	EXPECT(post() == 0 && ibv_poll_cq(a.cq, 1, &wc) < 0);
}

CHECK(objects_are_freed_in_order, "")
{
	open_ends(IBV_QPT_RC);
	EXPECT(ibv_destroy_cq(a.cq) == EBUSY);
	EXPECT(ibv_destroy_comp_channel(a.channel) == EBUSY);
	EXPECT(ibv_destroy_qp(a.qp) == 0);
	EXPECT(ibv_dealloc_pd(a.pd) == EBUSY);
	EXPECT(ibv_dereg_mr(a.mr) == 0 && ibv_dealloc_pd(a.pd) == 0);
	EXPECT(ibv_destroy_cq(a.cq) == 0 && ibv_destroy_comp_channel(a.channel) == 0);
	EXPECT(ibv_close_device(a.context) == 0);
}
