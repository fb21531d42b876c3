/* DC on the mlx5 model, and SRD on the EFA model. */
#include <infiniband/efadv.h>
#include <infiniband/mlx5dv.h>

#include "rig.h"

enum {
	KEY = 0x1234,
	EFA_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ
};

static struct ibv_qp *create_dc(struct end *end, enum mlx5dv_dc_type type, struct ibv_srq *shared)
{
	struct ibv_qp_init_attr_ex init = extended_init(
		end, IBV_QPT_DRIVER, type == MLX5DV_DCTYPE_DCI ? IBV_QP_EX_WITH_RDMA_WRITE : 0);
	struct mlx5dv_qp_init_attr own = {.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC,
					  .dc_init_attr = {.dc_type = type, .dct_access_key = KEY}};
	init.srq = shared;
	return mlx5dv_create_qp(end->context, &init, &own);
}

static enum ibv_wc_status write_dc(uint64_t key)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(a.qp);
	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.buffer);
	mlx5dv_wr_set_dc_addr(mlx5dv_qp_ex_from_ibv_qp_ex(qp), ibv_create_ah(a.pd, &a.attr.ah_attr),
			      b.qp->qp_num, key);
	ibv_wr_set_inline_data(qp, a.buffer, MESSAGE);
	EXPECT(ibv_wr_complete(qp) == 0);
	return await(&a).status;
}

CHECK(dc_needs_its_key, "NULLVERBS_MODEL=mlx5")
{
	const int init = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	const int path = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU;
	open_ends(IBV_QPT_RC);
	int send = mask_for(&a, IBV_QPS_RTS);
	EXPECT(mlx5dv_is_supported(a.context->device) && !create_dc(&b, MLX5DV_DCTYPE_DCT, NULL));
	replace_pair(&a, create_dc(&a, MLX5DV_DCTYPE_DCI, NULL));
	replace_pair(&b, create_dc(&b, MLX5DV_DCTYPE_DCT,
				   ibv_create_srq(b.pd, &(struct ibv_srq_init_attr){
								.attr = {DEPTH, 1, 0}})));
	EXPECT(modify(&a, IBV_QPS_INIT, init | IBV_QP_ACCESS_FLAGS) == EINVAL);
	EXPECT(!modify(&a, IBV_QPS_INIT, init) && !modify(&a, IBV_QPS_RTR, path) &&
	       !modify(&a, IBV_QPS_RTS, send));
	EXPECT(modify(&b, IBV_QPS_INIT, init | IBV_QP_ACCESS_FLAGS) == 0 && b.qp->qp_num == 0);
	EXPECT(modify(&b, IBV_QPS_RTR, path | IBV_QP_MIN_RNR_TIMER) == 0 && b.qp->qp_num != 0);
	EXPECT(modify(&b, IBV_QPS_RTS, IBV_QP_STATE) == EINVAL && post() == EINVAL);
	EXPECT(write_dc(KEY) == IBV_WC_SUCCESS && memcmp(a.buffer, b.buffer, MESSAGE) == 0);
	EXPECT(write_dc(KEY + 1) == IBV_WC_RETRY_EXC_ERR);
}

static struct ibv_qp *create_srd(struct end *end, uint64_t operations)
{
	struct ibv_qp_init_attr_ex init = extended_init(end, IBV_QPT_DRIVER, operations);
	struct efadv_qp_init_attr own = {.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD};
	return efadv_create_qp_ex(end->context, &init, &own, sizeof(own));
}

CHECK(vendor_transports_need_their_cards, "")
{
	open_ends(IBV_QPT_RC);
	EXPECT(!mlx5dv_is_supported(a.context->device));
	EXPECT(!create_dc(&a, MLX5DV_DCTYPE_DCI, NULL) && errno == EOPNOTSUPP);
	EXPECT(!create_srd(&a, 0) && errno == EOPNOTSUPP);
}

static void open_srd(uint64_t operations)
{
	open_ends(IBV_QPT_UD);
	prepare(IBV_WR_SEND);
	replace_pair(&a, create_srd(&a, operations));
	replace_pair(&b, create_srd(&b, operations));
	connect_ends();
	request.wr.ud.remote_qpn = b.qp->qp_num;
}

