/* What libhns offers: a choice of congestion control. The installed headers lack it. */
#include "fault.h"
#include "queue_pair.h"

enum {
	CONTEXT_HAS_CONGESTION = 1 << 0,
	PAIR_HAS_CONGESTION = 1 << 1
};

struct hnsdv_context {
	uint64_t comp_mask, flags;
	uint8_t congest_type, reserved[7];
};

struct hnsdv_qp_init_attr {
	uint64_t comp_mask;
	uint32_t create_flags;
	uint8_t congest_type, reserved[3];
};

bool hnsdv_is_supported(struct ibv_device *device);
int hnsdv_query_device(struct ibv_context *context, struct hnsdv_context *attributes);
struct ibv_qp *hnsdv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attributes,
			       struct hnsdv_qp_init_attr *own);

bool hnsdv_is_supported(struct ibv_device *device)
{
	(void)device;
	return settings.congestion;
}

int hnsdv_query_device(struct ibv_context *context, struct hnsdv_context *attributes)
{
	(void)context;
	if (attributes->comp_mask & CONTEXT_HAS_CONGESTION)
		attributes->congest_type = settings.congestion;
	return 0;
}

struct ibv_qp *hnsdv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attributes,
			       struct hnsdv_qp_init_attr *own)
{
	if (fails_on(context, "hnsdv_create_qp"))
		return NULL;
	if (own->comp_mask != PAIR_HAS_CONGESTION || !(own->congest_type & settings.congestion))
		return refuse_object(EOPNOTSUPP, "the card lacks this congestion control");
	return (struct ibv_qp *)create_extended_pair(context, attributes);
}
