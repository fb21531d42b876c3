/* One message at a time over a queue pair. */
#include "pingpong.h"
#include "queues.h"

INLINE bool await_completion(struct ibv_cq *cq, struct meter *meter)
{
	struct ibv_wc completion;

	do {
		int found = poll_completions(cq, meter, &completion, 1);

		if (found)
			return found > 0 && succeeded(meter, &completion);
	} while (meter_spin(meter));
	return false;
}

INLINE bool post(void *path, struct meter *meter, uint64_t sequence)
{
	const struct exchange *exchange = path;
	struct channel *channel = exchange->outbox->channels;
	struct ibv_send_wr *refused;

	(void)sequence;
	int error = ibv_post_send(channel->qp, channel->requests, &refused);

	return likely(!error) || meter_fail(meter, FAILED_POST, error);
}

INLINE bool await_own(void *path, struct meter *meter, uint64_t sequence)
{
	const struct exchange *exchange = path;

	(void)sequence;
	return await_completion(exchange->outbox->cq, meter);
}

/* A write announces itself only by changing the last byte. */
INLINE bool post_write(void *path, struct meter *meter, uint64_t sequence)
{
	const struct exchange *exchange = path;

	*exchange->last_sent = (uint8_t)sequence;
	return post(path, meter, sequence) && await_own(path, meter, sequence);
}

INLINE bool await_write(void *path, struct meter *meter, uint64_t sequence)
{
	const struct exchange *exchange = path;

	while (__atomic_load_n(exchange->last_received, __ATOMIC_ACQUIRE) != (uint8_t)sequence)
		if (!meter_spin(meter))
			return false;
	return true;
}

INLINE bool post_send(void *path, struct meter *meter, uint64_t sequence)
{
	return post(path, meter, sequence) && await_own(path, meter, sequence);
}

INLINE bool await_send(void *path, struct meter *meter, uint64_t sequence)
{
	const struct exchange *exchange = path;

	(void)sequence;
	return await_completion(exchange->inbox->cq, meter) &&
	       repost(exchange->inbox, meter, exchange->inbox->pools);
}

void verbs_ping(struct exchange *exchange, struct meter *meter)
{
	outbox_prepare(exchange->outbox);
	if (exchange->inbox)
		ping(exchange, meter, post_send, await_send);
	else if (exchange->outbox->opcode == IBV_WR_RDMA_WRITE)
		ping(exchange, meter, post_write, await_write);
	else
		ping(exchange, meter, post, await_own);
}

void verbs_echo(struct exchange *exchange, struct meter *meter)
{
	outbox_prepare(exchange->outbox);
	if (exchange->inbox)
		echo(exchange, meter, post_send, await_send);
	else
		echo(exchange, meter, post_write, await_write);
}
