/* The ioctls that have no written command to fall back on: those for dma-bufs, Data Direct and
 * PCIe's processing hints. */
#include "card.h"

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sched.h>

/* The installed headers predate these of mlx5's. */
enum {
	DATA_DIRECT_PATH_METHOD = (1 << UVERBS_ID_NS_SHIFT) + 1,
	DATA_DIRECT_PATH = 1 << UVERBS_ID_NS_SHIFT,
	DATA_DIRECT_ACCESS = 1 << UVERBS_ID_NS_SHIFT,
};

/* And these of the core's. */
enum {
	DMA_HANDLE_OBJECT = UVERBS_OBJECT_ASYNC_EVENT + 1,
	ALLOCATE_HANDLE_METHOD = 0,
	REGISTER_METHOD = UVERBS_METHOD_REG_DMABUF_MR + 1,
};
enum {
	HINTS_HANDLE,
	HINTS_CPU,
	HINTS_MEMORY,
	HINTS_PROCESSING
};
enum {
	REGION_HANDLE,
	REGION_DOMAIN,
	REGION_DMA_HANDLE,
	REGION_IOVA,
	REGION_ADDRESS,
	REGION_LENGTH,
	REGION_ACCESS,
	REGION_FD,
	REGION_FD_OFFSET,
	REGION_LKEY,
	REGION_RKEY
};

/* An attribute that was not given reads as zero, and takes no answer. */
static struct ib_uverbs_attr *attribute(struct ib_uverbs_ioctl_hdr *call, uint16_t id)
{
	static struct ib_uverbs_attr absent;
	for (int i = 0; i < call->num_attrs; i++)
		if (call->attrs[i].attr_id == id)
			return &call->attrs[i];
	absent = (struct ib_uverbs_attr){0};
	return &absent;
}

static void answer(struct ib_uverbs_attr *to, const void *bytes, size_t size)
{
	give((struct span){(uint8_t *)to->data, to->len}, bytes, size);
	to->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
}

static int register_dmabuf(struct context *context, struct ib_uverbs_ioctl_hdr *call)
{
#define FIELD(name) attribute(call, UVERBS_ATTR_REG_DMABUF_MR_##name)
	const uint32_t allowed = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
				 IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC |
				 IBV_ACCESS_RELAXED_ORDERING;
	struct region wanted = {.start = FIELD(IOVA)->data,
				.length = FIELD(LENGTH)->data,
				.access = FIELD(ACCESS_FLAGS)->data};
	uint64_t offset = FIELD(OFFSET)->data;
	bool direct = attribute(call, DATA_DIRECT_ACCESS)->data;
	if (!settings.dmabuf)
		return EOPNOTSUPP;
	if ((offset ^ wanted.start) % getpagesize() || (wanted.access & ~allowed) ||
	    (direct && !settings.data_direct))
		return EINVAL;
	int error =
		pin_dmabuf((int)FIELD(FD)->data, offset, wanted.length, direct, &wanted.gpu_view);
	if (error)
		return error;
	uint32_t number = add_region(context, FIELD(PD_HANDLE)->data, wanted);
	FIELD(HANDLE)->data = number;
	answer(FIELD(RESP_LKEY), &number, sizeof(number));
	answer(FIELD(RESP_RKEY), &number, sizeof(number));
	return 0;
}

/* The kernel gives a thread only the tag of a CPU that it may run on. */
static int allocate_dma_handle(struct context *context, struct ib_uverbs_ioctl_hdr *call)
{
	cpu_set_t allowed;
	uint32_t cpu = attribute(call, HINTS_CPU)->data;
	if (attribute(call, HINTS_CPU)->len) {
		if (sched_getaffinity(0, sizeof(allowed), &allowed) || !CPU_ISSET(cpu, &allowed))
			return EPERM;
		report_feature("tag of CPU %u for memory %u", cpu,
			       attribute(call, HINTS_MEMORY)->attr_data.enum_data.elem_id);
	}
	report_feature("hint %u", (uint8_t)attribute(call, HINTS_PROCESSING)->data);
	struct object *handle = create_object(context, DMA_HANDLE, sizeof(*handle));
	attribute(call, HINTS_HANDLE)->data = handle->number;
	return 0;
}

