/* What the verbs loops know of their queues. Go fills these in, and the loops then own them. */
#ifndef BANDSCOPE_QUEUES_H
#define BANDSCOPE_QUEUES_H

#include <endian.h>
#include <infiniband/mlx5dv.h>

#include "../../memory/gpu/gpu.h"
#include "../../meter/pingpong.h"

enum {
	PROBES = 256
};

enum {
	FAILED_COMPLETION = FIRST_TRANSPORT_FAILURE,
	FAILED_POST,
	FAILED_POLL,
	FAILED_COPY
};

/* What a copy of a loop is compiled for. The lowest bits hold an enum ibv_wr_opcode. */
enum trait {
	OPCODE = 7,
	WR_API = 1 << 3, /* posts with ibv_wr_* */
	INLINE_DATA = 1 << 4,
	DATAGRAMS = 1 << 5,
	POST_LIST = 1 << 6,
	MARKS_WARMUP = 1 << 7, /* a warm-up message is a byte short, for the receiver to tell */
	SRQ = 1 << 8,	       /* receives come from an SRQ */
	/* Each request names the remote SRQ, or the DC target. */
	XRC = 1 << 9,
	DC = 1 << 10,
	/* The rest are rare or slow by nature, and share one copy that tests for them. */
	ADVANCES_ADDRESS = 1 << 11, /* the addresses of a list move on with each post */
	PACED = 1 << 12,
	CQ_EVENTS = 1 << 13,
	CREDITS = 1 << 14, /* no send may leave before its receive is posted */
	VERIFIES = 1 << 15,
	UNORDERED = 1 << 16, /* a message's place in its queue does not tell its number */
	TOUCHES = 1 << 17,
	NUMBERED = 1 << 18,    /* a ping's immediate data is its number */
	DC_STREAMS = 1 << 19,  /* requests take a DC initiator's streams in turn */
	UNSOLICITED = 1 << 20, /* a message uses up no receive */
};

/* Messages step through a buffer by stride, and start again at span. */
struct cycle {
	uint64_t stride, span;
};

struct cq_state {
	struct ibv_cq *cq;
	struct ibv_wc *found; /* room for a batch */
	int batch;
	bool armed;
	bool lockless; /* cq is an ibv_cq_ex too, whose own calls take no lock */
};

/* A read of one byte from the GPU, on a queue pair that is connected to itself. */
struct flush {
	struct ibv_qp *qp; /* NULL where a completion never overtakes its payload */
	struct ibv_sge into;
	uint64_t from;
	uint32_t rkey;
};

enum {
	FLUSH_FAILED = GPU_NO_SUCH_CALL - 1
};

/* Room in host memory for one message. It is all zero where the loops need no copies. */
struct staging {
	const struct gpu *gpu;
	uint8_t *bytes;
	struct flush flush;
	int error; /* the first failure: the library's code, or FLUSH_FAILED */
};

/* The sender's copy of the number of receives that the peer has posted, and its source. */
struct credit {
	uint64_t *granted;
	uint64_t remote, seen;
	uint32_t lkey, rkey;
	bool asking;
};

/* The send queue of one queue pair. */
struct send_queue {
	struct ibv_qp *qp;
	struct ibv_send_wr *wrs; /* one post list */
	struct ibv_sge *sges;
	uint64_t posted, completed, limit, unsignalled;
	uint64_t local, remote, offset;
	uint32_t lkey, rkey;

	struct ibv_ah *ah;
	struct mlx5dv_qp_ex *dc_qp;
	uint32_t remote_qpn, qkey, remote_srqn;
	uint16_t stream, stream_mask;
	/* These count from the run's start, where posted starts again after the warm-up. */
	uint64_t label, stamped, checked, earlier;
	struct credit credit;
};

struct send_state;

/* The functions of post.h by these names, compiled for one kind of request. */
struct poster {
	int (*next)(struct send_state *sender, struct send_queue *sq);
	int (*each)(struct send_state *sender, struct send_queue *sq, uint64_t count);
	int (*list)(struct send_state *sender, struct send_queue *sq, uint64_t length);
};

/* Send queues that share a completion queue. */
struct send_state {
	struct cq_state cq_state;
	struct send_queue *queues;
	uint32_t queue_count;
	uint32_t traits, flags, size, length, depth, signal_every, list, peer_depth;
	struct cycle cycle;
	bool one_remote_slot; /* verified atomics all go to the peer's first slot */
	struct poster post;

	uint64_t probe_countdown, probe_stride, probed_ns, probe_count;
	uint64_t probes[PROBES]; /* when each timed request was posted; 0 when the slot is free */
	struct staging staging;
};

/* The receive queue of one queue pair, or an SRQ. */
struct recv_queue {
	struct ibv_qp *qp;
	struct ibv_srq *srq;
	struct ibv_recv_wr *wrs; /* one post list */
	struct ibv_sge *sges;
	uint64_t local, offset, label;
	uint64_t *granted;
	uint32_t lkey, pending;
};