static enum ibv_wc_status transfer_srd(void (*build)(struct ibv_qp_ex *, uint32_t, uint64_t),
				       uint32_t length)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(a.qp);
	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	build(qp, b.mr->rkey, (uintptr_t)b.buffer);
	ibv_wr_set_ud_addr(qp, request.wr.ud.ah, b.qp->qp_num, QKEY);
	ibv_wr_set_sge(qp, a.mr->lkey, (uintptr_t)a.buffer, length);
	EXPECT(ibv_wr_complete(qp) == 0);
	return await(&a).status;
}

CHECK(efa_lacks_much, "NULLVERBS_MODEL=efa")
{
	open_ends(IBV_QPT_UD);
	EXPECT(!create_srd(&a, IBV_QP_EX_WITH_RDMA_WRITE) &&
	       !create_srd(&a, IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD));
	EXPECT(!ibv_reg_mr(a.pd, a.buffer, BUFFER, EFA_ACCESS | IBV_ACCESS_REMOTE_WRITE));
	EXPECT(!ibv_create_srq(a.pd, &(struct ibv_srq_init_attr){.attr = {DEPTH, 1, 0}}));
	EXPECT(!ibv_create_ah(a.pd, &(struct ibv_ah_attr){.dlid = 1, .port_num = 1}));
	a.init.qp_type = IBV_QPT_RC;
	EXPECT(!ibv_create_qp(a.pd, &a.init) && errno == EOPNOTSUPP);
	a.init.cap.max_inline_data++;
	EXPECT(!create_srd(&a, 0) && errno == EINVAL);
}

CHECK(srd_sends, "NULLVERBS_MODEL=efa")
{
	open_srd(0);
	EXPECT(post() == 0 && is_quiet(&a) && post_receive(&b, MESSAGE) == 0);
	EXPECT(await(&a).status == IBV_WC_SUCCESS && await(&b).byte_len == MESSAGE);
	EXPECT(memcmp(a.buffer, b.buffer, MESSAGE) == 0);
	request.send_flags = 0;
	EXPECT(post() == EINVAL);
	request.send_flags = IBV_SEND_SIGNALED;
	local.length = 8929;
	EXPECT(outcome() == IBV_WC_LOC_LEN_ERR);
}

CHECK(srd_reads_need_a_handle_back, "NULLVERBS_MODEL=efa NULLVERBS_DEVICES=2")
{
	open_srd(IBV_QP_EX_WITH_RDMA_READ);
	b.mr = ibv_reg_mr(b.pd, b.buffer, BUFFER, EFA_ACCESS);
	struct ibv_ah *back = ibv_create_ah(b.pd, &b.attr.ah_attr);
	EXPECT(transfer_srd(ibv_wr_rdma_read, BUFFER) == IBV_WC_SUCCESS && a.buffer[0] == 0);
	EXPECT(ibv_destroy_ah(back) == 0 &&
	       transfer_srd(ibv_wr_rdma_read, BUFFER) == IBV_WC_REM_OP_ERR);
}

CHECK(srd_writes_up_to_its_limit,
      "NULLVERBS_MODEL=efa NULLVERBS_SRD_WRITE=1 NULLVERBS_RDMA_SIZE=100")
{
	open_srd(IBV_QP_EX_WITH_RDMA_WRITE);
	struct efadv_device_attr own;
	EXPECT(efadv_query_device(a.context, &own, sizeof(own)) == 0 &&
	       (own.device_caps & 1 << 3) && own.max_rdma_size == 100);
	b.mr = ibv_reg_mr(b.pd, b.buffer, BUFFER, EFA_ACCESS | IBV_ACCESS_REMOTE_WRITE);
	EXPECT(transfer_srd(ibv_wr_rdma_write, 100) == IBV_WC_SUCCESS && b.buffer[99] == 100);
	EXPECT(transfer_srd(ibv_wr_rdma_write, 101) == IBV_WC_LOC_LEN_ERR);
}

CHECK(srd_reorders, "NULLVERBS_MODEL=efa NULLVERBS_REORDER=1")
{
	open_srd(0);
	struct ibv_send_wr second = request;
	second.wr_id = 1;
	request.next = &second;
	EXPECT(post_receive(&b, MESSAGE) == 0 && post_receive(&b, MESSAGE) == 0 && post() == 0);
	EXPECT(await(&a).wr_id == 1);
	EXPECT(await(&a).wr_id == 0);
}