static int free_dma_handle(struct ib_uverbs_ioctl_hdr *call)
{
	struct object *handle = find_object(DMA_HANDLE, attribute(call, HINTS_HANDLE)->data);
	if (!handle)
		return EINVAL;
	destroy_object(handle);
	return 0;
}

static int register_hinted(struct context *context, struct ib_uverbs_ioctl_hdr *call)
{
	struct region wanted = {.start = attribute(call, REGION_IOVA)->data,
				.length = attribute(call, REGION_LENGTH)->data,
				.access = attribute(call, REGION_ACCESS)->data};
	bool dmabuf = attribute(call, REGION_FD_OFFSET)->len;
	if (!find_object(DMA_HANDLE, attribute(call, REGION_DMA_HANDLE)->data))
		return EPROTONOSUPPORT;
	int error = dmabuf ? pin_dmabuf((int)attribute(call, REGION_FD)->data,
					attribute(call, REGION_FD_OFFSET)->data, wanted.length,
					false, &wanted.gpu_view)
			   : pin_address(attribute(call, REGION_ADDRESS)->data, wanted.length,
					 &wanted.gpu_view);
	if (error)
		return error;
	report_feature("hinted %s", dmabuf ? "dma-buf" : "region");
	uint32_t number = add_region(context, attribute(call, REGION_DOMAIN)->data, wanted);
	attribute(call, REGION_HANDLE)->data = number;
	answer(attribute(call, REGION_LKEY), &number, sizeof(number));
	answer(attribute(call, REGION_RKEY), &number, sizeof(number));
	return 0;
}

static int tell_data_direct_path(struct ib_uverbs_ioctl_hdr *call)
{
	if (!settings.data_direct)
		return ENODEV;
	answer(attribute(call, DATA_DIRECT_PATH), settings.data_direct,
	       strlen(settings.data_direct) + 1);
	return 0;
}

/* The library asks the firmware itself which transports can be placed in any order. */
static int tell_firmware_abilities(struct ib_uverbs_ioctl_hdr *call)
{
	enum {
		ANY_ORDER_AT = 118,
		EVERY_TRANSPORT = 0xf8
	};
	static const uint8_t general_query[] = {1, 0, 0, 0, 0, 0, 0, 1};
	const struct ib_uverbs_attr *in = attribute(call, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN);
	if (in->len <= sizeof(general_query) ||
	    memcmp((const void *)in->data, general_query, sizeof(general_query)) != 0)
		return EOPNOTSUPP;
	const uint8_t abilities[ANY_ORDER_AT + 1] = {[ANY_ORDER_AT] = EVERY_TRANSPORT};
	answer(attribute(call, MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT), abilities, sizeof(abilities));
	return 0;
}

static int run_feature_method(struct context *context, struct ib_uverbs_ioctl_hdr *call)
{
	if (call->object_id == DMA_HANDLE_OBJECT && call->method_id == ALLOCATE_HANDLE_METHOD)
		return allocate_dma_handle(context, call);
	if (call->object_id == DMA_HANDLE_OBJECT)
		return free_dma_handle(call);
	if (call->object_id == UVERBS_OBJECT_MR && call->method_id == REGISTER_METHOD)
		return register_hinted(context, call);
	if (card == &mlx5_card && call->object_id == MLX5_IB_OBJECT_DEVX &&
	    call->method_id == MLX5_IB_METHOD_DEVX_OTHER)
		return tell_firmware_abilities(call);
	/* After ENOTTY the library would try no ioctl again that has a written command. */
	return EPROTONOSUPPORT;
}

int run_method(struct context *context, unsigned long request, void *argument)
{
	struct ib_uverbs_ioctl_hdr *call = argument;
	if (request != RDMA_VERBS_IOCTL)
		return ENOTTY;
	if (call->object_id == UVERBS_OBJECT_MR && call->method_id == UVERBS_METHOD_REG_DMABUF_MR)
		return register_dmabuf(context, call);
	if (card == &mlx5_card && call->object_id == UVERBS_OBJECT_DEVICE &&
	    call->method_id == DATA_DIRECT_PATH_METHOD)
		return tell_data_direct_path(call);
	return settings.features ? run_feature_method(context, call) : ENOTTY;
}
