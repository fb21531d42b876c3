/*
 * A poller's clock, counters and histogram. Only the poller's thread may call these functions,
 * except meter_stop, meter_snapshot and meter_add_counts, which any thread may call at any time.
 */
#ifndef BANDSCOPE_METER_H
#define BANDSCOPE_METER_H

#include "schedstat.h"

#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define INLINE static inline __attribute__((always_inline))
#define OWN_CACHE_LINE __attribute__((aligned(128)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define NEVER UINT64_MAX

/* Often enough for any sampler, and rarely enough to cost a fast loop nothing. */
static const uint64_t PUBLISH_EVERY_NS = 50000;

/* HdrHistogram's layout for two digits: 128 linear buckets to each power of two. */
enum {
	BUCKET_BITS = 7,
	BUCKETS = 36 << BUCKET_BITS
};

enum phase {
	WARMUP,		   /* the figures open at the first completion after the warm-up */
	WARMUP_THEN_DRAIN, /* the loop winds down after the warm-up, and is run again for the
			      figures */
	AWAITING_FIRST,	   /* the figures open at the first message that arrives */
	MEASURING,
	FROZEN,
};

/* endpoint.Totals describes these. Every field is one word, so that each is copied atomically. */
struct totals {
	uint64_t activity, began_ns, untimed, count, at_ns, since_ns, watched_ns, tail;
	uint64_t lost, verified, idle_ns, quickest_ns, longest_gap_ns;
	uint64_t samples, min_ns, max_ns, sum_ns;
	/* Squares are taken around the first sample; around zero they would cancel. */
	uint64_t pivot_ns;
	double squares;
};

union snapshot {
	struct totals totals;
	uint64_t words[sizeof(struct totals) / sizeof(uint64_t)];
};

/* Each family of transports numbers its own kinds from FIRST_TRANSPORT_FAILURE. */
enum {
	NO_FAILURE,
	FAILED_VERIFY,
	FIRST_TRANSPORT_FAILURE
};

struct failure {
	int kind, code;
	uint32_t vendor_code;
	uint64_t label, offset;
	uint64_t found, wanted;
};

struct meter {
	uint64_t warmup_ns, duration_ns;
	uint64_t limit;	    /* messages per queue pair or socket, or NEVER */
	bool drains_warmup; /* no warm-up message may be in flight when the figures open */
	bool yields;	    /* the core is shared with the poller that this one waits for */
	bool sleeps;	    /* waits for a pace do not spin */
	bool lossy;
	bool steady_ticks;  /* the kernel keeps its own time by the counter of ticks.h */
	bool external_peer; /* the peer reports nothing, so a loop that answers it keeps its own
			       time */
	int wake_fd;
	double gap_ns; /* between paced messages, or 0 */
	uint64_t burst, last_turn, pause_ns;
	uint64_t leftover_timer_ns; /* a resend timer that outlives its requests, or 0 */

	enum phase phase;
	/* How long traffic goes on after the figures, for a peer with its own clock. */
	uint64_t linger_ns;
	uint64_t boundary_ns, publish_ns, paced_from_ns, polled_ns;
	union snapshot own;
	struct failure failure;
	/* Optional: a latency loop's times, or a stream's turns, while there is room. */
	uint64_t *raw, raw_room, raw_count;

	struct sched_window sched OWN_CACHE_LINE;
	int stop OWN_CACHE_LINE;
	/* Two copies, so that a writer that is preempted halfway never holds up a reader. */
	uint64_t version OWN_CACHE_LINE;
	union snapshot published[2];
	uint64_t counts[BUCKETS] OWN_CACHE_LINE;
};

void meter_start(struct meter *meter);
void meter_await(struct meter *meter);
bool meter_outwait_timer(struct meter *meter);
bool meter_end_warmup(struct meter *meter);
void meter_change_phase(struct meter *meter, uint64_t messages, uint64_t since_ns, uint64_t now_ns);
void meter_publish(struct meter *meter, uint64_t watched_ns);
void meter_sleep(struct meter *meter, struct pollfd *waits, unsigned int count, uint64_t until_ns);
bool meter_wait(struct meter *meter, uint64_t until_ns);
uint64_t meter_count_lost(struct meter *meter, uint64_t sent_ns);
bool meter_fail(struct meter *meter, int kind, int code);

void meter_finish(struct meter *meter);
void meter_stop(struct meter *meter);
void meter_snapshot(const struct meter *meter, struct totals *totals);
void meter_add_counts(const struct meter *meter, int64_t *counts);

INLINE uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

