/* The ibv_wr_* posting API, thread domains and parent domains. */
#include "rig.h"

static struct ibv_qp *create_extended(struct ibv_pd *pd)
{
	struct ibv_qp_init_attr_ex init = extended_init(&a, IBV_QPT_RC, IBV_QP_EX_WITH_RDMA_WRITE);
	init.pd = pd;
	return ibv_create_qp_ex(a.context, &init);
}

static struct ibv_qp_ex *open_extended(void)
{
	open_ends(IBV_QPT_RC);
	struct ibv_parent_domain_init_attr init = {
		.pd = a.pd, .td = ibv_alloc_td(a.context, &(struct ibv_td_init_attr){0})};
	EXPECT(init.td && !ibv_qp_to_qp_ex(a.qp));
	replace_pair(&a, create_extended(ibv_alloc_parent_domain(a.context, &init)));
	EXPECT(ibv_dealloc_td(init.td) == EBUSY);
	connect_ends();
	return ibv_qp_to_qp_ex(a.qp);
}

static int write_batch(struct ibv_qp_ex *qp, uint64_t count)
{
	ibv_wr_start(qp);
	for (qp->wr_id = 1; qp->wr_id <= count; qp->wr_id++) {
		qp->wr_flags = qp->wr_id % 4 ? 0 : IBV_SEND_SIGNALED;
		ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.buffer + qp->wr_id % 2);
		if (qp->wr_id == 1)
			ibv_wr_set_inline_data(qp, a.buffer, MESSAGE);
		else
			ibv_wr_set_sge(qp, a.mr->lkey, (uintptr_t)a.buffer, MESSAGE);
	}
	return ibv_wr_complete(qp);
}

static void expect_whole_batches(void)
{
	struct ibv_qp_ex *qp = open_extended();
	EXPECT(write_batch(qp, DEPTH + 1) == ENOMEM && is_quiet(&a) && b.buffer[1] == 0);
	EXPECT(write_batch(qp, DEPTH) == 0 && await(&a).wr_id == 4);
	EXPECT(await(&a).wr_id == DEPTH && is_quiet(&a));
	EXPECT(ibv_destroy_qp(a.qp) == 0);
}

CHECK(batches_post_whole, "")
{
	expect_whole_batches();
	EXPECT(memcmp(a.buffer, b.buffer, MESSAGE) == 0);
}

CHECK(fast_batches_post_whole, "NULLVERBS_FAST=1")
{
	expect_whole_batches();
}

CHECK(builders_are_checked, "")
{
	struct ibv_qp_ex *qp = open_extended();
	ibv_wr_start(qp);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data(qp, a.buffer, MESSAGE);
	EXPECT(ibv_wr_complete(qp) == EINVAL);

	ibv_wr_start(qp);
	ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.buffer);
	EXPECT(ibv_wr_complete(qp) == EINVAL);
}

CHECK(extended_verbs_can_be_absent, "NULLVERBS_EXTENDED=0")
{
	open_ends(IBV_QPT_RC);
	EXPECT(!create_extended(a.pd) && errno == EOPNOTSUPP);
	EXPECT(!ibv_alloc_td(a.context, &(struct ibv_td_init_attr){0}) && errno == EOPNOTSUPP);
}

CHECK(device_describes_itself, "NULLVERBS_PART_ID=4123")
{
	open_ends(IBV_QPT_RC);
	struct ibv_device_attr_ex device;
	struct ibv_gid_entry gids[2];
	__be16 pkey = 0;
	EXPECT(ibv_query_device_ex(a.context, NULL, &device) == 0);
	EXPECT(device.orig_attr.vendor_part_id == 4123);
	EXPECT(ibv_query_gid_table(a.context, gids, 2, 0) == 1 && gids[0].gid.raw[0] == 0xfe);
	EXPECT(ibv_query_gid_ex(a.context, 1, 1, gids, 0) == EINVAL);
	EXPECT(ibv_query_pkey(a.context, 1, 0, &pkey) == 0 && pkey == 0xffff);
}
