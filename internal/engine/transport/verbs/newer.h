/* Structures of a newer rdma-core than the build has, under names of their own. */
#ifndef BANDSCOPE_NEWER_H
#define BANDSCOPE_NEWER_H

#include <infiniband/mlx5dv.h>
#include <stddef.h>

enum {
	MLX5_ASKS_REORDERING = 1 << 16,
	MLX5_CREATES_REORDERING = 1 << 7,
	EFA_HAS_UNSOLICITED = 1 << 4,
	EFA_CREATES_UNSOLICITED = 1 << 0,
	HNS_ASKS_CONGESTION = 1 << 0,
	HNS_CREATES_CONGESTION = 1 << 1,
};

/* The most receives that a queue pair of each kind may have if they are used in any order. */
struct mlx5_reordering {
	uint32_t rc, xrc, dc, ud, uc;
};

/* struct mlx5dv_context */
union mlx5_abilities {
	struct mlx5dv_context known;
	struct {
		char earlier[offsetof(struct mlx5dv_context, crypto_caps) +
			     sizeof(struct mlx5dv_crypto_caps)];
		uint64_t unused[3];
		struct mlx5_reordering reordering;
	} newer;
};

/* struct efadv_qp_init_attr */
struct efa_choices {
	uint64_t comp_mask;
	uint32_t type;
	uint16_t flags, unused;
};

/* struct hnsdv_context */
struct hns_abilities {
	uint64_t comp_mask, flags;
	uint8_t congestion, unused[7];
};

/* struct hnsdv_qp_init_attr */
struct hns_choices {
	uint64_t comp_mask;
	uint32_t flags;
	uint8_t congestion, unused[3];
};

enum {
	HINTS_CPU = 1 << 0,
	HINTS_PROCESSING = 1 << 1,
	HINTS_MEMORY = 1 << 2,
};

/* struct ibv_dmah_init_attr */
struct dma_hints {
	uint32_t comp_mask, cpu;
	uint8_t processing, persistent;
};

enum {
	REGION_IOVA = 1 << 0,
	REGION_ADDRESS = 1 << 1,
	REGION_FD = 1 << 2,
	REGION_FD_OFFSET = 1 << 3,
	REGION_DMA_HANDLE = 1 << 4,
};

/* struct ibv_mr_init_attr */
struct region_choices {
	size_t length;
	int access;
	uint64_t comp_mask, iova;
	void *address;
	int fd;
	uint64_t fd_offset;
	void *dma_handle, *unused;
};

#endif
