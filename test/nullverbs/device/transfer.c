/* Executing one request: the checks that the two cards make, and its effect on memory. */
#include "nullverbs.h"

#include <endian.h>

static uint64_t unreliable_messages;

/* A request on its way, with the local memory that it reads or fills. */
struct transfer {
	struct queue_pair *from, *to;
	const struct request *request;
	struct spans local;
};

static enum ibv_wc_status reject(enum ibv_wc_status status, const char *reason)
{
	explain(reason);
	return status;
}

static enum ibv_wc_status check_local(struct queue_pair *pair, struct request *request,
				      struct spans *local)
{
	const struct ibv_send_wr *wr = &request->wr;
	if (request->length > (pair->init.qp_type == IBV_QPT_UD ? PORT_MTU : MAX_MESSAGE))
		return reject(IBV_WC_LOC_LEN_ERR, "the message is too long for its transport");
	if (is_atomic(wr->opcode) && request->length != sizeof(uint64_t))
		return reject(IBV_WC_LOC_LEN_ERR, "an atomic is not 8 bytes long");
	if (fetches(wr->opcode) && !pair->attr.max_rd_atomic)
		return reject(IBV_WC_LOC_QP_OP_ERR, "a read or atomic with max_rd_atomic 0");
	if (wr->send_flags & IBV_SEND_INLINE)
		*local = single_span(request->bytes, request->length);
	else if (!resolve_local(pair->verbs.qp_base.pd, request->sges, wr->num_sge,
				fetches(wr->opcode) ? IBV_ACCESS_LOCAL_WRITE : 0, local))
		return IBV_WC_LOC_PROT_ERR;
	if (is_atomic(wr->opcode) && wr->wr.atomic.remote_addr % sizeof(uint64_t))
		return reject(IBV_WC_REM_INV_REQ_ERR, "an atomic's address is not a multiple of 8");
	return IBV_WC_SUCCESS;
}

static bool qkey_matches(const struct transfer *transfer)
{
	/* A Q_Key with its top bit set stands for the sender's own. */
	uint32_t qkey = transfer->request->wr.wr.ud.remote_qkey;
	return (qkey >> 31 ? transfer->from->attr.qkey : qkey) == transfer->to->attr.qkey;
}

/* Whether the target takes packets from this sender and, on RC, its answers find their way back. */
static bool target_listens(const struct transfer *transfer, const struct device *device)
{
	const struct queue_pair *from = transfer->from;
	const struct queue_pair *to = transfer->to;
	if (!to || to->device != device || to->init.qp_type != from->init.qp_type)
		return false;
	if (to->verbs.qp_base.state != IBV_QPS_RTR && to->verbs.qp_base.state != IBV_QPS_RTS)
		return false;
	if (to->init.qp_type == IBV_QPT_UD)
		return qkey_matches(transfer);
	if (to->init.qp_type == IBV_QPT_UC)
		return true;
	return to->attr.dest_qp_num == from->verbs.qp_base.qp_num &&
	       follow_path(&to->attr.ah_attr) == from->device &&
	       ((to->attr.rq_psn ^ from->attr.sq_psn) & NUMBER_MASK) == 0;
}

static struct completion arrival(const struct transfer *transfer, enum ibv_wc_opcode opcode)
{
	const struct ibv_send_wr *wr = &transfer->request->wr;
	bool immediate = wr->opcode != IBV_WR_SEND;
	return (struct completion){
		.opcode = opcode,
		.length = transfer->request->length,
		.flags = immediate ? IBV_WC_WITH_IMM : 0,
		.immediate = immediate ? wr->imm_data : 0,
		.source_number = transfer->from->verbs.qp_base.qp_num,
		.source_lid = transfer->from->device->lid,
		.solicited = wr->send_flags & IBV_SEND_SOLICITED,
	};
}

static void write_route_header(const struct transfer *transfer, const struct spans *buffer)
{
	enum {
		VERSION = 6,
		NEXT_IS_TRANSPORT = 0x1b
	};
	const struct ibv_global_route *route = &transfer->request->path.grh;
	struct ibv_grh header = {
		.version_tclass_flow =
			htobe32(VERSION << 28 | route->traffic_class << 20 | route->flow_label),
		.paylen = htobe16(transfer->request->length),
		.next_hdr = NEXT_IS_TRANSPORT,
		.hop_limit = route->hop_limit,
		.sgid = gid_of(transfer->from->device),
		.dgid = route->dgid,
	};
	struct spans source = single_span(&header, sizeof(header));
	copy_spans(buffer, 0, &source, sizeof(header));
}

static enum ibv_wc_status fail_receive(struct queue_pair *pair, enum ibv_wc_status status)
{
	complete_receive(pair, (struct completion){.opcode = IBV_WC_RECV, .status = status});
	fail(pair);
	return status == IBV_WC_LOC_LEN_ERR ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_REM_OP_ERR;
}

static enum ibv_wc_status deliver_send(const struct transfer *transfer)
{
	struct queue_pair *to = transfer->to;
	const struct receive *receive = next_receive(to);
	if (!receive)
		return IBV_WC_RNR_RETRY_EXC_ERR;
	struct spans buffer;
	struct ibv_pd *pd = to->init.srq ? to->init.srq->pd : to->verbs.qp_base.pd;
	if (!resolve_local(pd, receive->sges, receive->sge_count, IBV_ACCESS_LOCAL_WRITE, &buffer))
		return fail_receive(to, IBV_WC_LOC_PROT_ERR);
	/* A datagram's payload follows the room for a route header, whether it has one or not. */
	uint32_t header = to->init.qp_type == IBV_QPT_UD ? sizeof(struct ibv_grh) : 0;
	if (header + transfer->local.length > buffer.length)
		return fail_receive(to, reject(IBV_WC_LOC_LEN_ERR, "the receive is too short"));

