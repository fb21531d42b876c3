/* The bandwidth sender: keeps every send queue full and counts what completes. */
#include "queues.h"

/* What a copy of the loop is compiled for. */
enum trait {
	LISTS = 1
};

/* Timed requests come this far apart, give or take a factor of four. */
static const uint64_t PROBE_GAP_NS = 50000;
static const uint64_t DRAIN_NS = 10000000;

/* Times the request that is about to be posted, and returns the bits for its ticket. */
static uint64_t probe(struct outbox *outbox)
{
	uint64_t now_ns = clock_ns(), gap_ns = now_ns - outbox->probed_ns;
	uint64_t slot = outbox->probe_count % PROBES;
	bool taken = outbox->probes[slot];

	/* An odd stride does not fall into step with a queue whose depth is a power of two. */
	if (taken || gap_ns < PROBE_GAP_NS)
		outbox->probe_stride = outbox->probe_stride * 2 + 1;
	else if (gap_ns > 4 * PROBE_GAP_NS)
		outbox->probe_stride = outbox->probe_stride / 2 | 1;
	outbox->probe_countdown = outbox->probe_stride;
	outbox->probed_ns = now_ns;
	if (taken)
		return 0;
	outbox->probe_count++;
	outbox->probes[slot] = now_ns;
	return (slot + 1) << 32;
}

INLINE uint64_t sometimes_probe(struct outbox *outbox)
{
	return unlikely(!--outbox->probe_countdown) ? probe(outbox) : 0;
}

static void finish_probe(struct outbox *outbox, struct meter *meter, uint64_t slot)
{
	meter_record(meter, clock_ns() - outbox->probes[slot]);
	outbox->probes[slot] = 0;
}

INLINE int post_singly(struct outbox *outbox, struct channel *channel, uint64_t room)
{
	struct ibv_send_wr *request = channel->requests, *refused;
	uint64_t index = channel - outbox->channels;

	while (room--) {
		channel->pieces->addr = channel->local + channel->offset;
		/* Atomics keep their remote address in the same place, and sends ignore it. */
		request->wr.rdma.remote_addr = channel->remote + channel->offset;
		channel->offset = cycle_next(outbox->cycle, channel->offset);
		request->send_flags = outbox->flags;
		channel->posted++;
		if (++channel->unsignalled == outbox->signal_every ||
		    channel->posted == channel->limit) {
			request->send_flags |= IBV_SEND_SIGNALED;
			request->wr_id =
				ticket(index, channel->unsignalled) | sometimes_probe(outbox);
			channel->unsignalled = 0;
		}
		int error = ibv_post_send(channel->qp, request, &refused);

		if (unlikely(error))
			return error;
	}
	return 0;
}

INLINE int post_lists(struct outbox *outbox, struct channel *channel, uint64_t room)
{
	for (;;) {
		uint64_t length = least(outbox->list, channel->limit - channel->posted);
		struct ibv_send_wr *refused;

		if (!length || length > room)
			return 0;
		if (unlikely(length < outbox->list))
			outbox_shape_list(outbox, channel, length);
		struct ibv_send_wr *last = &channel->requests[length - 1];

		last->wr_id = (uint32_t)last->wr_id | sometimes_probe(outbox);
		int error = ibv_post_send(channel->qp, channel->requests, &refused);

		if (unlikely(error))
			return error;
		channel->posted += length;
		room -= length;
	}
}

/* Returns false when no channel has anything left to post or to complete, or on a failure. */
INLINE bool fill(struct outbox *outbox, struct meter *meter, const unsigned int traits)
{
	bool busy = false;

	for (uint32_t i = 0; i < outbox->channel_count; i++) {
		struct channel *channel = &outbox->channels[i];
		uint64_t room =
			least(channel->completed + outbox->depth, channel->limit) - channel->posted;

		busy |= channel->completed != channel->limit;
		if (!room)
			continue;
		int error = traits & LISTS ? post_lists(outbox, channel, room)
					   : post_singly(outbox, channel, room);

		if (unlikely(error))
			return meter_fail(meter, FAILED_POST, error);
	}
	return busy;
}

/* Empties the completion queue, so that nothing complete is counted later than it could be. */
INLINE bool reap(struct outbox *outbox, struct meter *meter, uint64_t *messages)
{
	struct ibv_wc completions[POLL_BATCH];
	int found;

	do {
		found = poll_completions(outbox->cq, meter, completions, POLL_BATCH);
		for (int i = 0; i < found; i++) {
			uint64_t id = completions[i].wr_id;

			if (!succeeded(meter, &completions[i]))
				return false;
			outbox->channels[ticket_channel(id)].completed += ticket_credit(id);
			*messages += ticket_credit(id);
			if (unlikely(ticket_probe(id)))
				finish_probe(outbox, meter, ticket_probe(id) - 1);
		}
	} while (found == POLL_BATCH);
	return found >= 0;
}

/*
 * Ends each channel at its next signalled request. Returns false once the wait for those is over:
 * a rehearsal waits for them all, and anything else only briefly.
 */
static bool wind_down(struct outbox *outbox, struct meter *meter, uint64_t now_ns,
		      uint64_t *deadline_ns)
{
	for (uint32_t i = 0; i < outbox->channel_count; i++) {
		struct channel *channel = &outbox->channels[i];

		channel->limit =
			least(channel->limit, channel->posted + (channel->unsignalled > 0));
	}
	if (meter->phase != REHEARSING || meter_stopped(meter))
		*deadline_ns = least(*deadline_ns, now_ns + DRAIN_NS);
	return now_ns < *deadline_ns;
}

/* The clock is read after the queues are filled again, while the device has work. */
INLINE void stream(struct outbox *outbox, struct meter *meter, const unsigned int traits)
{
	uint64_t now_ns = clock_ns(), since_ns = now_ns, deadline_ns = NEVER;
	bool busy = true;

	while (busy) {
		uint64_t messages = 0, before_poll_ns = now_ns;

		busy = reap(outbox, meter, &messages) && fill(outbox, meter, traits);
		now_ns = clock_ns();
		if (messages)
			meter_count(meter, messages, since_ns, now_ns);
		else
			meter_spin(meter);
		since_ns = before_poll_ns;
		if (unlikely(!meter_tick(meter, now_ns)))
			busy &= wind_down(outbox, meter, now_ns, &deadline_ns);
	}
}

static void begin_stage(struct outbox *outbox, const struct meter *meter)
{
	outbox_prepare(outbox);
	for (uint32_t i = 0; i < outbox->channel_count; i++) {
		struct channel *channel = &outbox->channels[i];

		channel->posted = channel->completed = 0;
		channel->limit = meter->phase == REHEARSING ? NEVER : meter->limit;
	}
}

void verbs_stream(struct outbox *outbox, struct meter *meter)
{
	meter_start(meter);
	do {
		begin_stage(outbox, meter);
		if (outbox->list > 1)
			stream(outbox, meter, LISTS);
		else
			stream(outbox, meter, 0);
	} while (meter_rehearsed(meter));
}
