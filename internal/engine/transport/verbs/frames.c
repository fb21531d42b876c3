/* Loops over one raw packet queue pair: pings on several flows, bursts, forwarding and sniffing. */
#include "frames.h"

#include <net/ethernet.h>
#include <string.h>

static const uint64_t REPLY_TIMEOUT_NS = REPLY_TIMEOUT_SECONDS * 1000000000ULL;

INLINE struct ibv_sge frame_slot(const struct frame_slots *slots, uint64_t number, uint32_t length)
{
	return (struct ibv_sge){slots->start + number % slots->count * slots->stride, length,
				slots->lkey};
}

INLINE bool offer_receives(struct frame_queue *queue, struct meter *meter, uint64_t count)
{
	for (; count; count--) {
		struct ibv_sge sge = frame_slot(&queue->incoming, queue->offered++, queue->size);
		struct ibv_recv_wr *bad_wr, wr = {.sg_list = &sge, .num_sge = 1};
		int error = ibv_post_recv(queue->qp, &wr, &bad_wr);

		if (unlikely(error))
			return meter_fail(meter, FAILED_POST, error);
	}
	return true;
}

bool frames_offer_all(struct frame_queue *queue, struct meter *meter)
{
	return offer_receives(queue, meter, queue->receive_depth);
}

INLINE bool has_room(const struct frame_queue *queue)
{
	return queue->posted - queue->completed < queue->send_depth;
}

/* last means that no other frame may follow soon. A wr_id is the frames that it vouches for. */
INLINE bool post_frame(struct frame_queue *queue, struct meter *meter, struct ibv_sge sge,
		       bool last)
{
	struct ibv_send_wr *bad_wr, wr = {.wr_id = ++queue->unsignalled,
					  .sg_list = &sge,
					  .num_sge = 1,
					  .opcode = IBV_WR_SEND,
					  .send_flags = queue->send_flags};

	if (last || queue->unsignalled == queue->signal_every) {
		wr.send_flags |= IBV_SEND_SIGNALED;
		queue->unsignalled = 0;
	}
	queue->posted++;
	int error = ibv_post_send(queue->qp, &wr, &bad_wr);

	return likely(!error) || meter_fail(meter, FAILED_POST, error);
}

/* Each slot is addressed to its flow. */
INLINE struct ibv_sge next_outgoing(const struct frame_queue *queue)
{
	return frame_slot(&queue->outgoing, queue->posted, queue->size);
}

/* Returns the completions that it put in found. After a failure those are none. */
INLINE uint64_t poll_frames(struct frame_queue *queue, struct meter *meter, struct ibv_cq *cq,
			    int room)
{
	int found = ibv_poll_cq(cq, room, queue->found);

	if (unlikely(found < 0))
		return meter_fail(meter, FAILED_POLL, found);
	for (int i = 0; i < found; i++)
		if (unlikely(queue->found[i].status != IBV_WC_SUCCESS))
			return fail_completion(meter, &queue->found[i]);
	return found;
}

/* Returns the frames that have left. */
INLINE uint64_t take_departures(struct frame_queue *queue, struct meter *meter)
{
	uint64_t found = poll_frames(queue, meter, queue->qp->send_cq, FRAME_BATCH), frames = 0;

	for (uint64_t i = 0; i < found; i++)
		frames += queue->found[i].wr_id;
	queue->completed += frames;
	return frames;
}

INLINE uint64_t take_arrivals(struct frame_queue *queue, struct meter *meter, int room)
{
	uint64_t found = poll_frames(queue, meter, queue->qp->recv_cq, room);

	queue->received += found;
	return found;
}

INLINE bool keep_going(struct meter *meter, uint64_t now_ns, uint64_t found)
{
	if (!found)
		meter_spin(meter);
	return !meter_failed(meter) && meter_tick(meter, now_ns);
}

