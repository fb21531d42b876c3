#include "meter.h"

#include <sys/eventfd.h>

/* A receiver that is still behind with the warm-up would drop the first measured messages. */
static const uint64_t CATCH_UP_NS = 10000000;
/* A kernel's timer may end an eighth of its length and two ticks late. */
static const uint64_t TIMER_TICKS_NS = 20000000;
static const uint64_t LONGEST_SLEEP_NS = 500000000;

enum {
	WORDS = sizeof(union snapshot) / sizeof(uint64_t)
};

static void start_measuring(struct meter *meter, uint64_t since_ns, uint64_t now_ns)
{
	struct totals *own = &meter->own.totals;

	sched_window_open(&meter->sched);
	own->began_ns = own->since_ns = since_ns;
	own->at_ns = now_ns;
	meter->phase = MEASURING;
	meter->boundary_ns = meter->duration_ns ? now_ns + meter->duration_ns : NEVER;
}

/* Begins a loop that makes traffic. */
void meter_start(struct meter *meter)
{
	if (!meter->warmup_ns)
		sched_window_open(&meter->sched);
	uint64_t now_ns = clock_ns();

	meter->paced_from_ns = now_ns;
	meter->linger_ns = meter->external_peer ? meter->warmup_ns : 0;
	if (!meter->warmup_ns) {
		start_measuring(meter, now_ns, now_ns);
		return;
	}
	meter->phase = meter->drains_warmup ? WARMUP_THEN_DRAIN : WARMUP;
	meter->boundary_ns = now_ns + meter->warmup_ns;
}

/* Begins a loop that receives traffic. */
void meter_await(struct meter *meter)
{
	meter->phase = AWAITING_FIRST;
	if (meter->external_peer)
		meter->linger_ns = NEVER;
	else
		meter->duration_ns = meter->warmup_ns = 0;
}

/* Lets a leftover timer end on an empty queue. Returns false if the meter is stopped first. */
bool meter_outwait_timer(struct meter *meter)
{
	uint64_t timer_ns = meter->leftover_timer_ns;

	return !timer_ns ||
	       meter_wait(meter, clock_ns() + timer_ns + timer_ns / 8 + TIMER_TICKS_NS);
}

/* If the loop that has just ended was a warm-up that has drained, opens the figures and returns
 * true. */
bool meter_end_warmup(struct meter *meter)
{
	if (meter->phase != WARMUP_THEN_DRAIN || meter_stopped(meter) || meter_failed(meter)) {
		sched_window_close(&meter->sched);
		return false;
	}
	if (!meter_outwait_timer(meter))
		return false;
	if (meter->lossy && !meter_wait(meter, clock_ns() + CATCH_UP_NS))
		return false;
	sched_window_open(&meter->sched);
	uint64_t now_ns = clock_ns();

	meter->paced_from_ns = now_ns;
	start_measuring(meter, now_ns, now_ns);
	return true;
}

void meter_change_phase(struct meter *meter, uint64_t messages, uint64_t since_ns, uint64_t now_ns)
{
	struct totals *own = &meter->own.totals;

	switch (meter->phase) {
	case WARMUP:
		if (now_ns >= meter->boundary_ns)
			start_measuring(meter, since_ns, now_ns);
		break;
	case WARMUP_THEN_DRAIN:
		break;
	case AWAITING_FIRST:
		if (meter->warmup_ns) {
			meter->phase = WARMUP;
			meter->boundary_ns = now_ns + meter->warmup_ns;
			break;
		}
		start_measuring(meter, since_ns, now_ns);
		own->count = own->untimed = messages;
		break;
	case MEASURING:
		meter->phase = FROZEN;
		meter->publish_ns = 0;
		sched_window_close(&meter->sched);
		break;
	case FROZEN:
		own->tail += messages;
		break;
	}
}

/* Follows the longest measured time in which the loop may have left its queues alone. */
static void track_poll_gap(struct meter *meter, uint64_t now_ns)
{
	struct totals *own = &meter->own.totals;
	uint64_t from_ns = most(meter->polled_ns, own->began_ns);

	if (own->began_ns && now_ns > from_ns &&
	    (meter->phase == MEASURING || from_ns < own->at_ns))
		own->longest_gap_ns = most(own->longest_gap_ns, now_ns - from_ns);
	meter->polled_ns = now_ns;
}

