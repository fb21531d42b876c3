/* A library's calls are listed once, as CALLS(X), and these make a table of them and fill it in. */
#ifndef BANDSCOPE_GPU_BIND_H
#define BANDSCOPE_GPU_BIND_H

#include <dlfcn.h>

#include "gpu.h"
#include "prototypes.h"

#define DECLARE(name) __typeof__(name) *(name);
#define LOOK_UP(name) (calls.name = dlsym(handle, #name))
#define REQUIRE(name) missing = LOOK_UP(name) ? missing : #name;

/* The struct gpu_library of a file whose functions have these names. */
#define LIBRARY                                                                             \
	{                                                                                   \
		.bind = bind_calls, .error_name = error_name, .count = count_gpus,          \
		.describe = describe, .open = open_gpu, .close = close_gpu, .alloc = alloc, \
		.free = release, .write = copy_to, .read = copy_from, .export = export,     \
	}

#endif
