/* Asynchronous events. The context's descriptor counts them. */
#include "fault.h"
#include "queue_pair.h"

#include <sys/eventfd.h>

struct event {
	struct ibv_async_event verbs;
	struct ibv_context *context;
	/* What the event is about, unless that is the port or the device. */
	void *object;
	bool taken;
	struct event *next;
};

static struct event *events;

static void *subject(struct ibv_qp *qp, enum ibv_event_type type)
{
	switch (type) {
	case IBV_EVENT_CQ_ERR:
		return qp->send_cq;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		return qp->srq;
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return qp;
	default:
		return type <= IBV_EVENT_PATH_MIG_ERR ? qp : NULL;
	}
}

/* A dead card or completion queue completes nothing more, so only the event tells of it. */
static void take_effect(struct queue_pair *pair, enum ibv_event_type type)
{
	if (type == IBV_EVENT_DEVICE_FATAL || type == IBV_EVENT_CQ_ERR)
		((struct completion_queue *)pair->init.send_cq)->dead = true;
	if (type == IBV_EVENT_DEVICE_FATAL && pair->init.recv_cq)
		((struct completion_queue *)pair->init.recv_cq)->dead = true;
	if (type <= IBV_EVENT_QP_ACCESS_ERR || type == IBV_EVENT_DEVICE_FATAL)
		fail(pair);
}

void raise_event(struct queue_pair *pair, enum ibv_event_type type)
{
	struct ibv_qp *qp = &pair->verbs.qp_base;
	struct event *event = allocate(sizeof(*event));
	*event = (struct event){
		.verbs.event_type = type, .context = qp->context, .object = subject(qp, type)};
	if (event->object)
		event->verbs.element.qp = event->object;
	else if (type != IBV_EVENT_DEVICE_FATAL)
		event->verbs.element.port_num = pair->attr.port_num;
	struct event **link = &events;
	while (*link)
		link = &(*link)->next;
	*link = event;
	eventfd_write(qp->context->async_fd, 1);
	take_effect(pair, type);
}

static void remove_event(struct event **link)
{
	struct event *event = *link;
	*link = event->next;
	free(event);
}

/* Drops an object's waiting events. libibverbs would wait for ever for an unacknowledged one. */
int forget_events(struct ibv_context *context, const void *object)
{
	for (struct event **link = &events; *link;) {
		if ((*link)->context != context || (*link)->object != object)
			link = &(*link)->next;
		else if ((*link)->taken)
			return refuse(EBUSY, "an asynchronous event was not acknowledged");
		else
			remove_event(link);
	}
	return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	eventfd_t one = 0;
	if (eventfd_read(context->async_fd, &one))
		return -1;
	LOCKED;
	for (struct event *waiting = events; waiting; waiting = waiting->next) {
		if (waiting->context == context && !waiting->taken) {
			waiting->taken = true;
			*event = waiting->verbs;
			return 0;
		}
	}
	refuse(EIO, "the event went with its object");
	return -1;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
	LOCKED;
	for (struct event **link = &events; *link; link = &(*link)->next) {
		const struct ibv_async_event *own = &(*link)->verbs;
		if ((*link)->taken && own->event_type == event->event_type &&
		    own->element.qp == event->element.qp) {
			remove_event(link);
			return;
		}
	}
	(void)fputs("nullverbs: an event was acknowledged twice, or never taken\n", stderr);
	abort();
}
