/* The vendors' own verbs. Their libraries are opened at first use, so most hosts never need them.
 * Each fails with ELIBACC when its library is missing. */
#ifndef BANDSCOPE_VENDOR_H
#define BANDSCOPE_VENDOR_H

#include <dlfcn.h>
#include <errno.h>
#include <infiniband/efadv.h>

#include "newer.h"

/* The search starts at the program, as it would for a linked function, so a preloaded device comes
 * first. */
static inline void *find(const char *library, const char *name)
{
	void *function = dlsym(RTLD_DEFAULT, name);

	if (!function && dlopen(library, RTLD_NOW | RTLD_GLOBAL))
		function = dlsym(RTLD_DEFAULT, name);
	errno = function ? 0 : ELIBACC;
	return function;
}

#define EFA(name) ((__typeof__(name) *)find("libefa.so.1", #name))
#define MLX5(name) ((__typeof__(name) *)find("libmlx5.so.1", #name))

static inline int efa_query(struct ibv_context *context, struct efadv_device_attr *attributes)
{
	__auto_type query = EFA(efadv_query_device);

	return query ? query(context, attributes, sizeof(*attributes)) : ELIBACC;
}

static inline struct ibv_qp *efa_create(struct ibv_context *context,
					struct ibv_qp_init_attr_ex *attributes, bool unsolicited)
{
	struct efa_choices own = {.type = EFADV_QP_DRIVER_TYPE_SRD,
				  .flags = unsolicited ? EFA_CREATES_UNSOLICITED : 0};
	__auto_type create = EFA(efadv_create_qp_ex);

	return create ? create(context, attributes, (void *)&own, sizeof(own)) : NULL;
}

static inline bool mlx5_drives(struct ibv_device *device)
{
	__auto_type supported = MLX5(mlx5dv_is_supported);

	return supported && supported(device);
}

/* What another vendor's card, or an older library, does not tell is zero. */
static inline union mlx5_abilities mlx5_query(struct ibv_context *context, uint64_t wanted)
{
	union mlx5_abilities all = {.newer = {.earlier = {0}}};
	__auto_type query = MLX5(mlx5dv_query_device);

	all.known.comp_mask = wanted;
	if (query && mlx5_drives(context->device))
		query(context, &all.known);
	return all;
}

static inline struct mlx5_reordering mlx5_reordering_limits(struct ibv_context *context)
{
	return mlx5_query(context, MLX5_ASKS_REORDERING).newer.reordering;
}

static inline int mlx5_most_streams(struct ibv_context *context)
{
	union mlx5_abilities all = mlx5_query(context, MLX5DV_CONTEXT_MASK_DCI_STREAMS);

	return 1 << all.known.dci_streams_caps.max_log_num_concurent;
}

struct mlx5_choices {
	bool dc, target, no_scatter, reorders;
	uint8_t log_streams;
};

static inline struct ibv_qp *mlx5_create(struct ibv_context *context,
					 struct ibv_qp_init_attr_ex *attributes,
					 struct mlx5_choices chosen, uint64_t key)
{
	struct mlx5dv_qp_init_attr own = {0};
	__auto_type create = MLX5(mlx5dv_create_qp);

	if (chosen.dc) {
		own.comp_mask |= MLX5DV_QP_INIT_ATTR_MASK_DC;
		own.dc_init_attr.dc_type = chosen.target ? MLX5DV_DCTYPE_DCT : MLX5DV_DCTYPE_DCI;
		own.dc_init_attr.dct_access_key = chosen.target ? key : 0;
	}
	if (chosen.log_streams && !chosen.target) {
		own.comp_mask |= MLX5DV_QP_INIT_ATTR_MASK_DCI_STREAMS;
		own.dc_init_attr.dci_streams.log_num_concurent = chosen.log_streams;
	}
	if (chosen.no_scatter)
		own.create_flags |= MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE;
	if (chosen.reorders)
		own.create_flags |= MLX5_CREATES_REORDERING;
	if (own.create_flags)
		own.comp_mask |= MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS;
	return create ? create(context, attributes, &own) : NULL;
}

static inline struct mlx5dv_qp_ex *mlx5_qp_ex(struct ibv_qp *qp)
{
	__auto_type builder = MLX5(mlx5dv_qp_ex_from_ibv_qp_ex);

	return builder ? builder(ibv_qp_to_qp_ex(qp)) : NULL;
}

/* Returns a bit for each algorithm that the card has. */
static inline uint8_t hns_congestion_controls(struct ibv_context *context)
{
	bool (*drives)(struct ibv_device *) = find("libhns.so.1", "hnsdv_is_supported");
	int (*query)(struct ibv_context *, struct hns_abilities *) =
		find("libhns.so.1", "hnsdv_query_device");
	struct hns_abilities all = {.comp_mask = HNS_ASKS_CONGESTION};

	if (!drives || !query || !drives(context->device) || query(context, &all))
		return 0;
	return all.congestion;
}

static inline struct ibv_qp *hns_create(struct ibv_context *context,
					struct ibv_qp_init_attr_ex *attributes, uint8_t congestion)
{
	struct ibv_qp *(*create)(struct ibv_context *, struct ibv_qp_init_attr_ex *,
				 struct hns_choices *) = find("libhns.so.1", "hnsdv_create_qp");
	struct hns_choices own = {.comp_mask = HNS_CREATES_CONGESTION, .congestion = congestion};

	return create ? create(context, attributes, &own) : NULL;
}

#endif
