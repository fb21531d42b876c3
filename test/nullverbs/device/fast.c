/*
 * Fast mode's post and poll path: no lock, no data, and only the checks that a driver makes in
 * software. One thread at a time may use a completion queue and the queue pairs on it.
 */
#include "queue_pair.h"

static struct completion_queue *send_queue_of(const struct queue_pair *pair)
{
	return (struct completion_queue *)pair->verbs.qp_base.send_cq;
}

static bool is_full(const struct queue_pair *pair)
{
	return pair->count.posted - pair->retired >= pair->init.cap.max_send_wr;
}

static inline struct completion *append_entry(struct queue_pair *pair, uint64_t wr_id,
					      enum ibv_wr_opcode opcode)
{
	struct completion_queue *queue = send_queue_of(pair);
	if (queue->tail - queue->head > queue->mask) {
		(void)fputs("nullverbs: completion queue overrun\n", stderr);
		abort();
	}
	struct completion *entry = &queue->ring[queue->tail++ & queue->mask];
	entry->owner = pair;
	entry->wr_id = wr_id;
	entry->sequence = pair->count.posted;
	entry->opcode = completion_opcode(opcode);
	pair->count.signalled++;
	return entry;
}

/* Inlined twice, so that the copy without a link model calls nothing and saves no registers. */
static inline __attribute__((always_inline)) int
post_list(struct queue_pair *pair, struct ibv_send_wr *wr, struct ibv_send_wr **bad, bool timed)
{
	pair->count.calls++;
	for (; wr; wr = wr->next) {
		if (pair->verbs.qp_base.state != IBV_QPS_RTS ||
		    wr->opcode > IBV_WR_ATOMIC_FETCH_AND_ADD) {
			*bad = wr;
			return EINVAL;
		}
		if (is_full(pair)) {
			*bad = wr;
			return ENOMEM;
		}
		uint32_t length = 0;
		for (int i = 0; i < wr->num_sge; i++)
			length += wr->sg_list[i].length;
		pair->count.posted++;
		pair->count.bytes += length;
		if (wr->send_flags & IBV_SEND_INLINE)
			pair->count.inlined++;
		uint64_t due_ns =
			timed ? send_over(pair, length, wr->opcode == IBV_WR_RDMA_READ) : 0;
		if (timed && settings.staged)
			due_ns = pass_stages(pair, due_ns);
		if (is_signalled(pair, wr->send_flags)) {
			struct completion *entry = append_entry(pair, wr->wr_id, wr->opcode);
			entry->due_ns = due_ns;
			entry->length = length;
		}
	}
	return 0;
}

static __attribute__((noinline)) int post_timed(struct queue_pair *pair, struct ibv_send_wr *wr,
						struct ibv_send_wr **bad)
{
	return post_list(pair, wr, bad, true);
}

int fast_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	return settings.timed ? post_timed(pair, wr, bad) : post_list(pair, wr, bad, false);
}

/* Nothing ever arrives, so a receive needs no record. */
int fast_post_receive(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	(void)qp, (void)wr, (void)bad;
	return 0;
}

int fast_poll(struct ibv_cq *cq, int most, struct ibv_wc *wc)
{
	struct completion_queue *queue = (struct completion_queue *)cq;
	uint64_t now = settings.timed ? now_ns() : 0;
	int taken = 0;
	for (; taken < most && queue->head != queue->tail; queue->head++) {
		const struct completion *entry = &queue->ring[queue->head & queue->mask];
		struct queue_pair *pair = entry->owner;
		bool early = entry->due_ns > now;
		if (early && pair->verbs.qp_base.state != IBV_QPS_ERR)
			break;
		pair->retired = entry->sequence;
		wc[taken++] = (struct ibv_wc){
			.wr_id = entry->wr_id,
			.status = early ? IBV_WC_WR_FLUSH_ERR : IBV_WC_SUCCESS,
			.opcode = entry->opcode,
			.byte_len = entry->length,
			.qp_num = pair->verbs.qp_base.qp_num,
		};
	}
	return taken;
}

static inline void build(struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	pair->open_entry = NULL;
	if (is_full(pair)) {
		pair->batch_error = ENOMEM;
		return;
	}
	pair->count.posted++;
	if (is_signalled(pair, qp->wr_flags))
		pair->open_entry = append_entry(pair, qp->wr_id, opcode);
}

static __attribute__((noinline)) void book_link(struct queue_pair *pair, uint64_t length)
{
	uint64_t due_ns = send_over(pair, length, pair->latest_read == pair->count.posted);
	if (settings.staged)
		due_ns = pass_stages(pair, due_ns);
	if (pair->open_entry)
		pair->open_entry->due_ns = due_ns;
}

