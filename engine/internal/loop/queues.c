/* Work requests are built here once, so that the loops change only what must change. */
#include "queues.h"

static void address_request(const struct outbox *outbox, const struct channel *channel,
			    struct ibv_send_wr *request, uint64_t offset)
{
	switch (outbox->opcode) {
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		request->wr.atomic.remote_addr = channel->remote + offset;
		request->wr.atomic.rkey = channel->rkey;
		request->wr.atomic.compare_add = 1;
		break;
	default:
		request->wr.rdma.remote_addr = channel->remote + offset;
		request->wr.rdma.rkey = channel->rkey;
	}
}

/* Chains the first length requests, and signals every signal_every-th and the last. */
void outbox_shape_list(const struct outbox *outbox, struct channel *channel, uint32_t length)
{
	uint64_t offset = 0, credit = 0;

	for (uint32_t i = 0; i < length; i++) {
		struct ibv_send_wr *request = &channel->requests[i];
		bool last = i + 1 == length;

		channel->pieces[i] = (struct ibv_sge){.addr = channel->local + offset,
						      .length = outbox->size,
						      .lkey = channel->lkey};
		*request = (struct ibv_send_wr){.next = last ? NULL : request + 1,
						.sg_list = &channel->pieces[i],
						.num_sge = 1,
						.opcode = outbox->opcode,
						.send_flags = outbox->flags};
		if (++credit == outbox->signal_every || last) {
			request->send_flags |= IBV_SEND_SIGNALED;
			request->wr_id = ticket(channel - outbox->channels, credit);
			credit = 0;
		}
		address_request(outbox, channel, request, offset);
		offset = cycle_next(outbox->cycle, offset);
	}
}

void outbox_prepare(struct outbox *outbox)
{
	outbox->probe_countdown = outbox->probe_stride = 1;
	for (uint32_t i = 0; i < outbox->channel_count; i++)
		outbox_shape_list(outbox, &outbox->channels[i], outbox->list);
}

/* Posts every receive, before the peer is told that it may send. */
bool inbox_fill(struct inbox *inbox, struct meter *meter)
{
	for (uint32_t index = 0; index < inbox->pool_count; index++) {
		struct pool *pool = &inbox->pools[index];

		for (uint32_t i = 0; i < inbox->list; i++) {
			pool->pieces[i] =
				(struct ibv_sge){.length = inbox->size, .lkey = pool->lkey};
			pool->requests[i] = (struct ibv_recv_wr){
				.wr_id = index,
				.next = i + 1 < inbox->list ? &pool->requests[i + 1] : NULL,
				.sg_list = &pool->pieces[i],
				.num_sge = 1};
		}
		for (uint32_t i = 0; i < inbox->depth; i++)
			if (!repost(inbox, meter, pool))
				return false;
	}
	return true;
}

bool fail_completion(struct meter *meter, const struct ibv_wc *completion)
{
	if (!meter_failed(meter))
		meter->failure = (struct failure){.kind = FAILED_COMPLETION,
						  .code = (int)completion->status,
						  .vendor_code = completion->vendor_err};
	return false;
}
