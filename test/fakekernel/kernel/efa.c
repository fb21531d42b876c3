/* EFA. The driver owns the rings, and each has a doorbell of its own. No installed header has the
 * formats. */
#include "card.h"

#include <rdma/efa-abi.h>

struct buffer {
	uint32_t length, key;
	uint64_t address;
};

struct send_entry {
	uint16_t id;
	uint8_t operation, marks;
	uint16_t target;
	/* Of bytes when they are inline, and else of buffers. */
	uint16_t count;
	uint32_t immediate;
	uint16_t address_handle, unused;
	uint32_t target_key, spare[3];
	/* A read or a write has the remote buffer first. */
	struct buffer buffers[2];
};

struct receive_entry {
	uint64_t address;
	uint16_t id, length;
	uint32_t key_and_marks;
};

struct completion_entry {
	uint16_t id;
	uint8_t status, flags;
	uint16_t queue_pair, length, address_handle, source;
	uint32_t immediate;
	/* Only the longer kind of entry has room for this. */
	uint16_t length_high;
};

enum {
	OPERATION_MASK = 0x0f,
	IMMEDIATE = 0x10,
	INLINE = 0x20,
	DESCRIBES = 0x80
};
enum {
	PHASE = 0x01,
	FIRST = 0x04,
	LAST = 0x08,
	SIGNALLED = 0x10
};
enum {
	OF_SEND = 1 << 1,
	OF_RECEIVE = 2 << 1,
	WITH_IMMEDIATE = 1 << 3,
	OPERATION_SHIFT = 4,
	UNSOLICITED = 1 << 7
};
enum {
	KEY_MASK = 0xffffff,
	MOST_SENDS = 4096,
	MOST_INLINE = 32,
	CAN_WRITE = 1 << 5,
	CAN_SKIP_RECEIVES = 1 << 6
};

static const struct code opcodes[] = {
	{IBV_WR_SEND, 0},
	{IBV_WR_RDMA_READ, 1},
	{IBV_WR_RDMA_WRITE, 2},
	{IBV_WR_SEND_WITH_IMM, 0 | IMMEDIATE},
	{IBV_WR_RDMA_WRITE_WITH_IMM, 2 | IMMEDIATE},
};

static const struct code statuses[] = {
	{IBV_WC_LOC_QP_OP_ERR, 2},    {IBV_WC_SUCCESS, 0},
	{IBV_WC_WR_FLUSH_ERR, 1},     {IBV_WC_LOC_PROT_ERR, 5},
	{IBV_WC_LOC_LEN_ERR, 6},      {IBV_WC_REM_ACCESS_ERR, 7},
	{IBV_WC_RETRY_EXC_ERR, 9},    {IBV_WC_RNR_RETRY_EXC_ERR, 10},
	{IBV_WC_REM_INV_REQ_ERR, 11}, {IBV_WC_REM_OP_ERR, 12},
};

static int open_card(struct command *command)
{
	GIVE(command->driver_out, efa_ibv_alloc_ucontext_resp,
	     .cmds_supp_udata_mask =
		     EFA_USER_CMDS_SUPP_UDATA_QUERY_DEVICE | EFA_USER_CMDS_SUPP_UDATA_CREATE_AH,
	     .sub_cqs_per_cq = 1, .inline_buf_size = MOST_INLINE,
	     .max_llq_size = MOST_SENDS * sizeof(struct send_entry), .max_tx_batch = 16,
	     .min_sq_wr = 32);
	return 0;
}

static void describe(struct command *command, struct ib_uverbs_query_device_resp *device)
{
	device->vendor_id = 0x1d0f;
	device->vendor_part_id = 0xefa1;
	device->max_qp_wr = MOST_SENDS;
	device->max_sge = 2;
	GIVE(command->driver_out, efa_ibv_ex_query_device_resp, .max_sq_wr = MOST_SENDS,
	     .max_rq_wr = 32768, .max_sq_sge = 2, .max_rq_sge = 3, .max_rdma_size = 1 << 30,
	     .device_caps = EFA_QUERY_DEVICE_CAPS_RDMA_READ | EFA_QUERY_DEVICE_CAPS_RNR_RETRY |
			    EFA_QUERY_DEVICE_CAPS_CQ_NOTIFICATIONS |
			    EFA_QUERY_DEVICE_CAPS_CQ_WITH_SGID | CAN_WRITE |
			    (settings.features ? CAN_SKIP_RECEIVES : 0));
}

static void name_address(struct command *command, uint32_t number)
{
	GIVE(command->driver_out, efa_ibv_create_ah_resp, .efa_address_handle = number);
}