	struct completion entry = arrival(transfer, IBV_WC_RECV);
	entry.length += header;
	if (header && transfer->request->path.is_global) {
		write_route_header(transfer, &buffer);
		entry.flags |= IBV_WC_GRH;
	}
	move_message(&buffer, header, &transfer->local);
	complete_receive(to, entry);
	return IBV_WC_SUCCESS;
}

static bool open_remote(const struct transfer *transfer, unsigned access, struct spans *remote)
{
	const struct ibv_send_wr *wr = &transfer->request->wr;
	uint32_t length = transfer->request->length;
	struct ibv_sge range = {wr->wr.rdma.remote_addr, length, wr->wr.rdma.rkey};
	if (is_atomic(wr->opcode))
		range = (struct ibv_sge){wr->wr.atomic.remote_addr, length, wr->wr.atomic.rkey};
	if (!(transfer->to->attr.qp_access_flags & access)) {
		explain("the target queue pair does not grant this access");
		return false;
	}
	return resolve_remote(transfer->to->verbs.qp_base.pd, range, access, remote);
}

static enum ibv_wc_status deliver_write(const struct transfer *transfer)
{
	bool immediate = transfer->request->wr.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	struct spans remote;
	if (!open_remote(transfer, IBV_ACCESS_REMOTE_WRITE, &remote))
		return IBV_WC_REM_ACCESS_ERR;
	if (immediate && !next_receive(transfer->to))
		return IBV_WC_RNR_RETRY_EXC_ERR;
	move_message(&remote, 0, &transfer->local);
	if (immediate)
		complete_receive(transfer->to, arrival(transfer, IBV_WC_RECV_RDMA_WITH_IMM));
	return IBV_WC_SUCCESS;
}

/* The device's lock makes this atomic among requests, which is all that IBV_ATOMIC_HCA promises. */
static uint64_t apply_atomic(const struct ibv_send_wr *wr, uint8_t *target)
{
	uint64_t before = 0;
	memcpy(&before, target, sizeof(before));
	uint64_t after = before + wr->wr.atomic.compare_add;
	if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP)
		after = before == wr->wr.atomic.compare_add ? wr->wr.atomic.swap : before;
	memcpy(target, &after, sizeof(after));
	return before;
}

static enum ibv_wc_status deliver_fetch(const struct transfer *transfer)
{
	const struct ibv_send_wr *wr = &transfer->request->wr;
	bool atomic = is_atomic(wr->opcode);
	if (transfer->from->attr.max_rd_atomic > transfer->to->attr.max_dest_rd_atomic)
		return reject(IBV_WC_REM_INV_REQ_ERR,
			      "max_rd_atomic is above the peer's max_dest_rd_atomic");
	struct spans remote;
	if (!open_remote(transfer, atomic ? IBV_ACCESS_REMOTE_ATOMIC : IBV_ACCESS_REMOTE_READ,
			 &remote))
		return IBV_WC_REM_ACCESS_ERR;
	uint64_t before = 0;
	if (atomic) {
		before = apply_atomic(wr, remote.items[0].start);
		remote = single_span(&before, sizeof(before));
	}
	move_message(&transfer->local, 0, &remote);
	return IBV_WC_SUCCESS;
}

/* Ends that disagree on the path MTU get along only while messages fit the smaller one. */
static bool packets_fit(const struct transfer *transfer)
{
	enum ibv_mtu ours = transfer->from->attr.path_mtu;
	enum ibv_mtu theirs = transfer->to->attr.path_mtu;
	return ours == theirs ||
	       transfer->request->length <= 128U << (ours < theirs ? ours : theirs);
}

static enum ibv_wc_status deliver(struct transfer *transfer)
{
	const struct ibv_send_wr *wr = &transfer->request->wr;
	const struct queue_pair *from = transfer->from;
	uint32_t number =
		from->init.qp_type == IBV_QPT_UD ? wr->wr.ud.remote_qpn : from->attr.dest_qp_num;
	const struct device *device = follow_path(&transfer->request->path);
	if (device && in_another_process(number))
		return IBV_WC_SUCCESS;
	transfer->to = find_pair(number);
	if (!target_listens(transfer, device))
		return IBV_WC_RETRY_EXC_ERR;
	if (!packets_fit(transfer))
		return reject(IBV_WC_REM_INV_REQ_ERR, "the two ends have different path MTUs");
	if (is_send(wr->opcode))
		return deliver_send(transfer);
	return fetches(wr->opcode) ? deliver_fetch(transfer) : deliver_write(transfer);
}

enum ibv_wc_status execute(struct queue_pair *pair, struct request *request)
{
	struct transfer transfer = {.from = pair, .request = request};
	enum ibv_wc_status status = check_local(pair, request, &transfer.local);
	if (status != IBV_WC_SUCCESS)
		return status;
	/* An unreliable sender never learns what became of its message. */
	if (pair->init.qp_type != IBV_QPT_RC) {
		if (!settings.drop || ++unreliable_messages % settings.drop)
			deliver(&transfer);
		return IBV_WC_SUCCESS;
	}
	status = deliver(&transfer);
	if (status == IBV_WC_REM_ACCESS_ERR || status == IBV_WC_REM_INV_REQ_ERR)
		fail(transfer.to);
	return status;
}
