/* Queue pairs, and their requests from posting to completion. */
#ifndef QUEUE_PAIR_H
#define QUEUE_PAIR_H

#include "card.h"
#include "queue.h"

#pragma GCC visibility push(hidden)

/* Whom a request names, on transports that have no connection. The key is a Q_Key or DC's. */
struct destination {
	struct ibv_ah *handle;
	uint32_t number;
	uint64_t key;
};

/* A posted send request, with copies of all that the caller may change once the post returns. */
struct request {
	struct ibv_send_wr wr;
	struct ibv_ah_attr path;
	struct destination to;
	uint64_t length, due_ns, local_address;
	bool held, shuffled;
	union {
		struct ibv_sge sges[MAX_SGE];
		uint8_t bytes[MAX_INLINE];
	};
};

struct address_set {
	uint64_t *slots;
	size_t size, count;
};

struct counters {
	uint64_t posted, bytes, calls, signalled, inlined;
};

struct queue_pair {
	struct ibv_qp_ex verbs;
	struct ibv_qp_init_attr init;
	struct device *device;
	struct counters count;
	uint64_t retired;
	/* The operations that ibv_wr_* may build; none on a classic queue pair. */
	uint64_t operations;
	int batch_error;

	/* Fast mode: the entry of the request being built, and what to go back to on an abort. */
	struct completion *open_entry;
	struct counters count_at_start;

	/* Strict mode. Requests from executed to count.posted wait; staged ones follow them. */
	struct ibv_qp_attr attr;
	struct request *requests;
	struct draft *draft;
	uint64_t executed, staged, blocked_since_ns;
	struct receive_queue own_receives;
	struct address_set local_addresses, remote_addresses;
	struct queue_pair *next_waiting;
	enum ibv_wc_status blocked_by;
	bool waiting;

	enum transport transport;
	/* A DC target has this from the start, but shows it only from RTR. */
	uint32_t number;
	uint64_t access_key;
	struct extended_domain *domain;
	struct mlx5dv_qp_ex mlx5;
	bool scatters_to_completion;
	/* Multicast groups and flow rules. */
	int attachments;
	struct route_rates route;
	/* Fast mode: count.posted as it was once the latest read had been built. */
	uint64_t latest_read;
	/* Fast mode: the counts as they were at the latest request that passed the stages. */
	struct counters count_at_stages;
	uint64_t stages_due_ns;
};

/* stages.c */
uint64_t pass_stages(struct queue_pair *pair, uint64_t due_ns);

/* number.c */
uint32_t assign_number(struct queue_pair *pair);
void release_number(uint32_t number);
struct queue_pair *find_pair(uint32_t number);
bool in_another_process(uint32_t number);
uint32_t own_block(void);

/* queue_pair.c */
struct ibv_qp *create_extended_pair(struct ibv_context *context, struct ibv_qp_init_attr_ex *init);
struct queue_pair *create_pair(struct ibv_context *context, struct ibv_qp_init_attr_ex *init,
			       enum transport transport);
void empty_queues(struct queue_pair *pair);

/* post.c */
int stage(struct queue_pair *pair, const struct ibv_send_wr *wr, struct destination to,
	  uint64_t local_address);
void commit(struct queue_pair *pair);
int strict_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad);

/* builder.c */
void install_strict_builders(struct queue_pair *pair);

/* fast.c */
int fast_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
int fast_post_receive(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
int fast_poll(struct ibv_cq *cq, int most, struct ibv_wc *wc);
void install_fast_builders(struct queue_pair *pair);

/* progress.c */
void advance(struct queue_pair *pair);
void advance_waiting(void);
bool work_is_due(void);
void doze(void);
void stop_waiting(struct queue_pair *pair);
void fail(struct queue_pair *pair);

/* log.c */
void remember_address(struct address_set *set, uint64_t address);
void write_log(const struct queue_pair *pair);
/* Returns NULL when the switch is unset or the file cannot be had. */
FILE *open_log(const char *path);
void close_log(FILE *log);

/* attributes.c */
void keep_values(struct ibv_qp_attr *kept, const struct ibv_qp_attr *attr, int mask);
void log_change(const struct queue_pair *pair, enum ibv_qp_state to, int mask);

/* Whether each request names its own destination. */
static inline bool is_addressed(const struct queue_pair *pair)
{
	return pair->transport == UD || pair->transport == SRD || pair->transport == DCI;
}

/* A read's data takes the way back. */
static inline uint64_t send_over(const struct queue_pair *pair, uint64_t length, bool is_read)
{
	const struct route_rates *route = &pair->route;
	return transmit(pair->device, length, is_read ? route->back_gbps : route->out_gbps);
}

static inline bool is_ready(const struct queue_pair *pair)
{
	return pair->verbs.qp_base.state == IBV_QPS_RTR || pair->verbs.qp_base.state == IBV_QPS_RTS;
}

static inline bool is_reliable(const struct queue_pair *pair)
{
	return pair->transport != UC && pair->transport != UD && pair->transport != RAW;
}

static inline bool is_atomic(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static inline bool is_send(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
}

/* Reads and atomics bring data back, and count against the read depth. */
static inline bool fetches(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_RDMA_READ || is_atomic(opcode);
}

static inline bool is_signalled(const struct queue_pair *pair, unsigned flags)
{
	return (flags & IBV_SEND_SIGNALED) || pair->init.sq_sig_all;
}

static inline enum ibv_wc_opcode completion_opcode(enum ibv_wr_opcode opcode)
{
	static const enum ibv_wc_opcode opcodes[] = {
		[IBV_WR_RDMA_WRITE] = IBV_WC_RDMA_WRITE,
		[IBV_WR_RDMA_WRITE_WITH_IMM] = IBV_WC_RDMA_WRITE,
		[IBV_WR_SEND] = IBV_WC_SEND,
		[IBV_WR_SEND_WITH_IMM] = IBV_WC_SEND,
		[IBV_WR_RDMA_READ] = IBV_WC_RDMA_READ,
		[IBV_WR_ATOMIC_CMP_AND_SWP] = IBV_WC_COMP_SWAP,
		[IBV_WR_ATOMIC_FETCH_AND_ADD] = IBV_WC_FETCH_ADD,
	};
	return opcodes[opcode];
}

static inline struct request *request_at(const struct queue_pair *pair, uint64_t sequence)
{
	return &pair->requests[sequence % pair->init.cap.max_send_wr];
}

#pragma GCC visibility pop

#endif
