/* The queue pair state machine: which attributes each change needs and takes, and their ranges. */
#include "fault.h"
#include "queue_pair.h"

struct masks {
	int required, optional;
};

/* What a transport's steps from RESET to RTS take, and what the kernel drops from any mask. */
struct steps {
	struct masks init, receive, send;
	int ignored;
};

enum {
	CONNECTED_INIT = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
	DATAGRAM_INIT = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
	UC_RECEIVE = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
	RC_RECEIVE = UC_RECEIVE | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	RECEIVE_EXTRAS = IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX,
	RC_SEND = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		  IBV_QP_MAX_QP_RD_ATOMIC,
	UC_EXTRAS =
		IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE,
	RC_EXTRAS = UC_EXTRAS | IBV_QP_MIN_RNR_TIMER,
	UD_EXTRAS = IBV_QP_CUR_STATE | IBV_QP_QKEY,
	PLACE = IBV_QP_PKEY_INDEX | IBV_QP_PORT,
	UD_RECEIVE_EXTRAS = IBV_QP_PKEY_INDEX | IBV_QP_QKEY,
	ACCESS_FLAGS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
		       IBV_ACCESS_REMOTE_ATOMIC,
};

static const struct steps steps[TRANSPORTS] = {
	[RC] = {{CONNECTED_INIT, 0}, {RC_RECEIVE, RECEIVE_EXTRAS}, {RC_SEND, RC_EXTRAS}, 0},
	[UC] = {{CONNECTED_INIT, 0}, {UC_RECEIVE, RECEIVE_EXTRAS}, {IBV_QP_SQ_PSN, UC_EXTRAS}, 0},
	[UD] = {{DATAGRAM_INIT, 0}, {0, UD_RECEIVE_EXTRAS}, {IBV_QP_SQ_PSN, UD_EXTRAS}, 0},
	[XRC_SEND] = {{CONNECTED_INIT, 0},
		      {UC_RECEIVE, RECEIVE_EXTRAS},
		      {RC_SEND, UC_EXTRAS},
		      IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER},
	[XRC_RECV] = {{CONNECTED_INIT, 0},
		      {RC_RECEIVE, RECEIVE_EXTRAS},
		      {IBV_QP_SQ_PSN | IBV_QP_TIMEOUT, RC_EXTRAS},
		      IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY},
	[DCI] = {{PLACE, 0},
		 {IBV_QP_PATH_MTU, IBV_QP_PKEY_INDEX | IBV_QP_AV},
		 {RC_SEND, IBV_QP_MIN_RNR_TIMER},
		 0},
	[DCT] = {{CONNECTED_INIT, 0},
		 {IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_MIN_RNR_TIMER, 0},
		 {0, 0},
		 0},
	[SRD] = {{DATAGRAM_INIT, 0},
		 {0, UD_RECEIVE_EXTRAS},
		 {IBV_QP_SQ_PSN, UD_EXTRAS | IBV_QP_RNR_RETRY},
		 0},
	[RAW] = {{IBV_QP_PORT, 0}, {0, 0}, {0, 0}, 0},
};

/* Returns false when the change is not allowed. */
static bool find_masks(const struct queue_pair *pair, enum ibv_qp_state to, struct masks *masks)
{
	const struct steps *own = &steps[pair->transport];
	enum ibv_qp_state from = pair->verbs.qp_base.state;
	if (pair->transport == DCT && (to != from + 1 || to > IBV_QPS_RTR))
		return false;
	if (from == IBV_QPS_RESET && to == IBV_QPS_INIT)
		*masks = own->init;
	else if (from == IBV_QPS_INIT && to == IBV_QPS_INIT)
		*masks = (struct masks){0, own->init.required};
	else if (from == IBV_QPS_INIT && to == IBV_QPS_RTR)
		*masks = own->receive;
	else if (from == IBV_QPS_RTR && to == IBV_QPS_RTS)
		*masks = own->send;
	else if (from == IBV_QPS_RTS && to == IBV_QPS_RTS)
		*masks = (struct masks){0, own->send.optional};
	else
		return to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET);
	return true;
}

