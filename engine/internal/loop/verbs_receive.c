/* The bandwidth receiver: counts what arrives and keeps every receive queue full. */
#include "queues.h"

void verbs_receive(struct inbox *inbox, struct meter *meter)
{
	struct ibv_wc completions[POLL_BATCH];
	uint64_t now_ns = clock_ns(), since_ns = now_ns, backlog = 0;

	meter_await(meter);
	do {
		uint64_t before_poll_ns = now_ns;
		int found = poll_completions(inbox->cq, meter, completions, POLL_BATCH);

		for (int i = 0; i < found; i++)
			if (!succeeded(meter, &completions[i]) ||
			    !repost(inbox, meter, &inbox->pools[completions[i].wr_id]))
				return;
		now_ns = clock_ns();
		if (found > 0)
			meter_count(meter, found, since_ns, now_ns);
		else
			meter_spin(meter);
		/* What is left in the queue may be old, but no older than one queueful. */
		backlog += found;
		if (found < POLL_BATCH || backlog >= (uint64_t)inbox->depth * inbox->pool_count) {
			since_ns = before_poll_ns;
			backlog = 0;
		}
	} while (!meter_failed(meter) && meter_tick(meter, now_ns));
}
