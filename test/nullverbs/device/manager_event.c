/* rdma_cm's event channels. The descriptor counts events. */
#include "fault.h"
#include "manager.h"

#include <sys/eventfd.h>
#include <unistd.h>

struct report {
	struct rdma_cm_event verbs;
	uint8_t private_data[UINT8_MAX];
	struct report *next;
};

struct event_channel {
	struct rdma_event_channel verbs;
	struct report *reports;
};

struct rdma_event_channel *rdma_create_event_channel(void)
{
	if (fails("rdma_create_event_channel"))
		return NULL;
	if (settings.model != IWARP || settings.fast)
		return refuse_object(ENODEV, "only the strict iWARP model has rdma_cm");
	int events = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	if (events < 0)
		return NULL;
	struct event_channel *channel = create_object(CM_CHANNEL, sizeof(*channel));
	channel->verbs.fd = events;
	return &channel->verbs;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel)
{
	close(channel->fd);
	destroy_object(CM_CHANNEL, channel);
}

static struct report *append_report(struct rdma_cm_event event)
{
	struct report **link = &((struct event_channel *)event.id->channel)->reports;
	while (*link)
		link = &(*link)->next;
	*link = allocate(sizeof(**link));
	(*link)->verbs = event;
	eventfd_write(event.id->channel->fd, 1);
	return *link;
}

void report(struct identifier *id, enum rdma_cm_event_type type, int status)
{
	append_report((struct rdma_cm_event){.id = &id->verbs, .event = type, .status = status});
}

void report_request(struct identifier *id, struct rdma_cm_id *listener,
		    const struct rdma_conn_param *offer)
{
	struct report *request =
		append_report((struct rdma_cm_event){.id = &id->verbs,
						     .listen_id = listener,
						     .event = RDMA_CM_EVENT_CONNECT_REQUEST,
						     .param.conn = *offer});
	request->verbs.param.conn.private_data =
		offer->private_data_len ? memcpy(request->private_data, offer->private_data,
						 offer->private_data_len)
					: NULL;
}

/* A request that nobody has seen goes with its listener, and so does its identifier. */
void forget_reports(const struct rdma_cm_id *id)
{
	struct report **first = &((struct event_channel *)id->channel)->reports;
	for (struct report **link = first; *link;) {
		struct report *waiting = *link;
		if (waiting->verbs.id != id && waiting->verbs.listen_id != id) {
			link = &waiting->next;
			continue;
		}
		*link = waiting->next;
		if (waiting->verbs.listen_id == id)
			destroy_identifier(waiting->verbs.id);
		free(waiting);
		link = first;
	}
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
	struct report **first = &((struct event_channel *)channel)->reports;
	/* The events of a destroyed identifier stay in the count and are skipped here. */
	for (eventfd_t one = 0; eventfd_read(channel->fd, &one) == 0;) {
		LOCKED;
		if (*first) {
			*event = &(*first)->verbs;
			*first = (*first)->next;
			return 0;
		}
	}
	return -1;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
	free(event);
	return 0;
}
