/* Hands requests to the device, through either posting interface. */
#ifndef BANDSCOPE_POST_H
#define BANDSCOPE_POST_H

#include "queues.h"

INLINE uint64_t remote_slot(const struct send_state *sender, const struct send_queue *sq,
			    uint64_t offset, const unsigned int traits)
{
	return sq->remote + (traits & VERIFIES && sender->one_remote_slot ? 0 : offset);
}

INLINE void set_addresses(struct ibv_send_wr *wr, struct ibv_sge *sge, uint64_t local,
			  uint64_t remote, const unsigned int traits)
{
	sge->addr = local;
	/* An atomic has its remote address in the same place, and an RC or UC send ignores it. */
	if (!(traits & DATAGRAMS))
		wr->wr.rdma.remote_addr = remote;
}

/* Points a request at a slot. */
INLINE void point_at_slot(struct send_state *sender, struct send_queue *sq, struct ibv_send_wr *wr,
			  uint64_t offset, const unsigned int traits)
{
	if (traits & VERIFIES)
		stamp_slot(sender, sq, wr, offset);
	if (!(traits & WR_API))
		set_addresses(wr, wr->sg_list, sq->local + offset,
			      remote_slot(sender, sq, offset, traits), traits);
}

INLINE struct ibv_qp_ex *qp_ex_of(const struct send_queue *sq)
{
	return (struct ibv_qp_ex *)sq->qp;
}

INLINE __be32 immediate(const struct send_queue *sq, const unsigned int traits)
{
	return traits & NUMBERED ? sq->wrs->imm_data : 0;
}

INLINE void build_opcode(struct ibv_qp_ex *qp, const struct send_queue *sq, uint64_t remote,
			 const unsigned int traits)
{
	switch (traits & OPCODE) {
	case IBV_WR_RDMA_WRITE:
		return ibv_wr_rdma_write(qp, sq->rkey, remote);
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return ibv_wr_rdma_write_imm(qp, sq->rkey, remote, immediate(sq, traits));
	case IBV_WR_SEND:
		return ibv_wr_send(qp);
	case IBV_WR_SEND_WITH_IMM:
		return ibv_wr_send_imm(qp, immediate(sq, traits));
	case IBV_WR_RDMA_READ:
		return ibv_wr_rdma_read(qp, sq->rkey, remote);
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		return ibv_wr_atomic_cmp_swp(qp, sq->rkey, remote, sq->wrs->wr.atomic.compare_add,
					     sq->wrs->wr.atomic.swap);
	default:
		return ibv_wr_atomic_fetch_add(qp, sq->rkey, remote, 1);
	}
}

INLINE void build_between(struct ibv_qp_ex *qp, const struct send_state *sender,
			  struct send_queue *sq, uint64_t local, uint64_t remote,
			  const unsigned int traits)
{
	build_opcode(qp, sq, remote, traits);
	if (traits & DATAGRAMS)
		ibv_wr_set_ud_addr(qp, sq->ah, sq->remote_qpn, sq->qkey);
	if (traits & XRC)
		ibv_wr_set_xrc_srqn(qp, sq->remote_srqn);
	if (traits & DC_STREAMS)
		mlx5dv_wr_set_dc_addr_stream(sq->dc_qp, sq->ah, sq->remote_qpn, sq->qkey,
					     sq->stream++ & sq->stream_mask);
	else if (traits & DC)
		mlx5dv_wr_set_dc_addr(sq->dc_qp, sq->ah, sq->remote_qpn, sq->qkey);
	if (traits & INLINE_DATA)
		ibv_wr_set_inline_data(qp, host_bytes(local), sender->length);
	else
		ibv_wr_set_sge(qp, sq->lkey, local, sender->length);
}

INLINE void build_wr(struct ibv_qp_ex *qp, struct send_state *sender, struct send_queue *sq,
		     uint64_t offset, const unsigned int traits)
{
	point_at_slot(sender, sq, sq->wrs, offset, traits);
	build_between(qp, sender, sq, sq->local + offset, remote_slot(sender, sq, offset, traits),
		      traits);
}

/* Sets what the next requests carry. With wr_id NEVER they ask for no completion. */
INLINE void set_wr_id_and_flags(const struct send_state *sender, const struct send_queue *sq,
				uint64_t wr_id, const unsigned int traits)
{
	/* Soft-RoCE wants IBV_SEND_INLINE even with ibv_wr_set_inline_data. */
	unsigned int flags = sender->flags | (wr_id == NEVER ? 0 : IBV_SEND_SIGNALED);

	if (traits & WR_API) {
		qp_ex_of(sq)->wr_id = wr_id;
		qp_ex_of(sq)->wr_flags = flags;
	} else {
		sq->wrs->wr_id = wr_id;
		sq->wrs->send_flags = flags;
	}
}

/* A message that never reached its GPU must not leave, or the peer would blame the fabric. */
INLINE bool unstaged(const struct send_state *sender, const unsigned int traits)
{
	return traits & VERIFIES && sender->staging.error;
}

INLINE int complete_wrs(const struct send_state *sender, struct ibv_qp_ex *qp,
			const unsigned int traits)
{
	if (!unstaged(sender, traits))
		return ibv_wr_complete(qp);
	ibv_wr_abort(qp);
	return ECANCELED;
}

INLINE int post_wrs(const struct send_state *sender, struct ibv_qp *qp, struct ibv_send_wr *wrs,
		    struct ibv_send_wr **bad_wr, const unsigned int traits)
{
	return unstaged(sender, traits) ? ECANCELED : ibv_post_send(qp, wrs, bad_wr);
}

