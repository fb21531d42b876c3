#include "ticks.h"

#ifdef __x86_64__

static const uint64_t SPAN_NS = 500000;
static const int TRIES = 8;
/* The two ends together may be uncertain by one part in so many of the span. */
static const uint64_t PRECISION = 1000;

/* A reading of the clock, and the ticks between which it was taken. */
struct bracket {
	uint64_t before, clock_ns, after;
};

static uint64_t ordered_ticks(void)
{
	__builtin_ia32_lfence();
	return __builtin_ia32_rdtsc();
}

static uint64_t width(struct bracket bracket)
{
	return bracket.after - bracket.before;
}

/* An interrupt widens a bracket, so the narrowest of several counts. */
static struct bracket read_both(void)
{
	struct bracket narrowest = {.after = NEVER};

	for (int i = 0; i < TRIES; i++) {
		struct bracket next;

		next.before = ordered_ticks();
		next.clock_ns = clock_ns();
		next.after = ordered_ticks();
		if (width(next) < width(narrowest))
			narrowest = next;
	}
	return narrowest;
}

bool measure_ticks(struct tick_scale *scale)
{
	struct bracket first = read_both(), last;

	do
		last = read_both();
	while (last.clock_ns - first.clock_ns < SPAN_NS);
	/* The fewest ticks that the span can have had, so that no time reads less than it was. */
	uint64_t ticks = last.before - first.after, span_ns = last.clock_ns - first.clock_ns;

	/* The scale has no room for a counter of 1 GHz or less. */
	if (last.before <= first.after || ticks <= span_ns ||
	    (width(first) + width(last)) * PRECISION > ticks)
		return false;
	scale->ns_per_tick = ((unsigned __int128)span_ns << 64) / ticks;
	return true;
}

#else

bool measure_ticks(struct tick_scale *scale)
{
	(void)scale;
	return false;
}

#endif
