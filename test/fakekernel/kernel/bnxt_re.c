/*
 * Broadcom. The library owns the rings, whose sizes the driver works out again, and a context has
 * one doorbell for them all. No installed header has the formats.
 */
#include "card.h"

#include <rdma/bnxt_re-abi.h>

struct buffer {
	uint64_t address;
	uint32_t key, length;
};

/* Buffers or inline bytes follow, in slots of 16 bytes. */
struct header {
	uint8_t opcode, flags, slots, unused;
	/* An atomic has its remote key here. */
	uint32_t immediate;
	union {
		struct {
			uint32_t length, target_key, target, address_handle;
		} send;
		struct {
			uint32_t length, unused;
			uint64_t address;
			uint32_t key;
		} remote;
		struct {
			uint64_t address, operand, compare;
		} atomic;
		uint32_t receive_id;
	};
};

struct completion_entry {
	union {
		struct {
			uint64_t cookie;
			uint32_t next_request;
		} send;
		struct {
			uint32_t length, immediate;
			uint64_t cookie;
			uint16_t mac[3], source;
		} receive;
	};
	uint32_t summary, receive_id;
};

/* These two are newer than the installed header. */
struct context_request {
	uint64_t abilities;
};
struct queue_pair_request {
	uint64_t sends, receives, cookie, mask;
	uint32_t send_slots;
};

enum {
	SLOT = 16,
	HEADER_SLOTS = 2,
	FIXED_ENTRY = 128,
	MOST_SLOTS = 15,
	SPARE_SENDS = 128
};
enum {
	SIGNALLED = 0x01,
	INLINE = 0x10,
	KNOWS_VARIABLE_ENTRIES = 0x02
};
enum {
	OF_SEND = 0,
	OF_RC = 1,
	OF_UD = 2,
	TERMINAL = 14
};
enum {
	RING_SEND = 0,
	RING_RECEIVE = 1,
	RING_SHARED = 2,
	RING_POLLED = 4,
	RING_ARM = 6
};

static const struct code opcodes[] = {
	{IBV_WR_SEND, 0},
	{IBV_WR_SEND_WITH_IMM, 1},
	{IBV_WR_RDMA_WRITE, 4},
	{IBV_WR_RDMA_WRITE_WITH_IMM, 5},
	{IBV_WR_RDMA_READ, 6},
	{IBV_WR_ATOMIC_CMP_AND_SWP, 8},
	{IBV_WR_ATOMIC_FETCH_AND_ADD, 11},
};

static const struct code send_statuses[] = {
	{IBV_WC_LOC_QP_OP_ERR, 3}, {IBV_WC_SUCCESS, 0},		  {IBV_WC_LOC_LEN_ERR, 2},
	{IBV_WC_LOC_PROT_ERR, 4},  {IBV_WC_REM_INV_REQ_ERR, 6},	  {IBV_WC_REM_ACCESS_ERR, 7},
	{IBV_WC_REM_OP_ERR, 8},	   {IBV_WC_RNR_RETRY_EXC_ERR, 9}, {IBV_WC_RETRY_EXC_ERR, 10},
};

static const struct code receive_statuses[] = {
	{IBV_WC_LOC_QP_OP_ERR, 4},
	{IBV_WC_SUCCESS, 0},
	{IBV_WC_LOC_LEN_ERR, 2},
	{IBV_WC_LOC_PROT_ERR, 3},
};

static void heard(uint32_t context, uint64_t value)
{
	(void)context;
	uint32_t type = value >> 60, number = value >> 32 & 0xfffff, index = value & 0xffffff;
	struct queue_pair *queue_pair = find_object(QUEUE_PAIR, number);
	struct shared_queue *shared = find_object(SHARED_QUEUE, number);
	struct completion_queue *completions = find_object(COMPLETION_QUEUE, number);
	if (queue_pair && type == RING_SEND)
		queue_pair->sends.rung = index;
	if (queue_pair && type == RING_RECEIVE)
		queue_pair->receives.ring.rung = index;
	if (shared && type == RING_SHARED)
		shared->receives.ring.rung = index;
	if (completions && (type == RING_POLLED || type == RING_ARM)) {
		completions->read = index;
		completions->armed |= type == RING_ARM;
	}
}

