/* What libefa and libmlx5 offer: SRD, DC and Data Direct. */
#include "fault.h"
#include "queue_pair.h"
#include "region.h"

/* The installed headers predate these. */
enum {
	EFA_CAPS_RDMA_WRITE = 1 << 3,
	ACCESS_DATA_DIRECT = 1 << 0
};

int efadv_query_device(struct ibv_context *ibvctx, struct efadv_device_attr *attr, uint32_t inlen)
{
	if (fails_on(ibvctx, "efadv_query_device"))
		return errno;
	(void)ibvctx;
	if (settings.model != EFA)
		return refuse(EOPNOTSUPP, "the device is not an EFA card");
	if (inlen < offsetof(struct efadv_device_attr, reserved))
		return refuse(EINVAL, "the attributes are too short");
	struct efadv_device_attr all = {
		.max_sq_wr = EFA_DEPTH,
		.max_rq_wr = MAX_DEPTH,
		.max_sq_sge = EFA_SGE,
		.max_rq_sge = EFA_SGE,
		.inline_buf_size = EFA_INLINE,
		.device_caps = EFADV_DEVICE_ATTR_CAPS_RNR_RETRY |
			       (settings.srd_read ? EFADV_DEVICE_ATTR_CAPS_RDMA_READ : 0) |
			       (settings.srd_write ? EFA_CAPS_RDMA_WRITE : 0),
		.max_rdma_size = settings.srd_read || settings.srd_write ? settings.rdma_size : 0,
	};
	memset(attr, 0, inlen);
	memcpy(attr, &all, inlen < sizeof(all) ? inlen : sizeof(all));
	return 0;
}

struct ibv_qp *efadv_create_qp_ex(struct ibv_context *ibvctx, struct ibv_qp_init_attr_ex *attr_ex,
				  struct efadv_qp_init_attr *efa_attr, uint32_t inlen)
{
	if (fails_on(ibvctx, "efadv_create_qp_ex"))
		return NULL;
	if (attr_ex->qp_type != IBV_QPT_DRIVER ||
	    inlen < offsetof(struct efadv_qp_init_attr, reserved) || efa_attr->comp_mask ||
	    efa_attr->driver_qp_type != EFADV_QP_DRIVER_TYPE_SRD)
		return refuse_object(EINVAL, "efadv makes driver queue pairs of type SRD");
	return (struct ibv_qp *)create_pair(ibvctx, attr_ex, SRD);
}

bool mlx5dv_is_supported(struct ibv_device *device)
{
	(void)device;
	return settings.model == MLX5;
}

/* The card has none of the optional features. */
int mlx5dv_query_device(struct ibv_context *ctx_in, struct mlx5dv_context *attrs_out)
{
	(void)ctx_in;
	if (settings.model != MLX5)
		return refuse(EOPNOTSUPP, "the device is not an mlx5 card");
	attrs_out->version = 0;
	attrs_out->flags = attrs_out->comp_mask = 0;
	return 0;
}

static struct ibv_qp *apply_flags(struct queue_pair *pair, const struct mlx5dv_qp_init_attr *attr)
{
	if (pair && attr && (attr->comp_mask & MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS) &&
	    (attr->create_flags & MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE))
		pair->scatters_to_completion = false;
	return (struct ibv_qp *)pair;
}

struct ibv_qp *mlx5dv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *qp_attr,
				struct mlx5dv_qp_init_attr *mlx5_qp_attr)
{
	if (fails_on(context, "mlx5dv_create_qp"))
		return NULL;
	if (settings.model != MLX5)
		return refuse_object(EOPNOTSUPP, "the device is not an mlx5 card");
	if (qp_attr->qp_type != IBV_QPT_DRIVER)
		return apply_flags((struct queue_pair *)create_extended_pair(context, qp_attr),
				   mlx5_qp_attr);
	if (!mlx5_qp_attr || !(mlx5_qp_attr->comp_mask & MLX5DV_QP_INIT_ATTR_MASK_DC))
		return refuse_object(EINVAL, "a driver queue pair needs DC attributes");
	const struct mlx5dv_dc_init_attr *dc = &mlx5_qp_attr->dc_init_attr;
	if (dc->dc_type != MLX5DV_DCTYPE_DCI && dc->dc_type != MLX5DV_DCTYPE_DCT)
		return refuse_object(EINVAL, "a DC queue pair is an initiator or a target");
	struct queue_pair *pair =
		create_pair(context, qp_attr, dc->dc_type == MLX5DV_DCTYPE_DCT ? DCT : DCI);
	if (pair)
		pair->access_key = dc->dct_access_key;
	return apply_flags(pair, mlx5_qp_attr);
}

static void set_target_and_stream(struct mlx5dv_qp_ex *qp, struct ibv_ah *ah, uint32_t number,
				  uint64_t key, uint16_t stream)
{
	(void)stream;
	qp->wr_set_dc_addr(qp, ah, number, key);
}

struct mlx5dv_qp_ex *mlx5dv_qp_ex_from_ibv_qp_ex(struct ibv_qp_ex *qp)
{
	if (!qp)
		return NULL;
	struct mlx5dv_qp_ex *mlx5 = &((struct queue_pair *)qp)->mlx5;
	mlx5->wr_set_dc_addr_stream = set_target_and_stream;
	return mlx5;
}

int mlx5dv_get_data_direct_sysfs_path(struct ibv_context *context, char *buf, size_t buf_len)
{
	(void)context;
	if (settings.model != MLX5)
		return refuse(EOPNOTSUPP, "the device is not an mlx5 card");
	if (!settings.data_direct)
		return refuse(ENODEV, "the card has no Data Direct function");
	if (strlen(settings.data_direct) >= buf_len)
		return refuse(ENOSPC, "the path does not fit");
	memcpy(buf, settings.data_direct, strlen(settings.data_direct) + 1);
	return 0;
}

struct ibv_mr *mlx5dv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				    uint64_t iova, int fd, int access, int mlx5_access)
{
	if (fails_on(pd->context, "mlx5dv_reg_dmabuf_mr"))
		return NULL;
	if (settings.model != MLX5 || (mlx5_access & ~ACCESS_DATA_DIRECT))
		return refuse_object(EOPNOTSUPP, "the device lacks this kind of access");
	if (mlx5_access && !settings.data_direct)
		return refuse_object(EINVAL, "the card has no Data Direct function");
	return register_dmabuf(pd, offset, length, iova, fd, access, mlx5_access);
}

/* perftest asks this of any mlx5 card, and the real library would take the context for its own. */
int mlx5dv_devx_general_cmd(struct ibv_context *context, const void *in, size_t inlen, void *out,
			    size_t outlen)
{
	(void)context, (void)in, (void)inlen, (void)out, (void)outlen;
	return refuse(EOPNOTSUPP, "the device takes no firmware commands");
}
