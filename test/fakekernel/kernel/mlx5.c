/* ConnectX. The library owns the rings, and counts what it has posted and polled in memory. */
#include "card.h"

#include <infiniband/mlx5dv.h>
#include <rdma/mlx5-abi.h>

enum {
	SEGMENT = 16,
	MOST_BLOCKS = 32768,
	READ_RECORD = 0,
	ARM_RECORD = 1
};
/* The installed headers predate the first two. */
enum {
	CAN_REORDER = 1 << 4,
	QP_REORDERS = 1 << 0,
	MOST_LOG_STREAMS = 4,
};
/* No value that the library writes to arm a queue is this one. */
static const uint32_t not_armed = UINT32_MAX;

static const struct code opcodes[] = {
	{IBV_WR_SEND, MLX5_OPCODE_SEND},
	{IBV_WR_SEND_WITH_IMM, MLX5_OPCODE_SEND_IMM},
	{IBV_WR_RDMA_WRITE, MLX5_OPCODE_RDMA_WRITE},
	{IBV_WR_RDMA_WRITE_WITH_IMM, MLX5_OPCODE_RDMA_WRITE_IMM},
	{IBV_WR_RDMA_READ, MLX5_OPCODE_RDMA_READ},
	{IBV_WR_ATOMIC_CMP_AND_SWP, MLX5_OPCODE_ATOMIC_CS},
	{IBV_WR_ATOMIC_FETCH_AND_ADD, MLX5_OPCODE_ATOMIC_FA},
};

static const struct code arrivals[] = {
	{IBV_WR_SEND, MLX5_CQE_RESP_SEND},
	{IBV_WR_SEND_WITH_IMM, MLX5_CQE_RESP_SEND_IMM},
	{IBV_WR_RDMA_WRITE_WITH_IMM, MLX5_CQE_RESP_WR_IMM},
};

static const struct code syndromes[] = {
	{IBV_WC_LOC_QP_OP_ERR, MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR},
	{IBV_WC_LOC_LEN_ERR, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR},
	{IBV_WC_LOC_PROT_ERR, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR},
	{IBV_WC_WR_FLUSH_ERR, MLX5_CQE_SYNDROME_WR_FLUSH_ERR},
	{IBV_WC_REM_INV_REQ_ERR, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR},
	{IBV_WC_REM_ACCESS_ERR, MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR},
	{IBV_WC_REM_OP_ERR, MLX5_CQE_SYNDROME_REMOTE_OP_ERR},
	{IBV_WC_RETRY_EXC_ERR, MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR},
	{IBV_WC_RNR_RETRY_EXC_ERR, MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR},
};

static int open_card(struct command *command)
{
	GIVE(command->driver_out, mlx5_ib_alloc_ucontext_resp, .qp_tab_size = 1 << 17,
	     .bf_reg_size = 512, .tot_bfregs = 16, .cache_line_size = 64, .max_sq_desc_sz = 1024,
	     .max_rq_desc_sz = 512, .max_send_wqebb = MOST_BLOCKS, .max_recv_wr = 32768,
	     .max_srq_recv_wr = 32767, .num_ports = 1,
	     .response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp), .cqe_version = 1,
	     .cmds_supp_uhw =
		     MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
	     .log_uar_size = 12, .num_uars_per_page = 1, .num_dyn_bfregs = 1024,
	     .dump_fill_mkey = NULL_KEY,
	     .comp_mask = settings.features ? MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_DUMP_FILL_MKEY : 0);
	return 0;
}

