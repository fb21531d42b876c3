/* What limits small messages in fast mode: three stages that work side by side, like a pipeline. */
#include "queue_pair.h"

/* Takes a stage's next free time, and returns when the request is through it and all before it. */
static uint64_t book(_Atomic uint64_t *stage, uint64_t takes_ns, uint64_t due_ns)
{
	uint64_t now = now_ns();
	uint64_t free_ns = *stage;
	uint64_t done_ns = 0;
	do
		done_ns = (free_ns > now ? free_ns : now) + takes_ns;
	while (!atomic_compare_exchange_weak(stage, &free_ns, done_ns));
	return done_ns > due_ns ? done_ns : due_ns;
}

/* Returns when the request that has just been counted completes, which is no sooner than due_ns. */
uint64_t pass_stages(struct queue_pair *pair, uint64_t due_ns)
{
	struct completion_queue *queue = (struct completion_queue *)pair->verbs.qp_base.send_cq;
	if (pair->count.calls != pair->count_at_stages.calls)
		due_ns = book(&pair->device->doorbell_free_ns, settings.doorbell_ns, due_ns);
	if (pair->count.inlined == pair->count_at_stages.inlined)
		due_ns = book(&pair->device->fetch_free_ns, settings.fetch_ns, due_ns);
	pair->count_at_stages = pair->count;
	due_ns = book(&queue->poller_free_ns, settings.poller_ns, due_ns);
	/* The rest of a list waits for its doorbell too. */
	if (due_ns > pair->stages_due_ns)
		pair->stages_due_ns = due_ns;
	return pair->stages_due_ns;
}
