/* The latency loops of every transport. Each caller passes constants, so all of it is inlined. */
#ifndef BANDSCOPE_PINGPONG_H
#define BANDSCOPE_PINGPONG_H

#include "pattern.h"
#include "ticks.h"

/* The messages of a latency test. */
struct pingpong {
	uint8_t *sent;
	uint64_t size;
	bool tagged; /* the last byte is the ping's number, which its answer repeats */
	bool lossy, verifies;
};

/* Returns false when the meter has been stopped or has failed. */
typedef bool (*send_step)(void *path, struct meter *meter);
/* Returns the next message, or NULL at the deadline or when the meter has stopped or failed. */
typedef uint8_t *(*await_step)(void *path, struct meter *meter, uint64_t deadline_ns);

/* An answer is given up after this long, or after four times the slowest one so far. */
static const uint64_t MIN_TIMEOUT_NS = 200000000;

INLINE void write_message(const struct pingpong *pingpong, uint64_t sequence)
{
	if (unlikely(pingpong->verifies))
		pattern_fill(pingpong->sent, pingpong->size, sequence);
	if (pingpong->tagged)
		pingpong->sent[pingpong->size - 1] = (uint8_t)(sequence + 1);
}

INLINE bool verify_message(const struct pingpong *pingpong, struct meter *meter, uint8_t *message,
			   uint64_t sequence)
{
	uint64_t body = pingpong->size - pingpong->tagged;
	uint8_t tag = (uint8_t)(sequence + 1);

	if (!pattern_check(meter, message, 0, body, sequence) ||
	    !pattern_compare(meter, message + body, &tag, pingpong->tagged, body, sequence))
		return false;
	pattern_invalidate(message, body);
	meter_verified(meter);
	return true;
}

/* Returns false if the meter is stopped first. */
INLINE bool pause_before_send(struct meter *meter)
{
	return likely(!meter->pause_ns) || meter_wait(meter, clock_ns() + meter->pause_ns);
}

/* Passes over late answers to pings that were given up. */
INLINE uint8_t *await_answer(const struct pingpong *pingpong, void *path, struct meter *meter,
			     await_step await, uint64_t timeout_ns)
{
	if (likely(!pingpong->lossy))
		return await(path, meter, NEVER);
	uint64_t deadline_ns = clock_ns() + timeout_ns, last = pingpong->size - 1;
	uint8_t *answer;

	do
		answer = await(path, meter, deadline_ns);
	while (answer && answer[last] != pingpong->sent[last]);
	return answer;
}

INLINE void keep_trip(struct meter *meter, uint64_t time_ns)
{
	meter_record(meter, time_ns);
	meter_keep_raw(meter, time_ns);
}

/*
 * One clock reading ends a round trip and begins the next, so no time goes uncounted. A paced one
 * begins when it was due, so that a stall delays every message that waited behind it.
 */
INLINE void ping_by_clock(const struct pingpong *pingpong, void *path, struct meter *meter,
			  send_step send, await_step await)
{
	const struct totals *own = &meter->own.totals;
	uint64_t slowest_ns = 0, backoff = 0;

	meter_start(meter);
	for (uint64_t sequence = 0, now_ns = clock_ns();
	     own->count + own->lost < meter->limit && meter_tick(meter, now_ns); sequence++) {
		uint64_t begun_ns = now_ns;

		if (unlikely(meter_paced(meter)) &&
		    !meter_wait(meter, begun_ns = meter_due(meter, sequence)))
			break;
		write_message(pingpong, sequence);
		if (!pause_before_send(meter) || !send(path, meter))
			break;
		uint8_t *answer = await_answer(pingpong, path, meter, await,
					       most(MIN_TIMEOUT_NS << backoff, 4 * slowest_ns));

		if (unlikely(!answer)) {
			if (meter_stopped(meter) || meter_failed(meter))
				break;
			now_ns = meter_count_lost(meter, most(now_ns, begun_ns));
			/* The path may be slower than the timeout rather than broken. */
			backoff = least(backoff + !slowest_ns, 4);
			continue;
		}
		uint64_t waited_from_ns = most(now_ns, begun_ns);

		now_ns = clock_ns();
		if (unlikely(pingpong->verifies) &&
		    !verify_message(pingpong, meter, answer, sequence))
			break;
		slowest_ns = most(slowest_ns, now_ns - waited_from_ns);
		backoff = 0;
		keep_trip(meter, now_ns - begun_ns);
		meter_count(meter, 1, now_ns, now_ns);
		/* Opening the figures takes system calls, which are no part of a round trip. */
		if (unlikely(!own->count))
			now_ns = clock_ns();
	}
}

