/* What the verbs loops know of their queues. Go fills these in; the loops own them while they run.
 */
#ifndef BANDSCOPE_QUEUES_H
#define BANDSCOPE_QUEUES_H

#include <infiniband/verbs.h>

#include "meter.h"

enum {
	POLL_BATCH = 64,
	PROBES = 256
};

/* Messages step through a buffer by stride, and start again at span. */
struct cycle {
	uint64_t stride, span;
};

/* The send queue of one queue pair. */
struct channel {
	struct ibv_qp *qp;
	struct ibv_send_wr *requests; /* one post list */
	struct ibv_sge *pieces;
	uint64_t posted, completed, limit, unsignalled;
	uint64_t local, remote, offset;
	uint32_t lkey, rkey;
};

/* Send queues that share a completion queue. */
struct outbox {
	struct ibv_cq *cq;
	struct channel *channels;
	uint32_t channel_count;
	enum ibv_wr_opcode opcode;
	uint32_t size, flags, depth, signal_every, list;
	struct cycle cycle;

	uint64_t probe_countdown, probe_stride, probed_ns, probe_count;
	uint64_t probes[PROBES]; /* when each timed request was posted; 0 when the slot is free */
};

/* The receive queue of one queue pair. */
struct pool {
	struct ibv_qp *qp;
	struct ibv_recv_wr *requests; /* one post list */
	struct ibv_sge *pieces;
	uint64_t local, offset;
	uint32_t lkey, pending;
};

/* Receive queues that share a completion queue. */
struct inbox {
	struct ibv_cq *cq;
	struct pool *pools;
	uint32_t pool_count;
	uint32_t size, depth, list;
	struct cycle cycle;
};

/* The one queue pair of a latency test. */
struct exchange {
	struct outbox *outbox;
	struct inbox *inbox; /* NULL when messages need no receive */
	uint8_t *last_sent, *last_received;
};

void outbox_prepare(struct outbox *outbox);
void outbox_shape_list(const struct outbox *outbox, struct channel *channel, uint32_t length);
bool inbox_fill(struct inbox *inbox, struct meter *meter);
bool fail_completion(struct meter *meter, const struct ibv_wc *completion);

void verbs_stream(struct outbox *outbox, struct meter *meter);
void verbs_receive(struct inbox *inbox, struct meter *meter);
void verbs_ping(struct exchange *exchange, struct meter *meter);
void verbs_echo(struct exchange *exchange, struct meter *meter);

INLINE uint64_t cycle_next(struct cycle cycle, uint64_t offset)
{
	offset += cycle.stride;
	return offset == cycle.span ? 0 : offset;
}

/*
 * A signalled request's id holds its channel, the messages that its completion vouches for, and
 * its probe slot plus one. Credits add up in any order, so nothing here relies on ordering.
 */
INLINE uint64_t ticket(uint64_t channel, uint64_t credit)
{
	return channel | credit << 16;
}

INLINE uint64_t ticket_channel(uint64_t id)
{
	return id & 0xffff;
}

INLINE uint64_t ticket_credit(uint64_t id)
{
	return id >> 16 & 0xffff;
}

INLINE uint64_t ticket_probe(uint64_t id)
{
	return id >> 32;
}

/* Returns the number of completions, or -1 after recording the failure. */
INLINE int poll_completions(struct ibv_cq *cq, struct meter *meter, struct ibv_wc *into, int most)
{
	int found = ibv_poll_cq(cq, most, into);

	if (unlikely(found < 0)) {
		meter_fail(meter, FAILED_POLL, found);
		return -1;
	}
	return found;
}

INLINE bool succeeded(struct meter *meter, const struct ibv_wc *completion)
{
	return likely(completion->status == IBV_WC_SUCCESS) || fail_completion(meter, completion);
}

/* Returns one receive to its queue, as soon as there is a whole list of them. */
INLINE bool repost(const struct inbox *inbox, struct meter *meter, struct pool *pool)
{
	struct ibv_recv_wr *refused;

	pool->pieces[pool->pending].addr = pool->local + pool->offset;
	pool->offset = cycle_next(inbox->cycle, pool->offset);
	if (++pool->pending < inbox->list)
		return true;
	pool->pending = 0;
	int error = ibv_post_recv(pool->qp, pool->requests, &refused);

	return likely(!error) || meter_fail(meter, FAILED_POST, error);
}

#endif
