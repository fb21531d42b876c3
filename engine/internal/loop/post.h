/* Hands requests to the device, through either posting interface. */
#ifndef BANDSCOPE_POST_H
#define BANDSCOPE_POST_H

#include "queues.h"

/* Points a request at the channel's next slot. */
INLINE void aim(const struct outbox *outbox, struct channel *channel, struct ibv_send_wr *request,
		const unsigned int traits)
{
	request->sg_list->addr = (uintptr_t)channel->local + channel->offset;
	/* Atomics keep their remote address in the same place, and a send on RC or UC ignores it.
	 */
	if (!(traits & DATAGRAMS))
		request->wr.rdma.remote_addr = channel->remote + channel->offset;
	if (traits & VERIFIES)
		outbox_stamp(outbox, channel, request);
	channel->offset = cycle_next(outbox->cycle, channel->offset);
}

INLINE void build_operation(struct ibv_qp_ex *qp, const struct ibv_send_wr *request,
			    const unsigned int traits)
{
	uint64_t remote = request->wr.rdma.remote_addr;

	switch (traits & OPCODE) {
	case IBV_WR_RDMA_WRITE:
		ibv_wr_rdma_write(qp, request->wr.rdma.rkey, remote);
		break;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		ibv_wr_rdma_write_imm(qp, request->wr.rdma.rkey, remote, request->imm_data);
		break;
	case IBV_WR_SEND:
		ibv_wr_send(qp);
		break;
	case IBV_WR_SEND_WITH_IMM:
		ibv_wr_send_imm(qp, request->imm_data);
		break;
	case IBV_WR_RDMA_READ:
		ibv_wr_rdma_read(qp, request->wr.rdma.rkey, remote);
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		ibv_wr_atomic_cmp_swp(qp, request->wr.atomic.rkey, remote,
				      request->wr.atomic.compare_add, request->wr.atomic.swap);
		break;
	default:
		ibv_wr_atomic_fetch_add(qp, request->wr.atomic.rkey, remote,
					request->wr.atomic.compare_add);
	}
}

INLINE void build(struct ibv_qp_ex *qp, const struct channel *channel,
		  const struct ibv_send_wr *request, const unsigned int traits)
{
	const struct ibv_sge *piece = request->sg_list;

	qp->wr_id = request->wr_id;
	/* Soft-RoCE wants the inline flag here too, though the setter below should say it all. */
	qp->wr_flags = request->send_flags;
	build_operation(qp, request, traits);
	if (traits & DATAGRAMS)
		ibv_wr_set_ud_addr(qp, channel->destination, channel->destination_qp,
				   channel->qkey);
	if (traits & INLINES)
		ibv_wr_set_inline_data(qp,
				       channel->local + (piece->addr - (uintptr_t)channel->local),
				       piece->length);
	else
		ibv_wr_set_sge(qp, piece->lkey, piece->addr, piece->length);
}

/* Posts the channel's chain of requests in one call. Returns 0 or an error number. */
INLINE int submit(const struct channel *channel, const unsigned int traits)
{
	struct ibv_send_wr *request = channel->requests, *refused;

	if (!(traits & BUILDS))
		return ibv_post_send(channel->qp, request, &refused);
	struct ibv_qp_ex *qp = (struct ibv_qp_ex *)channel->qp;

	ibv_wr_start(qp);
	do
		build(qp, channel, request, traits);
	while (traits & LISTS && (request = request->next));
	return ibv_wr_complete(qp);
}

#endif