static void describe(struct command *command, struct ib_uverbs_query_device_resp *device)
{
	if (settings.features)
		GIVE(command->driver_out, mlx5_ib_query_device_resp,
		     .response_length = sizeof(struct mlx5_ib_query_device_resp),
		     .flags = CAN_REORDER, .dci_streams_caps = {MOST_LOG_STREAMS, 0},
		     .packet_pacing_caps = {.qp_rate_limit_min = 1000,
					    .qp_rate_limit_max = 100000000,
					    .supported_qpts = 1 << IBV_QPT_RAW_PACKET,
					    .cap_flags = MLX5_IB_PP_SUPPORT_BURST});
	device->vendor_id = 0x02c9;
	device->vendor_part_id = 4123;
	device->device_cap_flags = IBV_DEVICE_XRC | IBV_DEVICE_MANAGED_FLOW_STEERING;
	device->max_qp_wr = MOST_BLOCKS;
	device->max_sge = device->max_srq_sge = 30;
	device->max_qp_rd_atom = device->max_qp_init_rd_atom = 16;
	device->atomic_cap = IBV_ATOMIC_HCA;
	device->max_srq = MOST_OBJECTS;
	device->max_srq_wr = 32767;
}

static void adopt_completion_queue(struct command *command, struct completion_queue *queue,
				   uint32_t asked)
{
	TAKE(command->driver_in, mlx5_ib_create_cq, own);
	queue->memory = (uint8_t *)own.buf_addr;
	queue->entries = power_of_two(asked + 1);
	queue->entry_size = own.cqe_size;
	queue->record = (uint32_t *)own.db_addr;
	queue->record[ARM_RECORD] = not_armed;
	GIVE(command->driver_out, mlx5_ib_create_cq_resp, .cqn = queue->object.number);
}

static void adopt_shared_queue(struct command *command, struct shared_queue *queue, uint32_t depth,
			       uint32_t pieces)
{
	TAKE(command->driver_in, mlx5_ib_create_srq, own);
	queue->receives.ring =
		(struct ring){.memory = (uint8_t *)own.buf_addr,
			      .units = power_of_two(depth + 1),
			      .unit_size = power_of_two(SEGMENT * (1 + (pieces ? pieces : 1))),
			      .counter = (uint32_t *)own.db_addr};
	queue->cookie = own.uidx;
	GIVE(command->driver_out, mlx5_ib_create_srq_resp, .srqn = queue->object.number);
}

static int adopt_queue_pair(struct command *command, struct queue_pair *queue_pair)
{
	TAKE(command->driver_in, mlx5_ib_create_qp, own);
	bool raw = queue_pair->type == IBV_QPT_RAW_PACKET;
	if (own.sq_wqe_count > MOST_BLOCKS || (raw && !settings.ethernet))
		return EINVAL;
	queue_pair->cookie = own.uidx;
	if (own.flags & MLX5_QP_FLAG_DCI_STREAM)
		report_feature("%d streams", 1 << own.dci_streams.log_num_concurent);
	queue_pair->scatters_to_completion = own.flags & MLX5_QP_FLAG_SCATTER_CQE;
	queue_pair->dynamic_target = own.flags & MLX5_QP_FLAG_TYPE_DCT;
	if (queue_pair->dynamic_target)
		queue_pair->key = own.access_key;
	if (queue_pair->dynamic_target || queue_pair->type == IBV_QPT_XRC_RECV)
		return 0;
	const uint32_t *counters = (uint32_t *)own.db_addr;
	queue_pair->receives.ring = (struct ring){.memory = (uint8_t *)own.buf_addr,
						  .units = own.rq_wqe_count,
						  .unit_size = 1U << own.rq_wqe_shift,
						  .counter = &counters[MLX5_RCV_DBR]};
	uint64_t after_receives = own.buf_addr + ((uint64_t)own.rq_wqe_count << own.rq_wqe_shift);
	queue_pair->sends =
		(struct ring){.memory = (uint8_t *)(raw ? own.sq_buf_addr : after_receives),
			      .units = own.sq_wqe_count,
			      .unit_size = MLX5_SEND_WQE_BB,
			      .counter = &counters[MLX5_SND_DBR]};
	return 0;
}