static inline void set_length(struct ibv_qp_ex *qp, uint64_t length)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	pair->count.bytes += length;
	if (pair->open_entry)
		pair->open_entry->length = length;
	if (settings.timed)
		book_link(pair, length);
}

static void build_send(struct ibv_qp_ex *qp)
{
	build(qp, IBV_WR_SEND);
}

static void build_send_immediate(struct ibv_qp_ex *qp, __be32 immediate)
{
	(void)immediate;
	build(qp, IBV_WR_SEND_WITH_IMM);
}

static void build_write(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address)
{
	(void)rkey, (void)address;
	build(qp, IBV_WR_RDMA_WRITE);
}

static void build_write_immediate(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address,
				  __be32 immediate)
{
	(void)rkey, (void)address, (void)immediate;
	build(qp, IBV_WR_RDMA_WRITE_WITH_IMM);
}

static void build_read(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address)
{
	(void)rkey, (void)address;
	build(qp, IBV_WR_RDMA_READ);
	struct queue_pair *pair = (struct queue_pair *)qp;
	pair->latest_read = pair->count.posted;
}

static void build_add(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address, uint64_t add)
{
	(void)rkey, (void)address, (void)add;
	build(qp, IBV_WR_ATOMIC_FETCH_AND_ADD);
}

static void build_swap(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address, uint64_t compare,
		       uint64_t swap)
{
	(void)rkey, (void)address, (void)compare, (void)swap;
	build(qp, IBV_WR_ATOMIC_CMP_AND_SWP);
}

static void set_destination(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t number, uint32_t qkey)
{
	(void)qp, (void)ah, (void)number, (void)qkey;
}

static void set_target(struct mlx5dv_qp_ex *qp, struct ibv_ah *ah, uint32_t number, uint64_t key)
{
	(void)qp, (void)ah, (void)number, (void)key;
}

static void set_shared_queue(struct ibv_qp_ex *qp, uint32_t number)
{
	(void)qp, (void)number;
}

static void set_sge(struct ibv_qp_ex *qp, uint32_t lkey, uint64_t address, uint32_t length)
{
	(void)lkey, (void)address;
	set_length(qp, length);
}

static void set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *sges)
{
	uint64_t length = 0;
	for (size_t i = 0; i < count; i++)
		length += sges[i].length;
	set_length(qp, length);
}

static void set_inline(struct ibv_qp_ex *qp, void *address, size_t length)
{
	(void)address;
	((struct queue_pair *)qp)->count.inlined++;
	set_length(qp, length);
}

static void set_inline_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_data_buf *buffers)
{
	size_t length = 0;
	for (size_t i = 0; i < count; i++)
		length += buffers[i].length;
	set_inline(qp, NULL, length);
}

static void start_batch(struct ibv_qp_ex *qp)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	pair->batch_error = qp->qp_base.state == IBV_QPS_RTS ? 0 : EINVAL;
	pair->count_at_start.posted = pair->count.posted;
	pair->count_at_start.bytes = pair->count.bytes;
	pair->count_at_start.signalled = pair->count.signalled;
	pair->count_at_start.inlined = pair->count.inlined;
}

static void abort_batch(struct ibv_qp_ex *qp)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	send_queue_of(pair)->tail -= pair->count.signalled - pair->count_at_start.signalled;
	pair->count_at_start.calls = pair->count.calls;
	pair->count = pair->count_at_start;
}

static int complete_batch(struct ibv_qp_ex *qp)
{
	struct queue_pair *pair = (struct queue_pair *)qp;
	if (pair->batch_error)
		abort_batch(qp);
	else
		pair->count.calls++;
	return pair->batch_error;
}

void install_fast_builders(struct queue_pair *pair)
{
	struct ibv_qp_ex *qp = &pair->verbs;
	qp->wr_start = start_batch;
	qp->wr_complete = complete_batch;
	qp->wr_abort = abort_batch;
	qp->wr_send = build_send;
	qp->wr_send_imm = build_send_immediate;
	qp->wr_rdma_write = build_write;
	qp->wr_rdma_write_imm = build_write_immediate;
	qp->wr_rdma_read = build_read;
	qp->wr_atomic_fetch_add = build_add;
	qp->wr_atomic_cmp_swp = build_swap;
	qp->wr_set_ud_addr = set_destination;
	qp->wr_set_xrc_srqn = set_shared_queue;
	pair->mlx5.wr_set_dc_addr = set_target;
	qp->wr_set_sge = set_sge;
	qp->wr_set_sge_list = set_sge_list;
	qp->wr_set_inline_data = set_inline;
	qp->wr_set_inline_data_list = set_inline_list;
}