/* Receive queues that share a completion queue. */
struct recv_state {
	struct cq_state cq_state;
	struct recv_queue *queues;
	uint32_t queue_count;
	uint32_t traits, size, depth, list;
	uint32_t grh_bytes; /* bytes that the device puts before a datagram */
	struct cycle cycle;
	struct staging staging;
};

/* The one queue pair of a latency test. */
struct latency_state {
	struct pingpong pingpong;
	struct send_state *sender;
	struct recv_state *receiver; /* NULL when messages need no receive */
	uint64_t received;	     /* where the peer's plain writes land */
	uint8_t last_tag;
	uint8_t mark; /* if not 0, the first and last byte of every message, in place of a tag */
};

void prepare_send_queues(struct send_state *sender, uint32_t length);
struct poster poster_for(unsigned int traits);
void chain_send_wrs(const struct send_state *sender, struct send_queue *sq, uint32_t length);
void stamp_slot(struct send_state *sender, struct send_queue *sq, struct ibv_send_wr *wr,
		uint64_t offset);
bool verify_fetched(struct send_state *sender, struct meter *meter, struct send_queue *sq,
		    uint64_t messages);
bool post_all_receives(struct recv_state *receiver, struct meter *meter);
bool fail_completion(struct meter *meter, const struct ibv_wc *wc);
bool fail_current_completion(struct meter *meter, struct ibv_cq_ex *cq);
void await_cq_event(struct cq_state *cq_state, struct meter *meter, uint64_t until_ns);

bool stage_out(struct staging *staging, uint64_t address, uint64_t offset, uint64_t length);
bool stage_in(struct staging *staging, uint64_t address, uint64_t offset, uint64_t length);
bool stage_and_invalidate(struct staging *staging, uint64_t address, uint64_t length);

void verbs_stream(struct send_state *sender, struct meter *meter);
void verbs_receive(struct recv_state *receiver, struct meter *meter);
void verbs_ping(struct latency_state *latency, struct meter *meter);
void verbs_echo(struct latency_state *latency, struct meter *meter);

/* Payload may be on a GPU, so each load and store here is either staged or refused in spec. */
INLINE uint8_t *host_bytes(uint64_t address)
{
	return (uint8_t *)(uintptr_t)address;
}

/* Where the CPU finds the message at address, once it has been staged if that is needed. */
INLINE uint8_t *staged_bytes(const struct staging *staging, uint64_t address)
{
	return staging->gpu ? staging->bytes : host_bytes(address);
}

INLINE bool fail_copy(struct meter *meter, const struct staging *staging)
{
	return meter_fail(meter, FAILED_COPY, staging->error);
}

INLINE uint64_t cycle_next(struct cycle cycle, uint64_t offset)
{
	offset += cycle.stride;
	return offset == cycle.span ? 0 : offset;
}

/*
 * A signalled request's wr_id holds its send queue, the messages that its completion vouches for,
 * and its probe slot plus one. Messages add up in any order, so nothing here relies on ordering. A
 * receive's wr_id holds its receive queue and the offset of its buffer.
 */
INLINE uint64_t make_wr_id(uint64_t queue, uint64_t value)
{
	return queue | value << 16;
}

INLINE uint64_t wr_id_queue(uint64_t wr_id)
{
	return wr_id & 0xffff;
}

INLINE uint64_t wr_id_messages(uint64_t wr_id)
{
	return wr_id >> 16 & 0xffff;
}

INLINE uint64_t wr_id_probe(uint64_t wr_id)
{
	return wr_id >> 32;
}

INLINE uint64_t wr_id_offset(uint64_t wr_id)
{
	return wr_id >> 16;
}

INLINE bool fetches(unsigned int traits)
{
	return (traits & OPCODE) >= IBV_WR_RDMA_READ;
}

/* Returns the number of completions, or -1 after recording the failure. */
INLINE int poll_cq(const struct cq_state *cq_state, struct meter *meter, struct ibv_wc *into,
		   int room)
{
	int found = ibv_poll_cq(cq_state->cq, room, into);

	if (unlikely(found < 0)) {
		meter_fail(meter, FAILED_POLL, found);
		return -1;
	}
	return found;
}

/* Returns the queue at its first completion, or NULL if it has none or the meter has failed. */
INLINE struct ibv_cq_ex *start_poll(const struct cq_state *cq_state, struct meter *meter)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)cq_state->cq;
	int error = ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0});

	if (unlikely(error && error != ENOENT))
		meter_fail(meter, FAILED_POLL, error);
	return error ? NULL : cq;
}

/* Follows a poll that found nothing. The caller polls again, whatever the outcome. */
INLINE void idle(struct cq_state *cq_state, struct meter *meter, uint64_t until_ns,
		 const unsigned int traits)
{
	if (traits & CQ_EVENTS)
		await_cq_event(cq_state, meter, until_ns);
	else
		meter_spin(meter);
}

INLINE bool succeeded(struct meter *meter, const struct ibv_wc *wc)
{
	return likely(wc->status == IBV_WC_SUCCESS) || fail_completion(meter, wc);
}

INLINE bool current_succeeded(struct meter *meter, struct ibv_cq_ex *cq)
{
	return likely(cq->status == IBV_WC_SUCCESS) || fail_current_completion(meter, cq);
}

#endif