static int modify(struct command *command, struct queue_pair *queue_pair, enum ibv_qp_state state)
{
	TAKE(command->in, ib_uverbs_ex_modify_qp, asked);
	TAKE(command->driver_in, mlx5_ib_modify_qp, own);
	if (own.comp_mask & QP_REORDERS)
		report_feature("any order on type %d", queue_pair->type);
	if (asked.base.attr_mask & IBV_QP_RATE_LIMIT)
		report_feature("%u kb/s, bursts of %u, packets of %u", asked.rate_limit,
			       own.burst_info.max_burst_sz, own.burst_info.typical_pkt_sz);
	if (!queue_pair->dynamic_target)
		return 0;
	if (state != IBV_QPS_INIT && state != IBV_QPS_RTR) {
		violation("state",
			  "a DC target cannot go to state %d, and the driver logs a warning",
			  state);
		return EINVAL;
	}
	GIVE(command->driver_out, mlx5_ib_modify_qp_resp,
	     .response_length = sizeof(struct mlx5_ib_modify_qp_resp),
	     .dctn = queue_pair->object.number);
	return 0;
}

static uint32_t announced(const struct ring *ring)
{
	return (uint16_t)(be32toh(__atomic_load_n(ring->counter, __ATOMIC_ACQUIRE)) - ring->taken);
}

static size_t whole_segments(size_t size)
{
	return (size + SEGMENT - 1) / SEGMENT * SEGMENT;
}

/* Each of these reads the segments at one place in an entry, and returns their size. */
static size_t read_transport(enum ibv_qp_type type, const void *at, struct request *request)
{
	if (type == IBV_QPT_XRC_SEND) {
		request->shared_queue = be32toh(*(const uint32_t *)at);
		return SEGMENT;
	}
	if (type == IBV_QPT_RAW_PACKET) {
		const struct mlx5_wqe_eth_seg *frame = at;
		uint16_t length = be16toh(frame->inline_hdr_sz) & 0xff;
		add_piece(&request->local,
			  (struct piece){(uintptr_t)frame->inline_hdr_start, length, 0, true});
		return whole_segments(offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start) + length);
	}
	if (type != IBV_QPT_UD && type != IBV_QPT_DRIVER)
		return 0;
	const struct mlx5_wqe_av *address = at;
	request->addressed = true;
	request->target = be32toh(address->dqp_dct) & 0xffffff;
	request->target_key =
		type == IBV_QPT_UD ? be32toh(address->key.qkey.qkey) : be64toh(address->key.dc_key);
	return sizeof(*address);
}

static size_t read_remote(const void *at, struct request *request)
{
	if (is_send(request->opcode))
		return 0;
	const struct mlx5_wqe_raddr_seg *remote = at;
	request->remote_address = be64toh(remote->raddr);
	request->remote_key = be32toh(remote->rkey);
	if (!is_atomic(request->opcode))
		return sizeof(*remote);
	const struct mlx5_wqe_atomic_seg *atomic = (const void *)(remote + 1);
	request->operand = be64toh(atomic->swap_add);
	request->compare = be64toh(atomic->compare);
	return sizeof(*remote) + sizeof(*atomic);
}

static size_t read_piece(const void *at, struct pieces *pieces)
{
	const struct mlx5_wqe_data_seg *data = at;
	uint32_t length = be32toh(data->byte_count) & ~MLX5_INLINE_SEG;
	if (!(be32toh(data->byte_count) & MLX5_INLINE_SEG)) {
		add_piece(pieces,
			  (struct piece){be64toh(data->addr), length, be32toh(data->lkey), false});
		return sizeof(*data);
	}
	add_piece(pieces,
		  (struct piece){(uintptr_t)at + sizeof(data->byte_count), length, 0, true});
	return whole_segments(sizeof(data->byte_count) + length);
}

