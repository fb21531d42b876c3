/* The environment's switches, and the helpers that every file uses. */
#include "nullverbs.h"

#include <stdio.h>
#include <time.h>

struct settings settings;
static uint64_t epoch_ns;

/* A mistyped switch would silently turn a test into another one, so it ends the process. */
static _Noreturn void reject_setting(const char *name)
{
	(void)fprintf(stderr, "nullverbs: %s has a value that it does not take\n", name);
	_Exit(2);
}

static double number_setting(const char *name, double unset, double most)
{
	const char *text = getenv(name);
	if (!text || !*text)
		return unset;
	char *end = NULL;
	double value = strtod(text, &end);
	if (*end || !(value >= 0 && value <= most))
		reject_setting(name);
	return value;
}

static bool port_is_down(void)
{
	const char *state = getenv("NULLVERBS_PORT_STATE");
	if (!state || !*state || strcmp(state, "active") == 0)
		return false;
	if (strcmp(state, "down") != 0)
		reject_setting("NULLVERBS_PORT_STATE");
	return true;
}

__attribute__((constructor)) static void configure(void)
{
	const double largest = 1e15;
	double gbps = number_setting("NULLVERBS_GBPS", 0, largest);
	settings = (struct settings){
		.ps_per_byte = gbps > 0 ? 8000 / gbps : 0,
		.latency_ns = (uint64_t)number_setting("NULLVERBS_LATENCY_NS", 0, largest),
		.corrupt = (uint64_t)number_setting("NULLVERBS_CORRUPT", 0, largest),
		.drop = (uint64_t)number_setting("NULLVERBS_DROP", 0, largest),
		.part_id = (uint32_t)number_setting("NULLVERBS_PART_ID", 0, UINT16_MAX),
		.devices = (int)number_setting("NULLVERBS_DEVICES", 1, MAX_DEVICES),
		.ports = (int)number_setting("NULLVERBS_PORTS", 1, 2),
		.fast = number_setting("NULLVERBS_FAST", 0, 1) > 0,
		.extended = number_setting("NULLVERBS_EXTENDED", 1, 1) > 0,
		.explain = number_setting("NULLVERBS_EXPLAIN", 0, 1) > 0,
		.port_down = port_is_down(),
		.log = getenv("NULLVERBS_LOG"),
	};
	settings.timed = gbps > 0 || settings.latency_ns > 0;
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