static void heard_completion_queue(uint32_t number, uint64_t value)
{
	struct completion_queue *queue = find_object(COMPLETION_QUEUE, number);
	if (!queue)
		return;
	queue->read = (uint16_t)value;
	queue->armed |= value >> 31 & 1;
}

/* A card gives a doorbell only to a queue with a channel. The strict one gives it to all, to show
 * overruns. */
static void build_completion_queue(struct command *command, struct completion_queue *queue,
				   uint32_t asked)
{
	TAKE(command->driver_in, efa_ibv_create_cq, own);
	size_t size = (size_t)asked * own.cq_entry_size;
	struct pages entries = share_pages(size);
	queue->memory = entries.memory;
	queue->entries = asked;
	queue->entry_size = own.cq_entry_size;
	GIVE(command->driver_out, efa_ibv_create_cq_resp,
	     .comp_mask = INSTANT ? 0 : EFA_CREATE_CQ_RESP_DB_OFF, .q_mmap_key = entries.key,
	     .q_mmap_size = size, .cq_idx = queue->object.number,
	     .db_mmap_key = create_doorbell(heard_completion_queue, queue->object.number).key);
}

struct ring_keys {
	uint64_t entries, doorbell;
};

static struct ring_keys build_ring(struct ring *ring, uint32_t size, uint32_t unit_size)
{
	struct pages entries = share_pages(size), doorbell = share_pages(sizeof(uint32_t));
	*ring = (struct ring){.memory = entries.memory,
			      .units = size / unit_size,
			      .unit_size = unit_size,
			      .counter = doorbell.memory};
	return (struct ring_keys){entries.key, doorbell.key};
}

static int build_queue_pair(struct command *command, struct queue_pair *queue_pair)
{
	if (queue_pair->type != IBV_QPT_UD && queue_pair->type != IBV_QPT_DRIVER)
		return EOPNOTSUPP;
	if (queue_pair->asked.max_inline_data > MOST_INLINE ||
	    queue_pair->asked.max_send_wr > MOST_SENDS)
		return EINVAL;
	TAKE(command->driver_in, efa_ibv_create_qp, own);
	/* The installed header ends before the flags, of which this is the first. */
	queue_pair->unsolicited = command->driver_in.size > 16 && command->driver_in.bytes[16] & 1;
	if (queue_pair->unsolicited)
		report_feature("unsolicited writes");
	struct ring_keys sends =
		build_ring(&queue_pair->sends, own.sq_ring_size, sizeof(struct send_entry));
	struct ring_keys receives = build_ring(&queue_pair->receives.ring, own.rq_ring_size,
					       sizeof(struct receive_entry));
	GIVE(command->driver_out, efa_ibv_create_qp_resp, .rq_mmap_key = receives.entries,
	     .rq_mmap_size = own.rq_ring_size, .rq_db_mmap_key = receives.doorbell,
	     .sq_db_mmap_key = sends.doorbell, .llq_desc_mmap_key = sends.entries);
	return 0;
}

static uint32_t announced(const struct ring *ring)
{
	return (uint16_t)(__atomic_load_n(ring->counter, __ATOMIC_ACQUIRE) - ring->taken);
}

static void add_buffer(struct request *request, const struct buffer *buffer)
{
	add_piece(&request->local,
		  (struct piece){buffer->address, buffer->length, buffer->key & KEY_MASK, false});
}

static const char *read_buffers(const struct send_entry *entry, struct request *request)
{
	if (!is_send(request->opcode)) {
		request->remote_address = entry->buffers[0].address;
		request->remote_key = entry->buffers[0].key;
		request->states_length = true;
		request->stated_length = entry->buffers[0].length;
		add_buffer(request, &entry->buffers[1]);
		return NULL;
	}
	bool inlined = entry->operation & INLINE;
	if (entry->count > (inlined ? sizeof(entry->buffers) : COUNT(entry->buffers)))
		return "it counts more than an entry holds";
	if (inlined)
		add_piece(&request->local,
			  (struct piece){(uintptr_t)entry->buffers, entry->count, 0, true});
	for (int i = 0; !inlined && i < entry->count; i++)
		add_buffer(request, &entry->buffers[i]);
	return NULL;
}

