/* Returns receives to their queues. */
#ifndef BANDSCOPE_REPOST_H
#define BANDSCOPE_REPOST_H

#include "queues.h"

/* Points the receive at a place in its list to the queue's next slot. */
INLINE void take_next_slot(const struct recv_state *receiver, struct recv_queue *rq, uint64_t index,
			   uint32_t place)
{
	uint64_t offset = rq->offset;

	rq->sges[place].addr = rq->local + offset - receiver->grh_bytes;
	rq->wrs[place].wr_id = make_wr_id(index, offset);
	rq->offset = cycle_next(receiver->cycle, offset);
}

INLINE int post_receive_list(const struct recv_state *receiver, const struct recv_queue *rq,
			     const unsigned int traits)
{
	struct ibv_recv_wr *bad_wr;
	int error = traits & SRQ ? ibv_post_srq_recv(rq->srq, rq->wrs, &bad_wr)
				 : ibv_post_recv(rq->qp, rq->wrs, &bad_wr);

	if (traits & CREDITS)
		__atomic_store_n(rq->granted, htole64(le64toh(*rq->granted) + receiver->list),
				 __ATOMIC_RELEASE);
	return error;
}

INLINE int repost_singly(const struct recv_state *receiver, uint64_t index, uint64_t count,
			 const unsigned int traits)
{
	struct recv_queue *rq = &receiver->queues[index];
	int error;

	do {
		take_next_slot(receiver, rq, index, 0);
		error = post_receive_list(receiver, rq, traits);
	} while (likely(!error) && --count);
	return error;
}

/* Is repost_singly without the slot in each wr_id, which leaves all that varies in registers. */
INLINE int repost_unread(const struct recv_state *receiver, struct recv_queue *rq, uint64_t count,
			 const unsigned int traits)
{
	const struct recv_queue queue = *rq;
	uint64_t stride = receiver->cycle.stride, left = count * stride;
	int error;

	do {
		uint64_t from = rq->offset, to = least(from + left, receiver->cycle.span);
		uint64_t address = queue.local - receiver->grh_bytes + from;
		uint64_t end = address + (to - from);

		rq->offset = to == receiver->cycle.span ? 0 : to;
		left -= to - from;
		do {
			queue.sges->addr = address;
			error = post_receive_list(receiver, &queue, traits);
		} while (likely(!error) && (address += stride) != end);
	} while (left && likely(!error));
	return error;
}

/* What does not fill a list waits for the next call. */
INLINE int repost_lists(const struct recv_state *receiver, uint64_t index, uint64_t count,
			const unsigned int traits)
{
	struct recv_queue *rq = &receiver->queues[index];
	int error = 0;

	while (count && likely(!error)) {
		uint32_t end = least(rq->pending + count, receiver->list);

		for (uint32_t place = rq->pending; traits & ADVANCES_ADDRESS && place < end;
		     place++)
			take_next_slot(receiver, rq, index, place);
		count -= end - rq->pending;
		rq->pending = end == receiver->list ? 0 : end;
		if (!rq->pending)
			error = post_receive_list(receiver, rq, traits);
	}
	return error;
}

/* Returns one or more receives to the index-th queue. */
INLINE bool repost_receives(const struct recv_state *receiver, struct meter *meter, uint64_t index,
			    uint64_t count, const unsigned int traits)
{
	if (traits & UNSOLICITED)
		return true;
	int error = traits & POST_LIST ? repost_lists(receiver, index, count, traits)
				       : repost_singly(receiver, index, count, traits);

	return likely(!error) || meter_fail(meter, FAILED_POST, error);
}

#endif