INLINE bool fail_post(const struct send_state *sender, struct meter *meter, int error,
		      const unsigned int traits)
{
	return unstaged(sender, traits) ? fail_copy(meter, &sender->staging)
					: meter_fail(meter, FAILED_POST, error);
}

/* What the requests of one send queue have in common, copied so that it stays in registers. */
struct lone_request {
	struct ibv_qp_ex *qp;
	struct ibv_send_wr *wr;
	struct ibv_sge *sge;
	uint64_t distance; /* from a local slot to the remote one */
};

INLINE struct lone_request lone_request_of(const struct send_queue *sq)
{
	return (struct lone_request){qp_ex_of(sq), sq->wrs, sq->sges, sq->remote - sq->local};
}

/* Posts the slot at a local address, in a call of its own. Returns 0 or an error number. */
INLINE int post_slot(struct send_state *sender, struct send_queue *sq, struct lone_request request,
		     uint64_t local, const unsigned int traits)
{
	uint64_t remote = local + request.distance;
	struct ibv_send_wr *bad_wr;

	if (traits & VERIFIES) {
		stamp_slot(sender, sq, request.wr, local - sq->local);
		remote = remote_slot(sender, sq, local - sq->local, traits);
	}
	if (!(traits & WR_API)) {
		set_addresses(request.wr, request.sge, local, remote, traits);
		return post_wrs(sender, &request.qp->qp_base, request.wr, &bad_wr, traits);
	}
	ibv_wr_start(request.qp);
	build_between(request.qp, sender, sq, local, remote, traits);
	return complete_wrs(sender, request.qp, traits);
}

INLINE int post_next(struct send_state *sender, struct send_queue *sq, const unsigned int traits)
{
	uint64_t offset = sq->offset;

	sq->offset = cycle_next(sender->cycle, offset);
	return post_slot(sender, sq, lone_request_of(sq), sq->local + offset, traits);
}

/* Posts a request for each slot from one offset up to another. */
INLINE int post_slots(struct send_state *sender, struct send_queue *sq, uint64_t from, uint64_t to,
		      const unsigned int traits)
{
	const struct lone_request request = lone_request_of(sq);
	uint64_t local = sq->local + from, end = sq->local + to, stride = sender->cycle.stride;
	int error;

	do
		error = post_slot(sender, sq, request, local, traits);
	while (likely(!error) && (local += stride) != end);
	return error;
}

/* Posts count requests with one wr_id, each in its own call. Returns 0 or an error number. */
INLINE int post_each(struct send_state *sender, struct send_queue *sq, uint64_t count,
		     const unsigned int traits)
{
	uint64_t left = count * sender->cycle.stride;
	int error;

	do {
		uint64_t from = sq->offset, to = least(from + left, sender->cycle.span);

		sq->offset = to == sender->cycle.span ? 0 : to;
		left -= to - from;
		error = post_slots(sender, sq, from, to, traits);
	} while (left && likely(!error));
	return error;
}

INLINE int post_advancing_list(struct send_state *sender, struct send_queue *sq, uint64_t length,
			       const unsigned int traits)
{
	struct ibv_qp_ex *qp = qp_ex_of(sq);
	uint64_t offset = sq->offset;

	ibv_wr_start(qp);
	for (uint64_t built = 0; built < length;) {
		uint64_t group = least(sender->signal_every, length - built);

		built += group;
		set_wr_id_and_flags(sender, sq, NEVER, traits);
		for (; --group; offset = cycle_next(sender->cycle, offset))
			build_wr(qp, sender, sq, offset, traits);
		set_wr_id_and_flags(sender, sq, sq->wrs[built - 1].wr_id, traits);
		build_wr(qp, sender, sq, offset, traits);
		offset = cycle_next(sender->cycle, offset);
	}
	sq->offset = offset;
	return complete_wrs(sender, qp, traits);
}

/* Builds a list whose addresses stay as chain_send_wrs left them. */
INLINE int post_fixed_list(struct send_state *sender, struct send_queue *sq, uint64_t length,
			   const unsigned int traits)
{
	struct ibv_qp_ex *qp = qp_ex_of(sq);
	const struct ibv_sge *sge = sq->sges, *end = sge + length;
	uint64_t distance = sq->remote - sq->local;

	ibv_wr_start(qp);
	while (sge < end) {
		const struct ibv_sge *last = sge + least(sender->signal_every, end - sge) - 1;

		if (sge < last)
			set_wr_id_and_flags(sender, sq, NEVER, traits);
		for (; sge < last; sge++)
			build_between(qp, sender, sq, sge->addr, sge->addr + distance, traits);
		set_wr_id_and_flags(sender, sq, sq->wrs[last - sq->sges].wr_id, traits);
		build_between(qp, sender, sq, last->addr, last->addr + distance, traits);
		sge++;
	}
	return ibv_wr_complete(qp);
}

/* Posts the send queue's list, which is length long, in one call. Returns 0 or an error number. */
INLINE int post_list(struct send_state *sender, struct send_queue *sq, uint64_t length,
		     const unsigned int traits)
{
	struct ibv_send_wr *bad_wr;

	if (traits & WR_API)
		return traits & ADVANCES_ADDRESS ? post_advancing_list(sender, sq, length, traits)
						 : post_fixed_list(sender, sq, length, traits);
	for (uint64_t i = 0; traits & ADVANCES_ADDRESS && i < length; i++) {
		point_at_slot(sender, sq, &sq->wrs[i], sq->offset, traits);
		sq->offset = cycle_next(sender->cycle, sq->offset);
	}
	return post_wrs(sender, sq->qp, sq->wrs, &bad_wr, traits);
}

#endif