static const char *read_request(const struct queue_pair *queue_pair, struct request *request)
{
	const struct ring *ring = &queue_pair->sends;
	const struct send_entry *entry = (const void *)request->entry;
	copy_send_entry(ring, request->entry, sizeof(*entry));
	request->id = entry->id;
	request->units = 1;
	request->signalled = request->addressed = true;
	request->immediate = entry->immediate;
	request->target = entry->target;
	request->target_key = entry->target_key;
	uint8_t marks = FIRST | LAST | SIGNALLED | (ring->taken / ring->units % 2 ? PHASE : 0);
	if (!(entry->operation & DESCRIBES) || entry->marks != marks)
		return "it is of another lap, unsignalled, or only part of a request";
	if (!find_opcode(opcodes, COUNT(opcodes), entry->operation & (OPERATION_MASK | IMMEDIATE),
			 &request->opcode))
		return "its opcode is unknown";
	if (!find_object(ADDRESS, entry->address_handle))
		return "its address handle is unknown";
	return read_buffers(entry, request);
}

static void read_receive(struct receive_queue *queue, struct receive *receive)
{
	struct receive_entry entry;
	do {
		copy_from_ring(&queue->ring, queue->ring.taken + receive->units++, &entry,
			       sizeof(entry));
		add_piece(&receive->pieces, (struct piece){entry.address, entry.length,
							   entry.key_and_marks & KEY_MASK, false});
	} while (!(entry.key_and_marks >> 31) && receive->units < MOST_PIECES);
	receive->id = entry.id;
}

static uint32_t unread(struct completion_queue *queue)
{
	hear_doorbells();
	return (uint16_t)(queue->written - queue->read);
}

static void write_completion(const struct completion_queue *queue, void *entry, bool lap,
			     const struct completion *completion)
{
	struct completion_entry made = {
		.id = completion->id,
		.status = own_code(statuses, COUNT(statuses), completion->status),
		/* The phase stays that of the last lap until the rest is written. */
		.flags = lap,
		.queue_pair = completion->queue_pair->object.number,
		.length = completion->length,
		.source = completion->source,
		.immediate = completion->immediate,
		.length_high = completion->length >> 16};
	memcpy(entry, &made, LESSER(sizeof(made), queue->entry_size));
	int flags = (own_code(opcodes, COUNT(opcodes), completion->opcode) & OPERATION_MASK)
		    << OPERATION_SHIFT;
	flags |= completion->received ? OF_RECEIVE : OF_SEND;
	if (completion->received && has_immediate(completion->opcode))
		flags |= WITH_IMMEDIATE;
	if (completion->unsolicited)
		flags |= UNSOLICITED;
	__atomic_store_n(&((struct completion_entry *)entry)->flags, flags | !lap,
			 __ATOMIC_RELEASE);
}

static inline void finish(struct cursor *cursor, int flags, uint16_t number, uint16_t id,
			  uint16_t length)
{
	bool lap;
	struct completion_entry *out = next_entry(cursor, &lap);
	out->id = id;
	out->flags = flags | !lap;
	out->queue_pair = number;
	out->length = length;
}

static uint32_t finish_requests(struct queue_pair *queue_pair)
{
	const struct ring ring = queue_pair->sends;
	uint32_t count = announced(&ring), number = queue_pair->object.number;
	struct cursor cursor = cursor_of(queue_pair->send_completions);
	for (uint64_t unit = ring.taken; unit < ring.taken + count; unit++) {
		const struct send_entry *entry = unit_at(&ring, unit);
		int flags = (entry->operation & OPERATION_MASK) << OPERATION_SHIFT | OF_SEND;
		finish(&cursor, flags, number, entry->id, 0);
	}
	queue_pair->sends.taken += count;
	queue_pair->send_completions->written = cursor.written;
	return count;
}

static uint32_t finish_receives(struct queue_pair *queue_pair)
{
	const struct ring ring = queue_pair->receives.ring;
	uint32_t count = announced(&ring), number = queue_pair->object.number;
	struct cursor cursor = cursor_of(queue_pair->receive_completions);
	for (uint64_t unit = ring.taken; unit < ring.taken + count; unit++) {
		const struct receive_entry *entry = unit_at(&ring, unit);
		finish(&cursor, OF_RECEIVE, number, entry->id, entry->length);
	}
	queue_pair->receives.ring.taken += count;
	queue_pair->receive_completions->written = cursor.written;
	return count;
}

const struct card efa_card = {
	.largest_send = 8928,
	.ignores_access_flags = true,
	.open = open_card,
	.describe = describe,
	.create_address = name_address,
	.create_completion_queue = build_completion_queue,
	.create_queue_pair = build_queue_pair,
	.announced = announced,
	.read_request = read_request,
	.read_receive = read_receive,
	.unread = unread,
	.write_completion = write_completion,
	.finish_requests = finish_requests,
	.finish_receives = finish_receives,
};
