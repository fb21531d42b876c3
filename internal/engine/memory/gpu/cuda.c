/* NVIDIA's GPUs, through the library that comes with their driver. */
#include "bind.h"

#define CALLS(X)                        \
	X(cuInit)                       \
	X(cuGetErrorName)               \
	X(cuDeviceGetCount)             \
	X(cuDeviceGet)                  \
	X(cuDeviceGetPCIBusId)          \
	X(cuDeviceGetName)              \
	X(cuDeviceGetAttribute)         \
	X(cuDevicePrimaryCtxRetain)     \
	X(cuDevicePrimaryCtxRelease_v2) \
	X(cuCtxSetCurrent)              \
	X(cuCtxSynchronize)             \
	X(cuMemAlloc_v2)                \
	X(cuMemFree_v2)                 \
	X(cuPointerSetAttribute)        \
	X(cuMemcpyHtoD_v2)              \
	X(cuMemcpyDtoH_v2)

static struct {
	CALLS(DECLARE)
	DECLARE(cuMemGetHandleForAddressRange)
} calls;

static const char *bind_calls(void *handle)
{
	const char *missing = NULL;

	CALLS(REQUIRE)
	LOOK_UP(cuMemGetHandleForAddressRange);
	return missing;
}

static const char *error_name(int code)
{
	const char *name = NULL;

	return calls.cuGetErrorName(code, &name) ? NULL : name;
}

static int count_gpus(int *count)
{
	return calls.cuInit(0) ?: calls.cuDeviceGetCount(count);
}

/* An older driver does not know every attribute, and its silence is no evidence. */
static bool is_known_as(CUdevice device, CUdevice_attribute attribute, int wanted)
{
	int value = 0;

	return !calls.cuDeviceGetAttribute(&value, attribute, device) && value == wanted;
}

static int describe(int ordinal, struct gpu_facts *facts)
{
	CUdevice device = 0;
	int code = calls.cuDeviceGet(&device, ordinal);

	if (code)
		return code;
	facts->integrated = is_known_as(device, CU_DEVICE_ATTRIBUTE_INTEGRATED, 1);
	facts->lacks_rdma = is_known_as(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED, 0);
	code = calls.cuDeviceGetPCIBusId(facts->address, sizeof(facts->address) - 1, device);
	return code ?: calls.cuDeviceGetName(facts->name, sizeof(facts->name) - 1, device);
}

static int open_gpu(struct gpu *gpu)
{
	CUcontext context = NULL;
	int code = calls.cuDeviceGet(&gpu->handle, gpu->ordinal);

	code = code ?: calls.cuDevicePrimaryCtxRetain(&context, gpu->handle);
	gpu->context = context;
	return code;
}

static void close_gpu(const struct gpu *gpu)
{
	calls.cuDevicePrimaryCtxRelease_v2(gpu->handle);
}

static int enter(const struct gpu *gpu)
{
	return calls.cuCtxSetCurrent(gpu->context);
}

static int alloc(const struct gpu *gpu, uint64_t size, uint64_t *address)
{
	const unsigned int on = 1;
	CUdeviceptr start = 0;
	int code = enter(gpu) ?: calls.cuMemAlloc_v2(&start, size);

	if (code)
		return code;
	/* NVIDIA asks this of memory that a card shares, or a copy may return before it is done. */
	code = calls.cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, start);
	if (code)
		calls.cuMemFree_v2(start);
	*address = start;
	return code;
}

static int release(const struct gpu *gpu, uint64_t address)
{
	return enter(gpu) ?: calls.cuMemFree_v2(address);
}

static int copy_to(const struct gpu *gpu, uint64_t to, const void *from, uint64_t size)
{
	return enter(gpu) ?: calls.cuMemcpyHtoD_v2(to, from, size) ?: calls.cuCtxSynchronize();
}

static int copy_from(const struct gpu *gpu, void *to, uint64_t from, uint64_t size)
{
	return enter(gpu) ?: calls.cuMemcpyDtoH_v2(to, from, size);
}

static int export(const struct gpu *gpu, uint64_t address, uint64_t size, bool over_pcie, int *fd,
		  uint64_t *offset)
{
	const CUmemRangeHandleType type = CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD;
	unsigned long long flags = over_pcie ? CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE : 0;

	if (!calls.cuMemGetHandleForAddressRange)
		return GPU_NO_SUCH_CALL;
	*offset = 0;
	return enter(gpu) ?: calls.cuMemGetHandleForAddressRange(fd, address, size, type, flags);
}

const struct gpu_library cuda_library = LIBRARY;