static int open_card(struct command *command)
{
	/* A card would fall back to fixed entries, and a test of the others would then show
	 * nothing. */
	TAKE(command->driver_in, context_request, own);
	if (settings.variable_entries && !(own.abilities & KNOWS_VARIABLE_ENTRIES))
		return EOPNOTSUPP;
	command->context->first_page = share_pages(BNXT_RE_END_RESV_OFFT);
	GIVE(command->driver_out, bnxt_re_uctx_resp, .max_qp = MOST_OBJECTS,
	     .pg_size = sysconf(_SC_PAGESIZE), .cqe_sz = sizeof(struct completion_entry),
	     .max_cqd = 1 << 20,
	     .comp_mask = BNXT_RE_UCNTX_CMASK_HAVE_CCTX | BNXT_RE_UCNTX_CMASK_HAVE_MODE,
	     .chip_id0 = settings.variable_entries ? 0x1760 : 0x1750,
	     .mode = settings.variable_entries);
	return 0;
}

static void describe(struct command *command, struct ib_uverbs_query_device_resp *device)
{
	(void)command;
	device->vendor_id = 0x14e4;
	device->vendor_part_id = settings.variable_entries ? 0x1760 : 0x1750;
	device->max_qp_wr = device->max_srq_wr = 32767;
	device->max_sge =
		(settings.variable_entries ? MOST_SLOTS : FIXED_ENTRY / SLOT) - HEADER_SLOTS;
	device->max_srq_sge = FIXED_ENTRY / SLOT - HEADER_SLOTS;
	device->max_qp_rd_atom = device->max_qp_init_rd_atom = 126;
	device->atomic_cap = IBV_ATOMIC_GLOB;
	device->max_srq = MOST_OBJECTS;
}

static void offer_doorbell(struct command *command, uint32_t number)
{
	struct context *context = command->context;
	if (!context->doorbell.memory)
		context->doorbell = create_doorbell(heard, context->object.number);
	GIVE(command->driver_out, bnxt_re_pd_resp, .pdid = number, .dbr = context->doorbell.key);
}

static void name_address(struct command *command, uint32_t number)
{
	memcpy((uint8_t *)command->context->first_page.memory + BNXT_RE_AVID_OFFT, &number,
	       sizeof(number));
}

static void adopt_completion_queue(struct command *command, struct completion_queue *queue,
				   uint32_t asked)
{
	TAKE(command->driver_in, bnxt_re_cq_req, own);
	queue->memory = (uint8_t *)own.cq_va;
	queue->entries = power_of_two(asked + 1);
	queue->entry_size = sizeof(struct completion_entry);
	GIVE(command->driver_out, bnxt_re_cq_resp, .cqid = queue->object.number, .phase = 1);
}

/* One entry always stays empty, to tell a full ring from an empty one. */
static struct ring ring_at(uint64_t address, uint32_t depth, uint32_t entry_size)
{
	return (struct ring){.memory = (uint8_t *)address,
			     .units = address ? power_of_two(depth + 1) : 0,
			     .unit_size = entry_size};
}

static void adopt_shared_queue(struct command *command, struct shared_queue *queue, uint32_t depth,
			       uint32_t pieces)
{
	(void)pieces;
	TAKE(command->driver_in, bnxt_re_srq_req, own);
	queue->receives.ring = ring_at(own.srqva, depth, FIXED_ENTRY);
	GIVE(command->driver_out, bnxt_re_srq_resp, .srqid = queue->object.number);
}

