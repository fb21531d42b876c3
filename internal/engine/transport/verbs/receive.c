/* The bandwidth receiver: counts what arrives and keeps every receive queue full. */
#include "repost.h"

static const int BRIEF_BATCHES = 8;

static bool verify_received(struct recv_state *receiver, struct meter *meter,
			    const struct ibv_wc *wc)
{
	struct recv_queue *rq = &receiver->queues[wr_id_queue(wc->wr_id)];
	uint64_t address = rq->local + wr_id_offset(wc->wr_id);
	uint8_t *message = staged_bytes(&receiver->staging, address);
	uint64_t length = wc->byte_len - receiver->grh_bytes;

	/* Only the warm-up's messages may be short, and they by one byte. */
	length = length + 1 == receiver->size ? length : receiver->size;
	if (receiver->staging.gpu && !stage_and_invalidate(&receiver->staging, address, length))
		return fail_copy(meter, &receiver->staging);
	uint64_t label = receiver->traits & UNORDERED ? pattern_label(message) : rq->label++;

	if (!pattern_check(meter, message, 0, length, label))
		return false;
	pattern_invalidate(message, length);
	/* An SRQ's receives complete in any order, so only this slot is known to be free. */
	if (receiver->traits & SRQ)
		rq->offset = wr_id_offset(wc->wr_id);
	meter->own.totals.verified += length == receiver->size && meter->phase != FROZEN;
	return true;
}

/* Passes the completions that need no other handling than the first. */
INLINE const struct ibv_wc *skip_alike(const struct ibv_wc *first, const struct ibv_wc *end,
				       const unsigned int traits)
{
	const struct ibv_wc *next = first + 1;

	if (traits & (VERIFIES | TOUCHES))
		return next;
	while (next < end && likely(!(wr_id_queue(first->wr_id ^ next->wr_id) | next->status |
				      (first->byte_len ^ next->byte_len))))
		next++;
	return next;
}

/* Only a receiver that looks at its messages needs to know from a completion where one is. */
INLINE bool replenish(const struct recv_state *receiver, struct meter *meter, uint64_t index,
		      uint64_t count, const unsigned int traits)
{
	if (traits & (VERIFIES | TOUCHES | POST_LIST | CREDITS | UNSOLICITED))
		return repost_receives(receiver, meter, index, count, traits);
	int error = repost_unread(receiver, &receiver->queues[index], count, traits);

	return likely(!error) || meter_fail(meter, FAILED_POST, error);
}

/* Returns how many of the completions belong to measured messages. */
INLINE uint64_t take_receives(struct recv_state *receiver, struct meter *meter,
			      const struct ibv_wc *wcs, int found, const unsigned int traits)
{
	uint64_t messages = 0;

	for (const struct ibv_wc *wc = wcs, *next; wc < wcs + found; wc = next) {
		uint64_t index = wr_id_queue(wc->wr_id);

		if (!succeeded(meter, wc))
			break;
		next = skip_alike(wc, wcs + found, traits);
		if (traits & TOUCHES)
			pattern_touch(
				host_bytes(receiver->queues[index].local + wr_id_offset(wc->wr_id)),
				receiver->size);
		if ((traits & VERIFIES && !verify_received(receiver, meter, wc)) ||
		    !replenish(receiver, meter, index, next - wc, traits))
			break;
		if (traits & MARKS_WARMUP && wc->byte_len < receiver->grh_bytes + receiver->size)
			meter->own.totals.activity += next - wc;
		else
			messages += next - wc;
	}
	return messages;
}

/*
 * Takes batches for as long as they come full, up to a number of them, which then share one reading
 * of the clock. Returns the number of completions, or -1.
 */
INLINE int take_batches(struct recv_state *receiver, struct meter *meter, int batches,
			uint64_t *messages, const unsigned int traits)
{
	struct ibv_wc *wcs = receiver->cq_state.found;
	int taken = 0, found;

	do {
		found = poll_cq(&receiver->cq_state, meter, wcs, receiver->cq_state.batch);
		if (found < 0)
			return taken ? taken : -1;
		*messages += take_receives(receiver, meter, wcs, found, traits);
		taken += found;
	} while (found == receiver->cq_state.batch && --batches && !meter_failed(meter));
	return taken;
}

INLINE void receive(struct recv_state *receiver, struct meter *meter, const unsigned int traits)
{
	int batch = receiver->cq_state.batch;
	uint64_t now_ns = clock_ns(), since_ns = now_ns;
	uint64_t backlog = 0;

	meter_await(meter);
	do {
		uint64_t before_poll_ns = now_ns, messages = 0;
		bool brief = meter->phase == MEASURING && !(traits & (VERIFIES | TOUCHES));
		int batches = brief ? BRIEF_BATCHES : 1;
		int found = take_batches(receiver, meter, batches, &messages, traits);

		if (found < 0)
			return;
		now_ns = clock_ns();
		if (messages)
			meter_count(meter, messages, since_ns, now_ns);
		meter_count_idle(meter, before_poll_ns, now_ns, found);
		if (!found)
			idle(&receiver->cq_state, meter, NEVER, traits);
		/* What is left in the queue may be old, but no older than one queueful. */
		backlog += found;
		if (found < batches * batch ||
		    backlog >= (uint64_t)receiver->depth * receiver->queue_count) {
			since_ns = before_poll_ns;
			backlog = 0;
		}
	} while (!meter_failed(meter) && meter_tick(meter, now_ns));
}

#define SPECIALISE(traits) \
	case (traits):     \
		return receive(receiver, meter, (traits));
#define LONE_OR_LISTED(traits) SPECIALISE(traits) SPECIALISE((traits) | POST_LIST)

void verbs_receive(struct recv_state *receiver, struct meter *meter)
{
	// clang-format off
	switch (receiver->traits & ~UNORDERED) {
	LONE_OR_LISTED(0)
	LONE_OR_LISTED(SRQ)
	LONE_OR_LISTED(MARKS_WARMUP)
	LONE_OR_LISTED(MARKS_WARMUP | SRQ)
	default:
		return receive(receiver, meter, receiver->traits);
	}
	// clang-format on
}