static const char *read_request(const struct queue_pair *queue_pair, struct request *request)
{
	copy_send_entry(&queue_pair->sends, request->entry, sizeof(request->entry));
	const struct mlx5_wqe_ctrl_seg *control = (const void *)request->entry;
	uint32_t first = be32toh(control->opmod_idx_opcode), second = be32toh(control->qpn_ds);
	size_t size = (size_t)(second & 0x3f) * SEGMENT, at = sizeof(*control);
	static uint16_t last_stream;
	if (be16toh(control->dci_stream_channel_id) > last_stream) {
		last_stream = be16toh(control->dci_stream_channel_id);
		report_feature("stream %u", last_stream);
	}
	request->id = (uint16_t)queue_pair->sends.taken;
	request->units = (size + MLX5_SEND_WQE_BB - 1) / MLX5_SEND_WQE_BB;
	request->signalled = control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE;
	request->immediate = be32toh(control->imm);
	if ((uint16_t)(first >> 8) != request->id || second >> 8 != queue_pair->object.number)
		return "it bears another index or queue pair";
	if (!find_opcode(opcodes, COUNT(opcodes), (uint8_t)first, &request->opcode))
		return "its opcode is unknown";
	at += read_transport(queue_pair->type, request->entry + at, request);
	at += read_remote(request->entry + at, request);
	while (at < size)
		at += read_piece(request->entry + at, &request->local);
	return at == size ? NULL : "its size is not that of its segments";
}

static void read_receive(struct receive_queue *queue, struct receive *receive)
{
	const struct ring *ring = &queue->ring;
	receive->units = 1;
	receive->id = queue->shared ? queue->next : (uint16_t)ring->taken;
	const uint8_t *at = ring->memory + (size_t)(receive->id % ring->units) * ring->unit_size;
	const uint8_t *end = at + ring->unit_size;
	if (queue->shared) {
		queue->next = be16toh(((const struct mlx5_wqe_srq_next_seg *)at)->next_wqe_index);
		at += SEGMENT;
	}
	while (at < end &&
	       be32toh(((const struct mlx5_wqe_data_seg *)at)->lkey) != MLX5_INVALID_LKEY)
		at += read_piece(at, &receive->pieces);
}

static uint32_t unread(struct completion_queue *queue)
{
	if (queue->channel && __atomic_exchange_n(&queue->record[ARM_RECORD], not_armed,
						  __ATOMIC_SEQ_CST) != not_armed)
		queue->armed = true;
	uint32_t polled = be32toh(__atomic_load_n(&queue->record[READ_RECORD], __ATOMIC_ACQUIRE));
	return (queue->written - polled) & 0xffffff;
}

/*
 * A card may put a short payload in the completion, from where the library copies it. Here only a
 * payload for a GPU is marked so. The copy crashes, and so the bytes are left out.
 */
static int scatter_mark(const struct completion *completion)
{
	enum {
		LONGEST_IN_COMPLETION = 32
	};
	bool fits = completion->length && completion->length <= LONGEST_IN_COMPLETION;
	return fits && completion->filled_gpu && completion->queue_pair->scatters_to_completion
		       ? MLX5_INLINE_SCATTER_32
		       : 0;
}

static void write_completion(const struct completion_queue *queue, void *entry, bool lap,
			     const struct completion *completion)
{
	enum {
		HAS_ROUTE_HEADER = 1 << 28
	};
	/* The fields are at the end of an entry of either size. */
	struct mlx5_cqe64 *out = (struct mlx5_cqe64 *)((uint8_t *)entry + queue->entry_size) - 1;
	uint32_t opcode =
		completion->received ? 0 : own_code(opcodes, COUNT(opcodes), completion->opcode);
	int kind = completion->received ? own_code(arrivals, COUNT(arrivals), completion->opcode)
					: MLX5_CQE_REQ;
	bool routed = settings.ethernet && completion->queue_pair->type == IBV_QPT_UD;
	memset(out, 0, offsetof(struct mlx5_cqe64, op_own));
	out->flags_rqpn = htobe32(completion->source | (routed ? HAS_ROUTE_HEADER : 0));
	out->srqn_uidx = htobe32(completion->cookie);
	out->imm_inval_pkey = htobe32(completion->immediate);
	out->byte_cnt = htobe32(completion->length);
	out->sop_drop_qpn = htobe32(opcode << 24 | completion->queue_pair->object.number);
	out->wqe_counter = htobe16(completion->id);
	if (completion->status != IBV_WC_SUCCESS) {
		kind = completion->received ? MLX5_CQE_RESP_ERR : MLX5_CQE_REQ_ERR;
		((uint8_t *)out)[offsetof(struct mlx5_err_cqe, syndrome)] =
			own_code(syndromes, COUNT(syndromes), completion->status);
	}
	__atomic_store_n(&out->op_own, kind << 4 | scatter_mark(completion) | lap,
			 __ATOMIC_RELEASE);
}