static int adopt_queue_pair(struct command *command, struct queue_pair *queue_pair)
{
	if (queue_pair->type != IBV_QPT_RC && queue_pair->type != IBV_QPT_UD)
		return EOPNOTSUPP;
	TAKE(command->driver_in, queue_pair_request, own);
	const struct ibv_qp_cap *asked = &queue_pair->asked;
	queue_pair->cookie = own.cookie;
	queue_pair->sends = ring_at(own.sends, asked->max_send_wr + SPARE_SENDS, FIXED_ENTRY);
	queue_pair->receives.ring = ring_at(own.receives, asked->max_recv_wr, FIXED_ENTRY);
	if (settings.variable_entries) {
		queue_pair->sends.units = own.send_slots;
		queue_pair->sends.unit_size = SLOT;
		queue_pair->receives.ring.unit_size = SLOT * (HEADER_SLOTS + asked->max_recv_sge);
	}
	GIVE(command->driver_out, bnxt_re_qp_resp, .qpid = queue_pair->object.number);
	return 0;
}

/* The doorbell gives a place in the ring, so one past its end counts as too many. */
static uint32_t announced(const struct ring *ring)
{
	if (ring->rung >= ring->units)
		return ring->rung + 1;
	return (ring->rung + ring->units - ring->taken % ring->units) % ring->units;
}

static void read_buffers(const struct header *header, struct pieces *pieces)
{
	const struct buffer *buffers = (const void *)(header + 1);
	for (int i = 0; i < LESSER(header->slots, MOST_SLOTS) - HEADER_SLOTS; i++)
		add_piece(pieces, (struct piece){buffers[i].address, buffers[i].length,
						 buffers[i].key, false});
}

static void read_operands(const struct header *header, struct request *request)
{
	if (is_atomic(request->opcode)) {
		request->remote_address = header->atomic.address;
		request->remote_key = header->immediate;
		request->operand = header->atomic.operand;
		request->compare = header->atomic.compare;
		return;
	}
	request->states_length = true;
	request->stated_length = header->send.length;
	request->immediate = header->immediate;
	request->target = header->send.target;
	request->target_key = header->send.target_key;
	request->remote_address = header->remote.address;
	request->remote_key = header->remote.key;
}

static const char *read_request(const struct queue_pair *queue_pair, struct request *request)
{
	const struct header *header = (const void *)request->entry;
	int most = settings.variable_entries ? MOST_SLOTS : FIXED_ENTRY / SLOT;
	copy_send_entry(&queue_pair->sends, request->entry, (size_t)most * SLOT);
	request->units = settings.variable_entries ? header->slots : 1;
	request->signalled = header->flags & SIGNALLED;
	request->addressed = queue_pair->type == IBV_QPT_UD;
	if (header->slots < HEADER_SLOTS || header->slots > most)
		return "its count of slots fits no entry";
	if (!find_opcode(opcodes, COUNT(opcodes), header->opcode, &request->opcode))
		return "its opcode is unknown";
	if (request->addressed && !find_object(ADDRESS, header->send.address_handle))
		return "its address handle is unknown";
	read_operands(header, request);
	uint32_t room = (header->slots - HEADER_SLOTS) * SLOT;
	if (header->flags & INLINE)
		add_piece(&request->local,
			  (struct piece){(uintptr_t)(header + 1), LESSER(header->send.length, room),
					 0, true});
	else
		read_buffers(header, &request->local);
	return NULL;
}

static void read_receive(struct receive_queue *queue, struct receive *receive)
{
	const struct ring *ring = &queue->ring;
	const struct header *header =
		(const void *)(ring->memory + ring->taken % ring->units * ring->unit_size);
	receive->units = 1;
	receive->id = header->receive_id;
	read_buffers(header, &receive->pieces);
}

/* The last free place counts as unread when it is the only one, since it cannot be used. */
static uint32_t unread(struct completion_queue *queue)
{
	uint32_t count = (queue->written - queue->read) % queue->entries;
	return count == queue->entries - 1 ? queue->entries : count;
}

/* Each of these fills in an entry, and returns its summary without the phase. */
static uint32_t report_send(struct completion_entry *out, const struct completion *completion)
{
	const struct queue_pair *queue_pair = completion->queue_pair;
	out->send.cookie = completion->cookie;
	out->send.next_request = queue_pair->requests % queue_pair->sends.units;
	return own_code(send_statuses, COUNT(send_statuses), completion->status) << 8 |
	       (completion->last ? TERMINAL : OF_SEND) << 1;
}

