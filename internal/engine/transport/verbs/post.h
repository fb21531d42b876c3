/* Hands requests to the device, through either posting interface. */
#ifndef BANDSCOPE_POST_H
#define BANDSCOPE_POST_H

#include "queues.h"

INLINE uint64_t remote_slot(const struct send_state *sender, const struct send_queue *sq,
			    uint64_t offset, const unsigned int traits)
{
	return sq->remote + (traits & VERIFIES && sender->one_remote_slot ? 0 : offset);
}

/* Points a request at a slot. */
INLINE void point_at_slot(struct send_state *sender, struct send_queue *sq, struct ibv_send_wr *wr,
			  uint64_t offset, const unsigned int traits)
{
	if (traits & VERIFIES)
		stamp_slot(sender, sq, wr, offset);
	if (traits & WR_API)
		return;
	wr->sg_list->addr = sq->local + offset;
	/* An atomic has its remote address in the same place, and an RC or UC send ignores it. */
	if (!(traits & DATAGRAMS))
		wr->wr.rdma.remote_addr = remote_slot(sender, sq, offset, traits);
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

INLINE void build_wr(struct ibv_qp_ex *qp, struct send_state *sender, struct send_queue *sq,
		     uint64_t offset, const unsigned int traits)
{
	point_at_slot(sender, sq, sq->wrs, offset, traits);
	build_opcode(qp, sq, remote_slot(sender, sq, offset, traits), traits);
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
		ibv_wr_set_inline_data(qp, host_bytes(sq->local + offset), sender->length);
	else
		ibv_wr_set_sge(qp, sq->lkey, sq->local + offset, sender->length);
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

/* Posts count requests with one wr_id, each in its own call. Returns 0 or an error number. */
INLINE int post_each(struct send_state *sender, struct send_queue *sq, uint64_t count,
		     const unsigned int traits)
{
	struct ibv_qp_ex *qp = qp_ex_of(sq);
	struct ibv_send_wr *bad_wr;
	uint64_t offset = sq->offset;
	int error = 0;

	for (; count && likely(!error); count--, offset = cycle_next(sender->cycle, offset)) {
		if (traits & WR_API) {
			ibv_wr_start(qp);
			build_wr(qp, sender, sq, offset, traits);
			error = complete_wrs(sender, qp, traits);
		} else {
			point_at_slot(sender, sq, sq->wrs, offset, traits);
			error = post_wrs(sender, &qp->qp_base, sq->wrs, &bad_wr, traits);
		}
	}
	sq->offset = offset;
	return error;
}

INLINE int post_built_list(struct send_state *sender, struct send_queue *sq, uint64_t length,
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
	if (traits & ADVANCES_ADDRESS)
		sq->offset = offset;
	return complete_wrs(sender, qp, traits);
}

/* Posts the send queue's list, which is length long, in one call. Returns 0 or an error number. */
INLINE int post_list(struct send_state *sender, struct send_queue *sq, uint64_t length,
		     const unsigned int traits)
{
	struct ibv_send_wr *bad_wr;

	if (traits & WR_API)
		return post_built_list(sender, sq, length, traits);
	for (uint64_t i = 0; traits & ADVANCES_ADDRESS && i < length; i++) {
		point_at_slot(sender, sq, &sq->wrs[i], sq->offset, traits);
		sq->offset = cycle_next(sender->cycle, sq->offset);
	}
	return post_wrs(sender, sq->qp, sq->wrs, &bad_wr, traits);
}

#endif
