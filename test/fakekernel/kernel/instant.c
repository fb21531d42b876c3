/*
 * The card for benchmarks. It works on the program's own thread, at the start of each poll, so no
 * cache line crosses between cores and nothing waits for the scheduler.
 */
#include "card.h"

#include <dlfcn.h>

struct ibv_context *open_device(struct ibv_device *device) INSTANT_REPLACES("ibv_open_device");

/* The provider's own. A host has one kind of card, so all contexts share them. */
static int (*poll_plainly)(struct ibv_cq *cq, int room, struct ibv_wc *found);
static struct ibv_cq_ex *(*create_extended)(struct ibv_context *context,
					    struct ibv_cq_init_attr_ex *attributes);

uint32_t arriving_length(struct queue_pair *queue_pair)
{
	if (!queue_pair->receive_length) {
		struct receive first = {0};
		card->read_receive(&queue_pair->receives, &first);
		queue_pair->receive_length = total_length(&first.pieces);
	}
	return queue_pair->receive_length;
}

static void enlist(struct completion_queue *queue, struct queue_pair *user)
{
	if (user->send_completions == queue && user->sends.units && user->state == IBV_QPS_RTS) {
		user->next_sender = queue->senders;
		queue->senders = user;
	}
	if (user->receive_completions == queue && user->receives.ring.units && !user->shared) {
		user->next_receiver = queue->receivers;
		queue->receivers = user;
	}
}

static __attribute__((noinline)) void list_users(struct completion_queue *queue)
{
	lock();
	queue->listed_at = commands_run;
	queue->senders = queue->receivers = NULL;
	for (struct object *object = objects; object; object = object->next)
		if (object->kind == QUEUE_PAIR)
			enlist(queue, (struct queue_pair *)object);
	unlock();
}

static inline struct completion_queue *serve(uint32_t handle)
{
	struct completion_queue *queue = find_object(COMPLETION_QUEUE, handle);
	uint32_t requests = 0, receives = 0;
	if (queue->listed_at != commands_run)
		list_users(queue);
	for (struct queue_pair *user = queue->senders; user; user = user->next_sender)
		requests += card->finish_requests(user);
	for (struct queue_pair *user = queue->receivers; user; user = user->next_receiver)
		receives += card->finish_receives(user);
	if (requests && settings.time_requests)
		count_timed(requests);
	if (receives && settings.time_receives)
		count_timed(receives);
	return queue;
}

static int serve_and_poll(struct ibv_cq *cq, int room, struct ibv_wc *found)
{
	serve(cq->handle);
	return poll_plainly(cq, room, found);
}

static int serve_and_start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attributes)
{
	return serve(cq->handle)->start_poll(cq, attributes);
}

static struct ibv_cq_ex *create_served(struct ibv_context *context,
				       struct ibv_cq_init_attr_ex *attributes)
{
	struct ibv_cq_ex *cq = create_extended(context, attributes);
	if (cq) {
		struct completion_queue *queue = find_object(COMPLETION_QUEUE, cq->handle);
		queue->start_poll = cq->start_poll;
		cq->start_poll = serve_and_start_poll;
	}
	return cq;
}

struct ibv_context *open_device(struct ibv_device *device)
{
	__typeof__(open_device) *real = dlvsym(RTLD_NEXT, "ibv_open_device", "IBVERBS_1.1");
	struct ibv_context *context = real(device);
	if (!context)
		return NULL;
	poll_plainly = context->ops.poll_cq;
	context->ops.poll_cq = serve_and_poll;
	struct verbs_context *extended = verbs_get_ctx_op(context, create_cq_ex);
	if (extended) {
		create_extended = extended->create_cq_ex;
		extended->create_cq_ex = create_served;
	}
	return context;
}