/* The ping-pong loop puts its tag in the first slot. */
INLINE bool send_on_next_flow(void *path, struct meter *meter)
{
	struct frame_queue *queue = path;
	struct ibv_sge sge = next_outgoing(queue);

	host_bytes(sge.addr)[queue->size - 1] = queue->pingpong.sent[queue->size - 1];
	if (!post_frame(queue, meter, sge, true))
		return false;
	while (!take_departures(queue, meter))
		if (!meter_spin(meter) || meter_failed(meter))
			return false;
	return true;
}

INLINE uint8_t *await_frame(void *path, struct meter *meter, uint64_t deadline_ns)
{
	struct frame_queue *queue = path;

	while (!take_arrivals(queue, meter, 1))
		if (!meter_spin(meter) || !meter_in_time(meter, deadline_ns))
			return NULL;
	if (!offer_receives(queue, meter, 1))
		return NULL;
	return host_bytes(frame_slot(&queue->incoming, queue->received - 1, 0).addr);
}

void frames_ping(struct frame_queue *queue, struct meter *meter)
{
	queue->pingpong.sent = host_bytes(queue->outgoing.start);
	ping(&queue->pingpong, queue, meter, send_on_next_flow, await_frame);
}

void frames_echo(struct frame_queue *queue, struct meter *meter)
{
	queue->pingpong.sent = host_bytes(queue->outgoing.start);
	echo(&queue->pingpong, queue, meter, send_on_next_flow, await_frame);
}

INLINE uint64_t replies_asked(const struct frame_queue *queue)
{
	return queue->posted / queue->reply_every;
}

INLINE uint64_t *note_of(const struct frame_queue *queue, uint64_t receive)
{
	return &queue->notes[receive % queue->receive_depth];
}

/* Asks for no reply that would find no receive. */
INLINE void post_burst(struct frame_queue *queue, struct meter *meter, uint64_t now_ns)
{
	uint64_t end = least(meter->limit, queue->offered * queue->reply_every);

	if (meter_paced(meter))
		end = least(end, meter_turns_due(meter, now_ns));
	while (queue->posted < end && has_room(queue)) {
		if ((queue->posted + 1) % queue->reply_every == 0)
			*note_of(queue, replies_asked(queue)) = clock_ns();
		if (!post_frame(queue, meter, next_outgoing(queue), queue->posted + 1 == end))
			return;
	}
}

/* A reply does not say which frame drew it, so only their order pairs them. */
INLINE uint64_t time_replies(struct frame_queue *queue, struct meter *meter)
{
	uint64_t found = take_arrivals(queue, meter, FRAME_BATCH);

	if (!found)
		return 0;
	uint64_t now_ns = clock_ns();

	if (unlikely(queue->received > replies_asked(queue)))
		return fail_counting(meter, FAILED_STRAY_REPLY, 0, queue->received,
				     replies_asked(queue));
	for (uint64_t reply = queue->received - found; reply < queue->received; reply++) {
		meter_record(meter, now_ns - *note_of(queue, reply));
		meter_keep_raw(meter, now_ns - *note_of(queue, reply));
	}
	offer_receives(queue, meter, found);
	return found;
}

/* polled_ns was read before a poll that found no reply. */
INLINE void expect_reply(const struct frame_queue *queue, struct meter *meter, uint64_t polled_ns)
{
	if (queue->received < replies_asked(queue) &&
	    unlikely(polled_ns > *note_of(queue, queue->received) + REPLY_TIMEOUT_NS))
		fail_counting(meter, FAILED_MISSING_REPLY, 0, queue->received,
			      replies_asked(queue));
}

void frames_burst(struct frame_queue *queue, struct meter *meter)
{
	meter_start(meter);
	for (uint64_t now_ns = clock_ns();
	     queue->completed < meter->limit || queue->received < replies_asked(queue);) {
		uint64_t before_ns = now_ns, replies = 0, found;

		post_burst(queue, meter, now_ns);
		/* A reply that waited here for the next burst would be charged with it. */
		do
			replies += found = time_replies(queue, meter);
		while (found == FRAME_BATCH);
		if (!replies)
			expect_reply(queue, meter, before_ns);
		uint64_t frames = take_departures(queue, meter);

		now_ns = clock_ns();
		if (frames)
			meter_count(meter, frames, before_ns, now_ns);
		if (!keep_going(meter, now_ns, replies + frames))
			return;
	}
}