INLINE uint64_t most(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

INLINE uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

INLINE bool meter_stopped(const struct meter *meter)
{
	return __atomic_load_n(&meter->stop, __ATOMIC_RELAXED);
}

INLINE bool meter_failed(const struct meter *meter)
{
	return meter->failure.kind != NO_FAILURE;
}

/* Adds messages whose last one completed between since_ns and now_ns. */
INLINE void meter_count(struct meter *meter, uint64_t messages, uint64_t since_ns, uint64_t now_ns)
{
	struct totals *own = &meter->own.totals;

	own->activity += messages;
	if (likely(meter->phase == MEASURING)) {
		own->count += messages;
		own->since_ns = since_ns;
		own->at_ns = now_ns;
		if (likely(now_ns < meter->boundary_ns))
			return;
	}
	meter_change_phase(meter, messages, since_ns, now_ns);
}

INLINE void meter_record(struct meter *meter, uint64_t time_ns)
{
	struct totals *own = &meter->own.totals;

	if (unlikely(meter->phase != MEASURING))
		return;
	if (unlikely(!own->samples++))
		own->min_ns = own->pivot_ns = time_ns;
	own->min_ns = least(own->min_ns, time_ns);
	own->max_ns = most(own->max_ns, time_ns);
	own->sum_ns += time_ns;
	double distance = (double)(int64_t)(time_ns - own->pivot_ns);
	own->squares += distance * distance;

	uint64_t shift = 63 - BUCKET_BITS - __builtin_clzll(time_ns | ((2U << BUCKET_BITS) - 1));
	uint64_t bucket = least((shift << BUCKET_BITS) + (time_ns >> shift), BUCKETS - 1);
	__atomic_store_n(&meter->counts[bucket], meter->counts[bucket] + 1, __ATOMIC_RELAXED);
}

INLINE void meter_keep_raw(struct meter *meter, uint64_t word)
{
	if (unlikely(meter->raw_count < meter->raw_room) && meter->phase == MEASURING)
		meter->raw[meter->raw_count++] = word;
}

/* Publishes now and then. Returns false once the loop should wind down. */
INLINE bool meter_tick(struct meter *meter, uint64_t now_ns)
{
	if (likely(now_ns < meter->publish_ns))
		return true;
	meter_publish(meter, now_ns);
	if (meter_stopped(meter) ||
	    (meter->phase == FROZEN && now_ns - meter->own.totals.at_ns >= meter->linger_ns))
		return false;
	return meter->phase != WARMUP_THEN_DRAIN || now_ns < meter->boundary_ns;
}

/* One turn of a busy wait. Returns false once the loop should stop waiting. */
INLINE bool meter_spin(const struct meter *meter)
{
	if (unlikely(meter->yields))
		sched_yield();
	return !meter_stopped(meter);
}

INLINE bool meter_in_time(const struct meter *meter, uint64_t deadline_ns)
{
	return !meter_stopped(meter) && !meter_failed(meter) &&
	       (deadline_ns == NEVER || clock_ns() < deadline_ns);
}

INLINE void meter_verified(struct meter *meter)
{
	meter->own.totals.verified += meter->phase == MEASURING;
}

/* Accounts for one turn of a bandwidth loop. A poller that is never idle is the bottleneck. */
INLINE void meter_count_idle(struct meter *meter, uint64_t began_ns, uint64_t now_ns,
			     uint64_t found)
{
	if (!found && meter->phase == MEASURING)
		meter->own.totals.idle_ns += now_ns - began_ns;
}

INLINE bool meter_paced(const struct meter *meter)
{
	return meter->gap_ns > 0;
}

/* Paced messages take turns, counted from zero. A burst is due with its last message. */
INLINE uint64_t meter_due(const struct meter *meter, uint64_t turn)
{
	uint64_t burst_end = (turn / meter->burst + 1) * meter->burst - 1;
	uint64_t turns = least(burst_end, most(turn, meter->last_turn)) + 1;

	return meter->paced_from_ns + (uint64_t)((double)turns * meter->gap_ns);
}

INLINE uint64_t meter_turns_due(const struct meter *meter, uint64_t now_ns)
{
	uint64_t turns = (uint64_t)((double)(now_ns - meter->paced_from_ns) / meter->gap_ns);

	return turns > meter->last_turn ? turns : turns - turns % meter->burst;
}

INLINE uint64_t meter_next_due(const struct meter *meter, uint64_t now_ns)
{
	return meter_due(meter, meter_turns_due(meter, now_ns));
}

/* How many messages are due by now on the index-th of count connections. */
INLINE uint64_t meter_due_on_connection(const struct meter *meter, uint64_t now_ns, uint64_t index,
					uint64_t count)
{
	return (meter_turns_due(meter, now_ns) + count - 1 - index) / count;
}

#endif
