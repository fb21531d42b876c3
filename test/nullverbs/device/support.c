/* The clock, allocation and refusals. */
#include "nullverbs.h"

#include <time.h>

static uint64_t epoch_ns;

void start_clock(void)
{
	if (!epoch_ns)
		epoch_ns = now_ns() - 1;
}

/* Counts from the start of the process, so that picoseconds fit in 64 bits. It is never 0. */
uint64_t now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec - epoch_ns;
}

/* Returns zeroed memory that shares no cache line with anything else. */
void *allocate(size_t size)
{
	size = (size / ISOLATION + 1) * ISOLATION;
	void *memory = aligned_alloc(ISOLATION, size);
	if (!memory)
		abort();
	return memset(memory, 0, size);
}

void explain(const char *reason)
{
	if (settings.explain)
		(void)fprintf(stderr, "nullverbs: %s\n", reason);
}

int refuse(int error, const char *reason)
{
	explain(reason);
	errno = error;
	return error;
}

void *refuse_object(int error, const char *reason)
{
	refuse(error, reason);
	return NULL;
}
