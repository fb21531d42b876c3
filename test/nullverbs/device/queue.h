/* Completion queues, receive queues, and the XRC domains that hold shared ones. */
#ifndef QUEUE_H
#define QUEUE_H

#include "nullverbs.h"

#pragma GCC visibility push(hidden)

struct queue_pair;

struct extended_domain {
	struct ibv_xrcd verbs;
	struct shared_queue *queues;
	int users;
};

struct completion {
	struct queue_pair *owner;
	uint64_t wr_id, sequence;
	union {
		uint64_t due_ns;		  /* fast mode */
		struct receive_queue *taken_from; /* strict mode, for a receive */
	};
	enum ibv_wc_opcode opcode;
	uint32_t length;
	/* Fast mode leaves the rest alone. */
	enum ibv_wc_status status;
	uint32_t flags, immediate, source_number;
	uint16_t source_lid;
	bool solicited;
};

struct completion_queue {
	struct ibv_cq verbs;
	uint64_t head, tail, mask;
	/* Requests that would each need an entry if their queue pairs failed now. */
	int64_t owed;
	/* Lets a poller see that there is nothing to take without holding the lock. */
	atomic_bool ready;
	bool overrun, dead, armed, solicited_only;
	unsigned events_waiting, events_unacknowledged;
	int users;
	struct completion_queue *next_on_channel;
	_Atomic uint64_t poller_free_ns;
	_Alignas(ISOLATION) struct completion ring[];
};

struct receive {
	uint64_t wr_id;
	int sge_count;
	struct ibv_sge sges[MAX_SGE];
};

/* As on a card, a slot is free again only once its completion has been polled. */
struct receive_queue {
	uint64_t posted, consumed, retired;
	uint32_t depth, max_sge;
	struct receive *ring;
};

struct shared_queue {
	struct ibv_srq verbs;
	struct receive_queue queue;
	int users;
	uint32_t number;
	/* Only XRC queues have the rest. */
	struct extended_domain *domain;
	struct shared_queue *next_in_domain;
	struct ibv_cq *cq;
};

/* completion.c */
void owe_completion(struct ibv_cq *cq);
void push_completion(struct ibv_cq *cq, struct completion entry);
void forget_completions(struct ibv_cq *cq, const void *source);
int strict_poll(struct ibv_cq *cq, int most, struct ibv_wc *wc);

/* channel.c */
void join_channel(struct completion_queue *queue);
void leave_channel(struct completion_queue *queue);
void notify(struct completion_queue *queue, bool solicited);
int request_notification(struct ibv_cq *cq, int solicited_only);

/* receive.c */
void open_receive_queue(struct receive_queue *queue, uint32_t depth, uint32_t max_sge);
int strict_post_receive(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
int post_shared_receive(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
struct shared_queue *create_shared_queue(struct ibv_pd *pd, const struct ibv_srq_attr *attr,
					 void *context);
/* With no shared queue, these two use the queue pair's own. */
const struct receive *next_receive(struct queue_pair *pair, struct shared_queue *shared);
void complete_receive(struct queue_pair *pair, struct shared_queue *shared,
		      struct completion entry);

/* xrc.c */
void offer_xrc(struct verbs_context *verbs);
void leave_domain(struct shared_queue *shared);
struct shared_queue *find_shared_queue(const struct extended_domain *domain, uint32_t number);

#pragma GCC visibility pop

#endif