static inline void finish(struct cursor *cursor, int kind, __be32 cookie, __be32 opcode_and_number,
			  uint16_t id, __be32 length)
{
	bool lap;
	uint8_t *entry = next_entry(cursor, &lap);
	struct mlx5_cqe64 *out = (struct mlx5_cqe64 *)(entry + cursor->entry_size) - 1;
	out->srqn_uidx = cookie;
	out->byte_cnt = length;
	out->sop_drop_qpn = opcode_and_number;
	out->wqe_counter = htobe16(id);
	out->op_own = kind << 4 | lap;
}

/* The first request's size and opcode stand for all that wait. */
static uint32_t finish_requests(struct queue_pair *queue_pair)
{
	const struct ring ring = queue_pair->sends;
	uint32_t units = announced(&ring), count = 0;
	if (!units)
		return 0;
	const struct mlx5_wqe_ctrl_seg *control = unit_at(&ring, ring.taken);
	uint32_t size = (be32toh(control->qpn_ds) & 0x3f) * SEGMENT;
	uint32_t step = (size + MLX5_SEND_WQE_BB - 1) / MLX5_SEND_WQE_BB;
	__be32 cookie = htobe32(queue_pair->cookie);
	__be32 name = htobe32(be32toh(control->opmod_idx_opcode) << 24 | queue_pair->object.number);
	struct cursor cursor = cursor_of(queue_pair->send_completions);
	for (uint64_t unit = ring.taken; unit < ring.taken + units; unit += step, count++) {
		control = unit_at(&ring, unit);
		if (control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE)
			finish(&cursor, MLX5_CQE_REQ, cookie, name, unit, 0);
	}
	queue_pair->sends.taken += units;
	queue_pair->send_completions->written = cursor.written;
	return count;
}

static uint32_t finish_receives(struct queue_pair *queue_pair)
{
	struct ring *ring = &queue_pair->receives.ring;
	uint32_t count = announced(ring);
	if (!count)
		return 0;
	__be32 length = htobe32(arriving_length(queue_pair)), cookie = htobe32(queue_pair->cookie);
	__be32 name = htobe32(queue_pair->object.number);
	struct cursor cursor = cursor_of(queue_pair->receive_completions);
	for (uint64_t unit = ring->taken, end = unit + count; unit < end; unit++)
		finish(&cursor, MLX5_CQE_RESP_SEND, cookie, name, unit, length);
	ring->taken += count;
	queue_pair->receive_completions->written = cursor.written;
	return count;
}

const struct card mlx5_card = {
	.largest_send = 1 << 30,
	.open = open_card,
	.describe = describe,
	.create_completion_queue = adopt_completion_queue,
	.create_shared_queue = adopt_shared_queue,
	.create_queue_pair = adopt_queue_pair,
	.modify_queue_pair = modify,
	.announced = announced,
	.read_request = read_request,
	.read_receive = read_receive,
	.unread = unread,
	.write_completion = write_completion,
	.finish_requests = finish_requests,
	.finish_receives = finish_receives,
};