static uint32_t report_receive(struct completion_entry *out, const struct completion *completion)
{
	enum {
		FROM_SHARED = 1,
		WITH_IMMEDIATE = 2,
		OF_WRITE = 8
	};
	const struct queue_pair *queue_pair = completion->queue_pair;
	out->receive.length = completion->length;
	out->receive.immediate = completion->immediate;
	out->receive.cookie = completion->cookie;
	out->receive.source = completion->source;
	out->receive_id = completion->id;
	uint32_t flags = (queue_pair->shared ? FROM_SHARED : 0) |
			 (has_immediate(completion->opcode) ? WITH_IMMEDIATE : 0) |
			 (is_send(completion->opcode) ? 0 : OF_WRITE);
	return flags << 16 |
	       own_code(receive_statuses, COUNT(receive_statuses), completion->status) << 8 |
	       (queue_pair->type == IBV_QPT_UD ? OF_UD : OF_RC) << 1;
}

static void write_completion(const struct completion_queue *queue, void *entry, bool lap,
			     const struct completion *completion)
{
	(void)queue;
	struct completion_entry *out = entry;
	uint32_t summary = completion->received ? report_receive(out, completion)
						: report_send(out, completion);
	__atomic_store_n(&out->summary, summary | !lap, __ATOMIC_RELEASE);
}

/* The instant card hears only the last doorbell before a poll. */
static uint32_t last_announced(const struct queue_pair *queue_pair, const struct ring *ring,
			       uint32_t type)
{
	uint64_t value = *(const uint64_t *)queue_pair->object.context->doorbell.memory;
	if (value >> 60 != type || (value >> 32 & 0xfffff) != queue_pair->object.number)
		return 0;
	return (value - ring->taken) & (ring->units - 1);
}

static uint32_t finish_requests(struct queue_pair *queue_pair)
{
	const struct ring ring = queue_pair->sends;
	uint32_t count = last_announced(queue_pair, &ring, RING_SEND);
	struct cursor cursor = cursor_of(queue_pair->send_completions);
	for (uint64_t unit = ring.taken; unit < ring.taken + count; unit++) {
		if (!(((const struct header *)unit_at(&ring, unit))->flags & SIGNALLED))
			continue;
		bool lap;
		struct completion_entry *out = next_entry(&cursor, &lap);
		out->send.cookie = queue_pair->cookie;
		out->send.next_request = (unit + 1) & (ring.units - 1);
		out->summary = OF_SEND << 1 | !lap;
	}
	queue_pair->sends.taken += count;
	queue_pair->send_completions->written = cursor.written;
	return count;
}

static uint32_t finish_receives(struct queue_pair *queue_pair)
{
	const struct ring ring = queue_pair->receives.ring;
	uint32_t count = last_announced(queue_pair, &ring, RING_RECEIVE);
	if (!count)
		return 0;
	uint32_t length = arriving_length(queue_pair);
	uint32_t kind = queue_pair->type == IBV_QPT_UD ? OF_UD : OF_RC;
	struct cursor cursor = cursor_of(queue_pair->receive_completions);
	for (uint64_t unit = ring.taken; unit < ring.taken + count; unit++) {
		bool lap;
		struct completion_entry *out = next_entry(&cursor, &lap);
		out->receive.length = length;
		out->receive.cookie = queue_pair->cookie;
		out->receive_id = ((const struct header *)unit_at(&ring, unit))->receive_id;
		out->summary = kind << 1 | !lap;
	}
	queue_pair->receives.ring.taken += count;
	queue_pair->receive_completions->written = cursor.written;
	return count;
}

const struct card bnxt_re_card = {
	.largest_send = 1 << 30,
	.library_flushes = true,
	.open = open_card,
	.describe = describe,
	.create_domain = offer_doorbell,
	.create_address = name_address,
	.create_completion_queue = adopt_completion_queue,
	.create_shared_queue = adopt_shared_queue,
	.create_queue_pair = adopt_queue_pair,
	.announced = announced,
	.read_request = read_request,
	.read_receive = read_receive,
	.unread = unread,
	.write_completion = write_completion,
	.finish_requests = finish_requests,
	.finish_receives = finish_receives,
};
