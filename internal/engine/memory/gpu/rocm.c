/* AMD's GPUs, through HIP and the HSA runtime below it. */
#include "bind.h"

#define CALLS(X)                \
	X(hipGetErrorName)      \
	X(hipGetDeviceCount)    \
	X(hipDeviceGetPCIBusId) \
	X(hipDeviceGetName)     \
	X(hipSetDevice)         \
	X(hipMalloc)            \
	X(hipFree)              \
	X(hipMemcpy)            \
	X(hipDeviceSynchronize)

static struct {
	CALLS(DECLARE)
	DECLARE(hsa_amd_portable_export_dmabuf)
} calls;

static const char *bind_calls(void *handle)
{
	const char *missing = NULL;

	CALLS(REQUIRE)
	/* HIP has loaded its own runtime by now, so this finds that one and no other. */
	handle = dlopen("libhsa-runtime64.so.1", RTLD_NOW | RTLD_LOCAL);
	if (handle)
		LOOK_UP(hsa_amd_portable_export_dmabuf);
	return missing;
}

static const char *error_name(int code)
{
	/* HSA's codes start here, and HIP has no names for them. */
	const int first_of_hsa = 0x1000;

	return code < first_of_hsa ? calls.hipGetErrorName(code) : NULL;
}

static int count_gpus(int *count)
{
	return calls.hipGetDeviceCount(count);
}

static int describe(int ordinal, struct gpu_facts *facts)
{
	int code = calls.hipDeviceGetPCIBusId(facts->address, sizeof(facts->address) - 1, ordinal);

	return code ?: calls.hipDeviceGetName(facts->name, sizeof(facts->name) - 1, ordinal);
}

static int enter(const struct gpu *gpu)
{
	return calls.hipSetDevice(gpu->ordinal);
}

static int open_gpu(struct gpu *gpu)
{
	return enter(gpu);
}

/* HIP holds nothing for a GPU but its allocations. */
static void close_gpu(const struct gpu *gpu)
{
	(void)gpu;
}

static void *pointer(uint64_t address)
{
	return (void *)(uintptr_t)address;
}

static int alloc(const struct gpu *gpu, uint64_t size, uint64_t *address)
{
	void *start = NULL;
	int code = enter(gpu) ?: calls.hipMalloc(&start, size);

	*address = (uintptr_t)start;
	return code;
}

static int release(const struct gpu *gpu, uint64_t address)
{
	return enter(gpu) ?: calls.hipFree(pointer(address));
}

static int copy_to(const struct gpu *gpu, uint64_t to, const void *from, uint64_t size)
{
	int code = enter(gpu) ?: calls.hipMemcpy(pointer(to), from, size, hipMemcpyHostToDevice);

	return code ?: calls.hipDeviceSynchronize();
}

static int copy_from(const struct gpu *gpu, void *to, uint64_t from, uint64_t size)
{
	return enter(gpu) ?: calls.hipMemcpy(to, pointer(from), size, hipMemcpyDeviceToHost);
}

static int export(const struct gpu *gpu, uint64_t address, uint64_t size, bool over_pcie, int *fd,
		  uint64_t *offset)
{
	(void)gpu;
	if (over_pcie || !calls.hsa_amd_portable_export_dmabuf)
		return GPU_NO_SUCH_CALL;
	return calls.hsa_amd_portable_export_dmabuf(pointer(address), size, fd, offset);
}

const struct gpu_library rocm_library = LIBRARY;
