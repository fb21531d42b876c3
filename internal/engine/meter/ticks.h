/* The processor's own counter, which costs a fraction of the clock that the kernel makes of it. */
#ifndef BANDSCOPE_TICKS_H
#define BANDSCOPE_TICKS_H

#include "meter.h"

struct tick_scale {
	uint64_t ns_per_tick; /* in units of 2^-64 */
};

/* Times the counter against the clock, in 500 µs. Returns false if that gives no precise scale. */
bool measure_ticks(struct tick_scale *scale);

/* Only differences between these mean anything. */
INLINE uint64_t ticks_ns(struct tick_scale scale)
{
#ifdef __x86_64__
	return (uint64_t)((unsigned __int128)__builtin_ia32_rdtsc() * scale.ns_per_tick >> 64);
#else
	(void)scale;
	return clock_ns();
#endif
}

#endif