/* A reply that finds the send queue full waits for room, since its sender counts on each. */
void frames_reply(struct frame_queue *queue, struct meter *meter)
{
	meter_await(meter);
	for (uint64_t now_ns = clock_ns();
	     queue->received < meter->limit ||
	     queue->completed < queue->received / queue->reply_every;) {
		uint64_t before_ns = now_ns;
		uint64_t frames = take_arrivals(queue, meter, FRAME_BATCH);
		uint64_t due = queue->received / queue->reply_every;

		while (queue->posted < due && has_room(queue))
			if (!post_frame(queue, meter, next_outgoing(queue),
					queue->posted + 1 == due))
				return;
		offer_receives(queue, meter, frames);
		take_departures(queue, meter);
		now_ns = clock_ns();
		if (frames)
			meter_count(meter, frames, before_ns, now_ns);
		if (!keep_going(meter, now_ns, frames))
			return;
	}
}

INLINE uint64_t note_lengths(struct frame_queue *queue, struct meter *meter)
{
	uint64_t first = queue->received, found = take_arrivals(queue, meter, FRAME_BATCH);

	for (uint64_t i = 0; i < found; i++)
		*note_of(queue, first + i) = queue->found[i].byte_len;
	return found;
}

/*
 * Counts the oldest frames, and frees their slots. Anyone may have sent them, so those that have
 * the test's size are counted as verified too.
 */
INLINE void count_frames(struct frame_queue *queue, struct meter *meter, uint64_t frames,
			 uint64_t since_ns, uint64_t now_ns)
{
	struct totals *own = &meter->own.totals;
	uint64_t counted = own->count;

	meter_count(meter, frames, since_ns, now_ns);
	for (uint64_t i = 0; i < own->count - counted; i++)
		own->verified += *note_of(queue, queue->offered + i) == queue->size;
	offer_receives(queue, meter, frames);
}

INLINE void swap_macs(uint8_t *frame)
{
	uint8_t destination[ETH_ALEN];

	memcpy(destination, frame, ETH_ALEN);
	memcpy(frame, frame + ETH_ALEN, ETH_ALEN);
	memcpy(frame + ETH_ALEN, destination, ETH_ALEN);
}

/* A frame leaves from the slot in which it arrived. */
INLINE void return_frames(struct frame_queue *queue, struct meter *meter)
{
	while (queue->posted < queue->received && has_room(queue)) {
		struct ibv_sge sge =
			frame_slot(&queue->incoming, queue->posted, *note_of(queue, queue->posted));

		swap_macs(host_bytes(sge.addr));
		if (!post_frame(queue, meter, sge, queue->posted + 1 == queue->received))
			return;
	}
}

INLINE void take_frames(struct frame_queue *queue, struct meter *meter, const bool forwards)
{
	meter_await(meter);
	for (uint64_t now_ns = clock_ns();;) {
		uint64_t before_ns = now_ns;
		uint64_t arrived = note_lengths(queue, meter), done = arrived;

		if (forwards) {
			return_frames(queue, meter);
			done = take_departures(queue, meter);
		}
		now_ns = clock_ns();
		if (done)
			count_frames(queue, meter, done, before_ns, now_ns);
		meter_count_idle(meter, before_ns, now_ns, arrived + done);
		if (!keep_going(meter, now_ns, arrived + done))
			return;
	}
}

void frames_forward(struct frame_queue *queue, struct meter *meter)
{
	take_frames(queue, meter, true);
}

void frames_sniff(struct frame_queue *queue, struct meter *meter)
{
	take_frames(queue, meter, false);
}
