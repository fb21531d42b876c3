/* The verbs for PCIe's processing hints, which are looked up when they are needed. */
#ifndef BANDSCOPE_HINTS_H
#define BANDSCOPE_HINTS_H

#include "vendor.h"

static inline void *alloc_dma_handle(struct ibv_context *context, struct dma_hints hints)
{
	void *(*alloc)(struct ibv_context *, struct dma_hints *) =
		find("libibverbs.so.1", "ibv_alloc_dmah");

	return alloc ? alloc(context, &hints) : NULL;
}

static inline void free_dma_handle(void *handle)
{
	int (*dealloc)(void *) = find("libibverbs.so.1", "ibv_dealloc_dmah");

	dealloc(handle);
}

/* The memory is a dma-buf, unless fd is below zero. */
static inline struct ibv_mr *reg_hinted(struct ibv_pd *pd, void *handle, uint64_t address,
					size_t length, int access, int fd, uint64_t offset)
{
	struct ibv_mr *(*reg)(struct ibv_pd *, struct region_choices *) =
		find("libibverbs.so.1", "ibv_reg_mr_ex");
	struct region_choices wanted = {.length = length, .access = access, .dma_handle = handle};

	if (fd < 0) {
		wanted.comp_mask = REGION_DMA_HANDLE | REGION_ADDRESS;
		wanted.address = (void *)(uintptr_t)address;
	} else {
		wanted.comp_mask = REGION_DMA_HANDLE | REGION_FD | REGION_FD_OFFSET | REGION_IOVA;
		wanted.fd = fd;
		wanted.fd_offset = offset;
		wanted.iova = address;
	}
	return reg ? reg(pd, &wanted) : NULL;
}

#endif