/*
 * The same for pings that only follow one another, with the cheaper counter between them. The clock
 * is read once for each stretch, to place its end in time. A trip is recorded while the next ping
 * is on its way, when the poller would only wait.
 */
INLINE void ping_by_ticks(const struct pingpong *pingpong, void *path, struct meter *meter,
			  send_step send, await_step await, struct tick_scale scale)
{
	const struct totals *own = &meter->own.totals;
	const struct pingpong plain = {pingpong->sent, pingpong->size, .tagged = pingpong->tagged};
	uint64_t sequence = 0;
	bool answered = true;

	meter_start(meter);
	uint64_t now_ns = clock_ns(), last_ns = ticks_ns(scale);

	while (answered && own->count < meter->limit && meter_tick(meter, now_ns)) {
		uint64_t first_ns = last_ns, room = meter->limit - own->count;
		uint64_t trips = 0, trip_ns = 0;

		do {
			write_message(&plain, sequence++);
			answered = send(path, meter);
			if (likely(trips))
				keep_trip(meter, trip_ns);
			answered = answered && await(path, meter, NEVER);
			if (unlikely(!answered))
				break;
			trip_ns = most(last_ns, ticks_ns(scale)) - last_ns;
			last_ns += trip_ns;
		} while (++trips < room && last_ns - first_ns < PUBLISH_EVERY_NS);
		if (answered)
			keep_trip(meter, trip_ns);
		now_ns = answered ? clock_ns() : now_ns + (last_ns - first_ns);
		if (trips)
			meter_count(meter, trips, now_ns, now_ns);
		if (unlikely(!own->count)) {
			now_ns = clock_ns();
			last_ns = ticks_ns(scale);
		}
	}
}

INLINE void ping(const struct pingpong *pingpong, void *path, struct meter *meter, send_step send,
		 await_step await)
{
	bool plain =
		!pingpong->lossy && !pingpong->verifies && !meter_paced(meter) && !meter->pause_ns;
	struct tick_scale scale = {0};

	meter->drains_warmup = false;
	if (plain && meter->steady_ticks && measure_ticks(&scale))
		ping_by_ticks(pingpong, path, meter, send, await, scale);
	else
		ping_by_clock(pingpong, path, meter, send, await);
	sched_window_close(&meter->sched);
}

/* From one answer to the next is a round trip too. Returns whether more pings are to come. */
INLINE bool time_answer(struct meter *meter, uint64_t *last_ns)
{
	uint64_t now_ns = clock_ns();

	keep_trip(meter, now_ns - *last_ns);
	meter_count(meter, 1, now_ns, now_ns);
	*last_ns = likely(meter->own.totals.samples) ? now_ns : clock_ns();
	return meter_tick(meter, now_ns) && meter->own.totals.count < meter->limit;
}

INLINE void echo(const struct pingpong *pingpong, void *path, struct meter *meter, send_step send,
		 await_step await)
{
	uint64_t last_ns = 0;

	meter_await(meter);
	for (uint64_t sequence = 0; !meter_stopped(meter); sequence++) {
		uint8_t *message = await(path, meter, NEVER);

		if (!message)
			break;
		if (unlikely(pingpong->lossy))
			sequence = pingpong->verifies ? pattern_label(message)
						      : message[pingpong->size - 1] - 1U;
		if (unlikely(pingpong->verifies) &&
		    !verify_message(pingpong, meter, message, sequence))
			break;
		write_message(pingpong, sequence);
		if (!pause_before_send(meter) || !send(path, meter) ||
		    (unlikely(meter->external_peer) && !time_answer(meter, &last_ns)))
			break;
		/* Its own figures never open, since it does not know where the warm-up ends. */
		if (unlikely(meter->sched.state == WINDOW_UNOPENED) && !meter->external_peer)
			sched_window_open(&meter->sched);
	}
}

#endif
