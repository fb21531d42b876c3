/* Whether a request finds its target, and whether that takes it. */
#include "transfer.h"

bool qkey_matches(const struct transfer *transfer)
{
	/* A Q_Key with its top bit set stands for the sender's own. */
	uint32_t qkey = transfer->request->to.key;
	return (qkey >> 31 ? transfer->from->attr.qkey : qkey) == transfer->to->attr.qkey;
}

static enum transport target_of(enum transport transport)
{
	if (transport == XRC_SEND)
		return XRC_RECV;
	return transport == DCI ? DCT : transport;
}

/* Whether the target takes packets from this sender and, on RC, its answers find their way back. */
static bool target_listens(const struct transfer *transfer, const struct device *device)
{
	const struct queue_pair *from = transfer->from;
	const struct queue_pair *to = transfer->to;
	if (!to || to->device != device || to->transport != target_of(from->transport))
		return false;
	if (!is_ready(to))
		return false;
	if (to->transport == UD || to->transport == SRD)
		return qkey_matches(transfer);
	if (to->transport == DCT)
		return transfer->request->to.key == to->access_key;
	if (to->transport == UC)
		return true;
	return to->attr.dest_qp_num == from->number &&
	       follow_path(&to->attr.ah_attr) == from->device &&
	       ((to->attr.rq_psn ^ from->attr.sq_psn) & NUMBER_MASK) == 0;
}

/* Ends that disagree on the path MTU get along only while messages fit the smaller one. */
static bool packets_fit(const struct transfer *transfer)
{
	enum ibv_mtu ours = transfer->from->attr.path_mtu;
	enum ibv_mtu theirs = transfer->to->attr.path_mtu;
	return ours == theirs ||
	       transfer->request->length <= 128U << (ours < theirs ? ours : theirs);
}

/* Fills in the transfer's target and shared queue. */
enum ibv_wc_status find_target(struct transfer *transfer, const struct device *device)
{
	const struct ibv_send_wr *wr = &transfer->request->wr;
	struct queue_pair *to = transfer->to = find_pair(transfer->request->to.number);
	if (!target_listens(transfer, device))
		return IBV_WC_RETRY_EXC_ERR;
	if (!packets_fit(transfer))
		return reject(IBV_WC_REM_INV_REQ_ERR, "the two ends have different path MTUs");
	if (to->transport == SRD && !is_send(wr->opcode) &&
	    !device->handles_to[transfer->from->device->lid - 1])
		return reject(IBV_WC_REM_OP_ERR, "the target has no address handle for the sender");
	transfer->shared = to->domain ? find_shared_queue(to->domain, wr->qp_type.xrc.remote_srqn)
				      : (struct shared_queue *)to->init.srq;
	if (to->domain && !transfer->shared)
		return reject(IBV_WC_REM_INV_REQ_ERR,
			      "the target's XRC domain has no shared queue with this number");
	return IBV_WC_SUCCESS;
}