static int check_values(const struct ibv_qp_attr *attr, int mask)
{
	const struct {
		int bit;
		uint32_t value, least, most;
		const char *reason;
	} ranges[] = {
		{IBV_QP_PORT, attr->port_num, 1, settings.ports, "no such port"},
		{IBV_QP_PKEY_INDEX, attr->pkey_index, 0, 0, "no such P_Key"},
		{IBV_QP_ACCESS_FLAGS, attr->qp_access_flags, 0, ACCESS_FLAGS,
		 "unknown access flags"},
		{IBV_QP_PATH_MTU, attr->path_mtu, IBV_MTU_256, IBV_MTU_4096, "no such path MTU"},
		{IBV_QP_DEST_QPN, attr->dest_qp_num, 0, NUMBER_MASK, "dest_qp_num is past 24 bits"},
		{IBV_QP_TIMEOUT, attr->timeout, 0, 31, "timeout is above 31"},
		{IBV_QP_MIN_RNR_TIMER, attr->min_rnr_timer, 0, 31, "min_rnr_timer is above 31"},
		{IBV_QP_RETRY_CNT, attr->retry_cnt, 0, 7, "retry_cnt is above 7"},
		{IBV_QP_RNR_RETRY, attr->rnr_retry, 0, 7, "rnr_retry is above 7"},
		{IBV_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic, 0, MAX_READ_DEPTH,
		 "max_rd_atomic is past the device's limit"},
		{IBV_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic, 0, MAX_READ_DEPTH,
		 "max_dest_rd_atomic is past the device's limit"},
	};
	for (size_t i = 0; i < sizeof(ranges) / sizeof(*ranges); i++)
		if ((mask & ranges[i].bit) &&
		    (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most))
			return refuse(EINVAL, ranges[i].reason);
	if (mask & IBV_QP_ALT_PATH && check_path(&attr->alt_ah_attr))
		return EINVAL;
	return mask & IBV_QP_AV ? check_path(&attr->ah_attr) : 0;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	if (fails_on(qp->context, "ibv_modify_qp"))
		return errno;
	LOCKED;
	struct queue_pair *pair = (struct queue_pair *)qp;
	enum ibv_qp_state to = attr_mask & IBV_QP_STATE ? attr->qp_state : qp->state;
	struct masks masks = {0, 0};
	const int given = attr_mask;
	attr_mask &= ~steps[pair->transport].ignored;
	if (pair->transport == RAW && settings.claims_pacing)
		attr_mask &= ~IBV_QP_RATE_LIMIT;
	if (pair->transport == DCT && to == IBV_QPS_ERR)
		log_change(pair, to, given); /* As the kernel logs a warning. */
	if (!find_masks(pair, to, &masks))
		return refuse(EINVAL, "the queue pair cannot go from its state to that one");
	if (settings.model == IWARP && (to == IBV_QPS_RTR || to == IBV_QPS_RTS) && to != qp->state)
		return refuse(EINVAL, "on iWARP only rdma_cm connects a queue pair");
	if (masks.required & ~attr_mask)
		return refuse(EINVAL, "the attribute mask lacks a bit that this change needs");
	if (attr_mask & ~(masks.required | masks.optional | IBV_QP_STATE))
		return refuse(EINVAL,
			      "the attribute mask has a bit that this change does not take");
	if (check_values(attr, attr_mask))
		return EINVAL;

	keep_values(&pair->attr, attr, given);
	if (attr_mask & IBV_QP_AV)
		pair->route = route_rates_to(attr->ah_attr.dlid);
	qp->state = to;
	log_change(pair, to, given);
	if (pair->transport == DCT && to == IBV_QPS_RTR)
		qp->qp_num = pair->number;
	if (to == IBV_QPS_RESET)
		empty_queues(pair);
	if (to == IBV_QPS_ERR && !settings.fast)
		fail(pair);
	advance_waiting();
	return 0;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		 struct ibv_qp_init_attr *init_attr)
{
	if (fails_on(qp->context, "ibv_query_qp"))
		return errno;
	(void)attr_mask;
	LOCKED;
	const struct queue_pair *pair = (struct queue_pair *)qp;
	*init_attr = pair->init;
	*attr = pair->attr;
	attr->qp_state = attr->cur_qp_state = qp->state;
	attr->cap = pair->init.cap;
	return 0;
}