void meter_publish(struct meter *meter, uint64_t watched_ns)
{
	uint64_t version = meter->version + 1;
	union snapshot *copy = &meter->published[version & 1];

	if (meter_stopped(meter) && meter->phase == MEASURING)
		meter->phase = FROZEN;
	/* A receiver goes on until it is stopped, long after its last message. */
	if (meter->own.totals.count > meter->last_turn)
		sched_window_close(&meter->sched);
	if (watched_ns)
		track_poll_gap(meter, watched_ns);
	else
		sched_window_note_sleep(&meter->sched);
	meter->own.totals.watched_ns = watched_ns;
	meter->publish_ns = watched_ns + PUBLISH_EVERY_NS;
	/* A reader that sees any new word must also see that its version has passed. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	for (int i = 0; i < WORDS; i++)
		__atomic_store_n(&copy->words[i], meter->own.words[i], __ATOMIC_RELAXED);
	__atomic_store_n(&meter->version, version, __ATOMIC_RELEASE);
}

void meter_snapshot(const struct meter *meter, struct totals *totals)
{
	union snapshot copy;
	uint64_t version;

	do {
		version = __atomic_load_n(&meter->version, __ATOMIC_ACQUIRE);
		for (int i = 0; i < WORDS; i++)
			copy.words[i] = __atomic_load_n(&meter->published[version & 1].words[i],
							__ATOMIC_RELAXED);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (version != __atomic_load_n(&meter->version, __ATOMIC_RELAXED));
	*totals = copy.totals;
}

void meter_add_counts(const struct meter *meter, int64_t *counts)
{
	for (int i = 0; i < BUCKETS; i++)
		counts[i] += (int64_t)__atomic_load_n(&meter->counts[i], __ATOMIC_RELAXED);
}

/*
 * Blocks until one of the descriptors is ready, the meter is stopped, or until_ns. waits has room
 * for one entry past count. The caller looks at its descriptors again, whatever the outcome.
 */
void meter_sleep(struct meter *meter, struct pollfd *waits, unsigned int count, uint64_t until_ns)
{
	uint64_t now_ns = clock_ns();

	if (until_ns <= now_ns)
		return;
	struct timespec timeout = {.tv_nsec = (long)least(until_ns - now_ns, LONGEST_SLEEP_NS)};

	meter_publish(meter, 0);
	waits[count] = (struct pollfd){.fd = meter->wake_fd, .events = POLLIN};
	ppoll(waits, count + 1, &timeout, NULL);
}

/* Waits for a paced message's time. Returns false if the meter is stopped first. */
bool meter_wait(struct meter *meter, uint64_t until_ns)
{
	struct pollfd wake;

	while (meter_in_time(meter, until_ns)) {
		if (meter->sleeps)
			meter_sleep(meter, &wake, 0, until_ns);
		else
			meter_spin(meter);
		meter_tick(meter, clock_ns());
	}
	return !meter_stopped(meter);
}

/*
 * Counts a ping that was never answered, and returns the time. The wait for it was this loop's own
 * timeout and no stall of the path, so the pings that follow are not charged with it.
 */
uint64_t meter_count_lost(struct meter *meter, uint64_t sent_ns)
{
	uint64_t now_ns = clock_ns();

	meter->paced_from_ns += now_ns - sent_ns;
	meter->own.totals.lost += meter->phase == MEASURING;
	if (now_ns >= meter->boundary_ns)
		meter_change_phase(meter, 0, now_ns, now_ns);
	return now_ns;
}

/* Keeps the first failure. Returns false, for its caller to return. */
bool meter_fail(struct meter *meter, int kind, int code)
{
	if (!meter_failed(meter))
		meter->failure = (struct failure){.kind = kind, .code = code};
	return false;
}

/* Follows every loop. */
void meter_finish(struct meter *meter)
{
	sched_window_close(&meter->sched);
	meter_publish(meter, clock_ns());
}

void meter_stop(struct meter *meter)
{
	__atomic_store_n(&meter->stop, 1, __ATOMIC_RELAXED);
	eventfd_write(meter->wake_fd, 1);
}
