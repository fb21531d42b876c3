/* One message at a time over a queue pair. */
#include "post.h"

INLINE bool await_completion(struct completions *completions, struct meter *meter,
			     struct ibv_wc *completion, uint64_t deadline_ns, unsigned int traits)
{
	do {
		int found = poll_completions(completions, meter, completion, 1);

		if (found)
			return found > 0 && succeeded(meter, completion);
		idle(completions, meter, deadline_ns, traits);
	} while (meter_in_time(meter, deadline_ns));
	return false;
}

INLINE bool post_and_complete(void *path, struct meter *meter)
{
	struct outbox *outbox = ((struct exchange *)path)->outbox;
	struct ibv_wc completion;
	int error = submit(outbox->channels, outbox->traits);

	if (unlikely(error))
		return meter_fail(meter, FAILED_POST, error);
	return await_completion(&outbox->completions, meter, &completion, NEVER, outbox->traits);
}

INLINE bool fetch(void *path, struct meter *meter)
{
	struct outbox *outbox = ((struct exchange *)path)->outbox;

	if (likely(!(outbox->traits & VERIFIES)))
		return post_and_complete(path, meter);
	aim(outbox, outbox->channels, outbox->channels->requests, outbox->traits);
	return post_and_complete(path, meter) && outbox_check(outbox, meter, outbox->channels, 1);
}

/* A read or an atomic is its own answer. */
INLINE uint8_t *fetched(void *path, struct meter *meter, uint64_t deadline_ns)
{
	(void)meter, (void)deadline_ns;
	return ((struct exchange *)path)->rally.sent;
}

/* A plain write announces itself only by changing the last byte. */
INLINE uint8_t *await_write(void *path, struct meter *meter, uint64_t deadline_ns)
{
	struct exchange *exchange = path;
	const uint8_t *last = exchange->received + exchange->rally.size - 1;
	uint8_t tag;

	while ((tag = __atomic_load_n(last, __ATOMIC_ACQUIRE)) == exchange->last_tag)
		if (!meter_spin(meter) || !meter_in_time(meter, deadline_ns))
			return NULL;
	exchange->last_tag = tag;
	return exchange->received;
}

INLINE uint8_t *await_receive(void *path, struct meter *meter, uint64_t deadline_ns)
{
	struct inbox *inbox = ((struct exchange *)path)->inbox;
	struct ibv_wc completion;

	if (!await_completion(&inbox->completions, meter, &completion, deadline_ns,
			      inbox->traits) ||
	    !repost(inbox, meter, 0, inbox->traits))
		return NULL;
	return inbox->pools->local + ticket_offset(completion.wr_id);
}

void verbs_ping(struct exchange *exchange, struct meter *meter)
{
	outbox_prepare(exchange->outbox, exchange->outbox->size);
	if (exchange->inbox)
		ping(&exchange->rally, exchange, meter, post_and_complete, await_receive);
	else if (fetches(exchange->outbox->traits))
		ping(&(struct rally){0}, exchange, meter, fetch, fetched);
	else
		ping(&exchange->rally, exchange, meter, post_and_complete, await_write);
}

void verbs_echo(struct exchange *exchange, struct meter *meter)
{
	outbox_prepare(exchange->outbox, exchange->outbox->size);
	if (exchange->inbox)
		echo(&exchange->rally, exchange, meter, post_and_complete, await_receive);
	else
		echo(&exchange->rally, exchange, meter, post_and_complete, await_write);
}
