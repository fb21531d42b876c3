/* Creating and destroying queue pairs. */
#include "nullverbs.h"

/* Bit N stands for the ibv_wr_opcode N, as in ibv_qp_create_send_ops_flags. */
uint64_t operations_of(enum ibv_qp_type type)
{
	const uint64_t sends = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
	const uint64_t writes = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	switch (type) {
	case IBV_QPT_UD:
		return sends;
	case IBV_QPT_UC:
		return sends | writes;
	case IBV_QPT_RC:
		return sends | writes | IBV_QP_EX_WITH_RDMA_READ |
		       IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
	default:
		return 0;
	}
}

static int check_creation(const struct ibv_pd *pd, const struct ibv_qp_init_attr *init)
{
	const struct ibv_qp_cap *cap = &init->cap;
	if (!operations_of(init->qp_type))
		return refuse(EOPNOTSUPP, "the device has RC, UC and UD only");
	if (!init->send_cq || !init->recv_cq || init->send_cq->context != pd->context ||
	    init->recv_cq->context != pd->context)
		return refuse(EINVAL, "a queue pair needs completion queues of its own device");
	if (init->srq && (init->qp_type == IBV_QPT_UC || init->srq->context != pd->context))
		return refuse(EINVAL, "a shared receive queue serves RC and UD on its own device");
	if (cap->max_send_wr > MAX_DEPTH || cap->max_send_sge > MAX_SGE)
		return refuse(EINVAL, "the send queue is past the device's limits");
	if (!init->srq && (cap->max_recv_wr > MAX_DEPTH || cap->max_recv_sge > MAX_SGE))
		return refuse(EINVAL, "the receive queue is past the device's limits");
	if (cap->max_inline_data > MAX_INLINE)
		return refuse(EINVAL, "the inline size is past the device's limit");
	return 0;
}

static void count_as_user(const struct ibv_qp *qp, int change)
{
	((struct domain *)qp->pd)->users += change;
	((struct completion_queue *)qp->send_cq)->users += change;
	((struct completion_queue *)qp->recv_cq)->users += change;
	if (qp->srq)
		((struct shared_queue *)qp->srq)->users += change;
}

static void open_queues(struct queue_pair *pair)
{
	const struct ibv_qp_init_attr *init = &pair->init;
	pair->receives =
		init->srq ? &((struct shared_queue *)init->srq)->queue : &pair->own_receives;
	if (settings.fast)
		return;
	pair->requests = allocate(init->cap.max_send_wr * sizeof(*pair->requests));
	if (!init->srq)
		open_receive_queue(pair->receives, init->cap.max_recv_wr, init->cap.max_recv_sge);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	LOCKED;
	if (check_creation(pd, qp_init_attr))
		return NULL;
	struct queue_pair *pair = allocate(sizeof(*pair));
	uint32_t number = assign_number(pair);
	if (!number) {
		free(pair);
		return refuse_object(ENOMEM, "no queue pair number is left");
	}
	struct ibv_qp *qp = &pair->verbs.qp_base;
	*qp = (struct ibv_qp){
		.context = pd->context,
		.qp_context = qp_init_attr->qp_context,
		.pd = pd,
		.send_cq = qp_init_attr->send_cq,
		.recv_cq = qp_init_attr->recv_cq,
		.srq = qp_init_attr->srq,
		.qp_num = number,
		.qp_type = qp_init_attr->qp_type,
	};
	pthread_mutex_init(&qp->mutex, NULL);
	pair->init = *qp_init_attr;
	pair->device = (struct device *)pd->context->device;
	open_queues(pair);
	count_as_user(qp, 1);
	return qp;
}

struct ibv_qp *create_extended_pair(struct ibv_context *context, struct ibv_qp_init_attr_ex *init)
{
	const uint32_t known = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS |
			       IBV_QP_INIT_ATTR_CREATE_FLAGS;
	bool builds = init->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	bool flagged = (init->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS) && init->create_flags;
	if ((init->comp_mask & ~known) || flagged)
		return refuse_object(EOPNOTSUPP, "unknown queue pair attributes");
	if (!(init->comp_mask & IBV_QP_INIT_ATTR_PD) || !init->pd || init->pd->context != context)
		return refuse_object(EINVAL, "a queue pair needs a domain of its own device");
	if (builds && (init->send_ops_flags & ~operations_of(init->qp_type)))
		return refuse_object(EOPNOTSUPP, "the transport lacks one of these operations");

	/* The extended attributes begin with the classic ones. */
	struct ibv_qp_init_attr classic;
	memcpy(&classic, init, sizeof(classic));
	struct queue_pair *pair = (struct queue_pair *)ibv_create_qp(init->pd, &classic);
	if (pair && builds) {
		pair->operations = init->send_ops_flags;
		if (settings.fast)
			install_fast_builders(pair);
		else
			install_strict_builders(pair);
	}
	return (struct ibv_qp *)pair;
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	struct ibv_qp_ex *extended = &((struct queue_pair *)qp)->verbs;
	return extended->wr_start ? extended : NULL;
}

/* Discards every request and completion of a queue pair, without completing any. */
void empty_queues(struct queue_pair *pair)
{
	struct receive_queue *receives = &pair->own_receives;
	stop_waiting(pair);
	forget_completions(pair);
	((struct completion_queue *)pair->init.send_cq)->owed -=
		(int64_t)(pair->count.posted - pair->retired);
	((struct completion_queue *)pair->init.recv_cq)->owed -=
		(int64_t)(receives->posted - receives->retired);
	pair->executed = pair->retired = pair->count.posted;
	pair->blocked_since_ns = 0;
	receives->consumed = receives->retired = receives->posted;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	LOCKED;
	struct queue_pair *pair = (struct queue_pair *)qp;
	write_log(pair);
	empty_queues(pair);
	release_number(qp->qp_num);
	count_as_user(qp, -1);
	free(pair->requests);
	free(pair->draft);
	free(pair->own_receives.ring);
	free(pair->local_addresses.slots);
	free(pair->remote_addresses.slots);
	free(pair);
	advance_waiting();
	return 0;
}
