/* Work requests are built here once, so that the loops change only what must change. */
#include "repost.h"

#include <string.h>

static void set_wr_destination(const struct send_state *sender, const struct send_queue *sq,
			       struct ibv_send_wr *wr, uint64_t offset)
{
	wr->qp_type.xrc.remote_srqn = sq->remote_srqn;
	if (sender->traits & DATAGRAMS) {
		wr->wr.ud.ah = sq->ah;
		wr->wr.ud.remote_qpn = sq->remote_qpn;
		wr->wr.ud.remote_qkey = sq->qkey;
	} else if (wr->opcode > IBV_WR_RDMA_READ) {
		wr->wr.atomic.remote_addr = sq->remote + offset;
		wr->wr.atomic.rkey = sq->rkey;
		/* Zero is swapped for zero, so every comparison succeeds and is written. */
		wr->wr.atomic.compare_add = wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
	} else {
		wr->wr.rdma.remote_addr = sq->remote + offset;
		wr->wr.rdma.rkey = sq->rkey;
	}
}

/* Chains the first length requests, and signals every signal_every-th and the last. */
void chain_send_wrs(const struct send_state *sender, struct send_queue *sq, uint32_t length)
{
	uint64_t offset = 0, messages = 0;

	for (uint32_t i = 0; i < length; i++) {
		struct ibv_send_wr *wr = &sq->wrs[i];
		bool last = i + 1 == length;

		sq->sges[i] = (struct ibv_sge){
			.addr = sq->local + offset, .length = sender->length, .lkey = sq->lkey};
		*wr = (struct ibv_send_wr){
			.next = last ? NULL : wr + 1,
			.sg_list = &sq->sges[i],
			.num_sge = sender->length > 0, /* Some cards read a length of 0 as 2 GiB. */
			.opcode = sender->traits & OPCODE,
			.send_flags = sender->flags};
		if (++messages == sender->signal_every || last) {
			wr->send_flags |= IBV_SEND_SIGNALED;
			wr->wr_id = make_wr_id(sq - sender->queues, messages);
			messages = 0;
		}
		set_wr_destination(sender, sq, wr, offset);
		offset = cycle_next(sender->cycle, offset);
	}
}

/* Makes every send queue ready to send messages of length bytes. */
void prepare_send_queues(struct send_state *sender, uint32_t length)
{
	sender->length = length;
	sender->post = poster_for(sender->traits);
	sender->flags = sender->traits & INLINE_DATA ? IBV_SEND_INLINE : 0;
	sender->probe_countdown = sender->probe_stride = 1;
	for (uint32_t i = 0; i < sender->queue_count; i++)
		chain_send_wrs(sender, &sender->queues[i], sender->list);
}

static uint64_t slots(const struct send_state *sender)
{
	return sender->cycle.span / sender->cycle.stride;
}

/* How many atomics have gone to the same word before the sequence-th. */
static uint64_t earlier_visits(const struct send_state *sender, uint64_t sequence)
{
	return sender->one_remote_slot ? sequence : sequence / slots(sender);
}

/* Gives a slot its next message's pattern, or clears it for what is to be fetched. */
void stamp_slot(struct send_state *sender, struct send_queue *sq, struct ibv_send_wr *wr,
		uint64_t offset)
{
	uint8_t *slot = staged_bytes(&sender->staging, sq->local + offset);
	uint64_t sequence = sq->stamped++;
	uint64_t length = fetches(sender->traits) ? sender->size : sender->length;

	if (fetches(sender->traits))
		memset(slot, 0xff, length);
	else
		pattern_fill(slot, length, sq->label + sequence);
	if (sender->staging.gpu)
		stage_out(&sender->staging, sq->local + offset, 0, length);
	if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
		wr->wr.atomic.compare_add = earlier_visits(sender, sequence);
		wr->wr.atomic.swap = wr->wr.atomic.compare_add + 1;
	}
}

/* Each of the peer's slots holds its own pattern for reads, and counts its visits for atomics. */
static bool check_fetched(struct send_state *sender, struct meter *meter,
			  const struct send_queue *sq)
{
	uint64_t slot = sq->checked % slots(sender);
	uint64_t visits = earlier_visits(sender, sq->checked);
	uint64_t address = sq->local + slot * sender->cycle.stride;
	const uint8_t *bytes = staged_bytes(&sender->staging, address);

	if (sender->staging.gpu && !stage_in(&sender->staging, address, 0, sender->size))
		return fail_copy(meter, &sender->staging);
	if ((sender->traits & OPCODE) == IBV_WR_RDMA_READ)
		return pattern_check(meter, bytes, 0, sender->size, sq->label + slot);
	return pattern_compare(meter, bytes, &visits, sizeof(visits), 0, 0);
}

/* Checks what the send queue's next completed reads or atomics brought back. */
bool verify_fetched(struct send_state *sender, struct meter *meter, struct send_queue *sq,
		    uint64_t messages)
{
	for (; messages; messages--, sq->checked++) {
		if (!check_fetched(sender, meter, sq)) {
			meter->failure.label = sq->label + sq->checked;
			return false;
		}
		meter_verified(meter);
	}
	return true;
}

/* Posts every receive, before the peer is told that it may send. */
bool post_all_receives(struct recv_state *receiver, struct meter *meter)
{
	for (uint32_t index = 0; index < receiver->queue_count; index++) {
		struct recv_queue *rq = &receiver->queues[index];

		for (uint32_t i = 0; i < receiver->list; i++) {
			rq->sges[i] = (struct ibv_sge){
				.length = receiver->grh_bytes + receiver->size, .lkey = rq->lkey};
			rq->wrs[i] = (struct ibv_recv_wr){
				.next = i + 1 < receiver->list ? &rq->wrs[i + 1] : NULL,
				.sg_list = &rq->sges[i],
				.num_sge = 1};
		}
		if (!repost_receives(receiver, meter, index, receiver->depth,
				     receiver->traits | ADVANCES_ADDRESS))
			return false;
	}
	return true;
}

bool fail_completion(struct meter *meter, const struct ibv_wc *wc)
{
	if (!meter_failed(meter))
		meter->failure = (struct failure){.kind = FAILED_COMPLETION,
						  .code = (int)wc->status,
						  .vendor_code = wc->vendor_err};
	return false;
}

bool fail_current_completion(struct meter *meter, struct ibv_cq_ex *cq)
{
	return fail_completion(meter, &(struct ibv_wc){.status = cq->status,
						       .vendor_err = ibv_wc_read_vendor_err(cq)});
}

/*
 * A completion that came before the queue was armed raises no event. So the call that arms does not
 * sleep, and its caller's next poll finds any such completion.
 */
void await_cq_event(struct cq_state *cq_state, struct meter *meter, uint64_t until_ns)
{
	struct ibv_comp_channel *events = cq_state->cq->channel;
	struct pollfd waits[2] = {{.fd = events->fd, .events = POLLIN}};
	struct ibv_cq *woken;
	void *context;

	if (!cq_state->armed) {
		int error = ibv_req_notify_cq(cq_state->cq, 0);

		cq_state->armed = !error || meter_fail(meter, FAILED_POLL, error);
		return;
	}
	meter_sleep(meter, waits, 1, until_ns);
	if (waits[0].revents && !ibv_get_cq_event(events, &woken, &context)) {
		ibv_ack_cq_events(woken, 1);
		cq_state->armed = false;
	}
}
