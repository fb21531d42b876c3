/* Compiles only if bandscope's own declarations agree with a current rdma-core's. */
#include <infiniband/efadv.h>
#include <infiniband/hnsdv.h>

#include "newer.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define FIELD(ours, field, theirs, their_field) \
	SAME(offsetof(ours, field), offsetof(struct theirs, their_field))

SAME(MLX5_ASKS_REORDERING, MLX5DV_CONTEXT_MASK_OOO_RECV_WRS);
SAME(MLX5_CREATES_REORDERING, MLX5DV_QP_CREATE_OOO_DP);
SAME(EFA_HAS_UNSOLICITED, EFADV_DEVICE_ATTR_CAPS_UNSOLICITED_WRITE_RECV);
SAME(EFA_CREATES_UNSOLICITED, EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV);
SAME(HNS_ASKS_CONGESTION, HNSDV_CONTEXT_MASK_CONGEST_TYPE);
SAME(HNS_CREATES_CONGESTION, HNSDV_QP_INIT_ATTR_MASK_QP_CONGEST_TYPE);
SAME(HINTS_CPU, IBV_DMAH_INIT_ATTR_MASK_CPU_ID);
SAME(HINTS_PROCESSING, IBV_DMAH_INIT_ATTR_MASK_PH);
SAME(HINTS_MEMORY, IBV_DMAH_INIT_ATTR_MASK_TPH_MEM_TYPE);
SAME(REGION_IOVA, IBV_REG_MR_MASK_IOVA);
SAME(REGION_ADDRESS, IBV_REG_MR_MASK_ADDR);
SAME(REGION_FD, IBV_REG_MR_MASK_FD);
SAME(REGION_FD_OFFSET, IBV_REG_MR_MASK_FD_OFFSET);
SAME(REGION_DMA_HANDLE, IBV_REG_MR_MASK_DMAH);
SAME(sizeof(struct hns_abilities), sizeof(struct hnsdv_context));
SAME(sizeof(struct hns_choices), sizeof(struct hnsdv_qp_init_attr));

FIELD(union mlx5_abilities, newer.reordering.rc, mlx5dv_context, ooo_recv_wrs_caps.max_rc);
FIELD(union mlx5_abilities, newer.reordering.xrc, mlx5dv_context, ooo_recv_wrs_caps.max_xrc);
FIELD(union mlx5_abilities, newer.reordering.dc, mlx5dv_context, ooo_recv_wrs_caps.max_dct);
FIELD(union mlx5_abilities, newer.reordering.ud, mlx5dv_context, ooo_recv_wrs_caps.max_ud);
FIELD(union mlx5_abilities, newer.reordering.uc, mlx5dv_context, ooo_recv_wrs_caps.max_uc);
FIELD(struct efa_choices, flags, efadv_qp_init_attr, flags);
FIELD(struct hns_abilities, congestion, hnsdv_context, congest_type);
FIELD(struct hns_choices, congestion, hnsdv_qp_init_attr, congest_type);
FIELD(struct dma_hints, cpu, ibv_dmah_init_attr, cpu_id);
FIELD(struct dma_hints, processing, ibv_dmah_init_attr, ph);
FIELD(struct dma_hints, persistent, ibv_dmah_init_attr, tph_mem_type);
FIELD(struct region_choices, comp_mask, ibv_mr_init_attr, comp_mask);
FIELD(struct region_choices, iova, ibv_mr_init_attr, iova);
FIELD(struct region_choices, address, ibv_mr_init_attr, addr);
FIELD(struct region_choices, fd, ibv_mr_init_attr, fd);
FIELD(struct region_choices, fd_offset, ibv_mr_init_attr, fd_offset);
FIELD(struct region_choices, dma_handle, ibv_mr_init_attr, dmah);
