/* One message at a time over a queue pair. */
#include "post.h"
#include "repost.h"

INLINE bool await_completion(struct cq_state *cq_state, struct meter *meter, struct ibv_wc *wc,
			     uint64_t deadline_ns, unsigned int traits)
{
	do {
		int found = poll_cq(cq_state, meter, wc, 1);

		if (found)
			return found > 0 && succeeded(meter, wc);
		idle(cq_state, meter, deadline_ns, traits);
	} while (meter_in_time(meter, deadline_ns));
	return false;
}

/* Is await_completion for a caller that needs nothing of a completion but its wr_id. */
INLINE bool await_wr_id(struct cq_state *cq_state, struct meter *meter, uint64_t *wr_id,
			uint64_t deadline_ns, unsigned int traits)
{
	struct ibv_cq_ex *cq;
	struct ibv_wc wc;

	if (!cq_state->lockless) {
		if (!await_completion(cq_state, meter, &wc, deadline_ns, traits))
			return false;
		*wr_id = wc.wr_id;
		return true;
	}
	while (!(cq = start_poll(cq_state, meter))) {
		if (meter_failed(meter))
			return false;
		idle(cq_state, meter, deadline_ns, traits);
		if (!meter_in_time(meter, deadline_ns))
			return false;
	}
	bool sound = current_succeeded(meter, cq);

	*wr_id = cq->wr_id;
	ibv_end_poll(cq);
	return sound;
}

INLINE bool post_one(void *path, struct meter *meter)
{
	struct send_state *sender = ((struct latency_state *)path)->sender;
	int error = sender->post.next(sender, sender->queues);

	return likely(!error) || fail_post(sender, meter, error, sender->traits);
}

INLINE bool complete_one(struct send_state *sender, struct meter *meter)
{
	uint64_t wr_id;

	return await_wr_id(&sender->cq_state, meter, &wr_id, NEVER, sender->traits);
}

/* The ping-pong loop has written the message, always to the first slot. */
INLINE bool send_message(void *path, struct meter *meter)
{
	struct send_state *sender = ((struct latency_state *)path)->sender;

	sender->queues->offset = 0;
	return post_one(path, meter) && complete_one(sender, meter);
}

/* The completion of a read or an atomic is its answer. */
INLINE uint8_t *await_fetched(void *path, struct meter *meter, uint64_t deadline_ns)
{
	struct latency_state *latency = path;
	struct send_state *sender = latency->sender;

	(void)deadline_ns;
	if (!complete_one(sender, meter))
		return NULL;
	if (unlikely(sender->traits & VERIFIES) &&
	    !verify_fetched(sender, meter, sender->queues, 1))
		return NULL;
	return latency->pingpong.sent;
}

/* A plain write announces itself only by changing the last byte. */
INLINE uint8_t *await_write(void *path, struct meter *meter, uint64_t deadline_ns)
{
	struct latency_state *latency = path;
	uint8_t *last = host_bytes(latency->received) + latency->pingpong.size - 1;
	uint8_t tag;

	while ((tag = __atomic_load_n(last, __ATOMIC_ACQUIRE)) == latency->last_tag)
		if (!meter_spin(meter) || !meter_in_time(meter, deadline_ns))
			return NULL;
	/* Without tags every message ends alike, so the byte is cleared for the next one. */
	if (likely(latency->pingpong.tagged))
		latency->last_tag = tag;
	else
		__atomic_store_n(last, 0, __ATOMIC_RELEASE);
	return host_bytes(latency->received);
}

INLINE uint8_t *await_receive(void *path, struct meter *meter, uint64_t deadline_ns)
{
	struct recv_state *receiver = ((struct latency_state *)path)->receiver;
	uint64_t wr_id;

	if (!await_wr_id(&receiver->cq_state, meter, &wr_id, deadline_ns, receiver->traits) ||
	    !repost_receives(receiver, meter, 0, 1, receiver->traits))
		return NULL;
	return host_bytes(receiver->queues->local + wr_id_offset(wr_id));
}

/* With a GPU at either end, a ping's number and pattern cannot simply be stored and loaded. */
static bool is_indirect(const struct latency_state *latency)
{
	return latency->receiver &&
	       (latency->sender->staging.gpu || latency->sender->traits & NUMBERED);
}

static bool send_indirectly(void *path, struct meter *meter)
{
	struct latency_state *latency = path;
	struct send_state *sender = latency->sender;
	uint64_t size = latency->pingpong.size;
	uint64_t first = latency->pingpong.verifies ? 0 : size - 1;

	if (sender->traits & NUMBERED)
		sender->queues->wrs->imm_data = htobe32(latency->pingpong.sent[size - 1]);
	else if (!stage_out(&sender->staging, sender->queues->local, first, size - first))
		return fail_copy(meter, &sender->staging);
	return send_message(path, meter);
}

static uint8_t *await_indirectly(void *path, struct meter *meter, uint64_t deadline_ns)
{
	struct latency_state *latency = path;
	struct recv_state *receiver = latency->receiver;
	struct staging *staging = &receiver->staging;
	uint64_t size = latency->pingpong.size;
	struct ibv_wc wc;

	if (!await_completion(&receiver->cq_state, meter, &wc, deadline_ns, receiver->traits))
		return NULL;
	uint64_t address = receiver->queues->local + wr_id_offset(wc.wr_id);
	uint8_t *message = staged_bytes(staging, address);

	if (latency->sender->traits & NUMBERED)
		message[size - 1] = (uint8_t)be32toh(wc.imm_data);
	else if (latency->pingpong.verifies)
		stage_and_invalidate(staging, address, size);
	else
		stage_in(staging, address, size - 1, 1);
	if (staging->error) {
		fail_copy(meter, staging);
		return NULL;
	}
	return repost_receives(receiver, meter, 0, 1, receiver->traits) ? message : NULL;
}

static void prepare(struct latency_state *latency)
{
	struct send_state *sender = latency->sender;
	struct pingpong *pingpong = &latency->pingpong;

	pingpong->sent = staged_bytes(&sender->staging, sender->queues->local);
	if (latency->mark)
		pingpong->sent[0] = pingpong->sent[pingpong->size - 1] = latency->mark;
	/* The ping-pong loop writes and checks the messages that go both ways. */
	if (!fetches(sender->traits))
		sender->traits &= ~VERIFIES;
	prepare_send_queues(sender, sender->size);
	set_wr_id_and_flags(sender, sender->queues, 0, sender->traits);
}

void verbs_ping(struct latency_state *latency, struct meter *meter)
{
	prepare(latency);
	if (is_indirect(latency))
		ping(&latency->pingpong, latency, meter, send_indirectly, await_indirectly);
	else if (latency->receiver)
		ping(&latency->pingpong, latency, meter, send_message, await_receive);
	else if (fetches(latency->sender->traits))
		ping(&(struct pingpong){0}, latency, meter, post_one, await_fetched);
	else
		ping(&latency->pingpong, latency, meter, send_message, await_write);
}

void verbs_echo(struct latency_state *latency, struct meter *meter)
{
	prepare(latency);
	if (is_indirect(latency))
		echo(&latency->pingpong, latency, meter, send_indirectly, await_indirectly);
	else if (latency->receiver)
		echo(&latency->pingpong, latency, meter, send_message, await_receive);
	else
		echo(&latency->pingpong, latency, meter, send_message, await_write);
}
