/* The objects behind the null device's handles, and what its files need of each other. */
#ifndef NULLVERBS_H
#define NULLVERBS_H

#include <errno.h>
#include <infiniband/efadv.h>
#include <infiniband/mlx5dv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The device shares a process with the program under test, so only verbs are visible. */
#pragma GCC visibility push(hidden)

enum {
	/* Two lines, because processors prefetch the neighbour of a line. */
	ISOLATION = 128,
	MAX_DEVICES = 2,
	/* A second port's LID is this much above the first's. */
	PORT_LID_STEP = 16,
	MAX_QUEUE_PAIRS = 1 << 14,
	MAX_REGIONS = 1 << 16,
	MAX_DEPTH = 1 << 15,
	MAX_COMPLETIONS = (1 << 22) - 1,
	MAX_SGE = 16,
	MAX_INLINE = 512,
	MAX_READ_DEPTH = 16,
	MAX_MESSAGE = 1 << 30,
	PORT_MTU = 4096,
	NUMBER_MASK = 0xffffff,
	MULTICAST_NUMBER = NUMBER_MASK,
	RETRY_FOR_EVER = 7,
	EFA_DEPTH = 4096,
	EFA_SGE = 2,
	EFA_INLINE = 32,
	EFA_MESSAGE = 8928,
	ETHERNET_FRAME = 9018,
};

enum model {
	GENERIC,
	MLX5,
	EFA,
	IWARP
};

/* Finer than ibv_qp_type, where each vendor's own is IBV_QPT_DRIVER. */
enum transport {
	RC,
	UC,
	UD,
	XRC_SEND,
	XRC_RECV,
	DCI,
	DCT,
	SRD,
	RAW,
	TRANSPORTS
};

#define NEVER UINT64_MAX

struct settings {
	_Alignas(ISOLATION) double ps_per_byte;
	uint64_t latency_ns, corrupt, drop;
	uint32_t part_id;
	int devices, ports;
	bool timed, fast, extended, port_down, explain;
	const char *log;
	enum model model;
	uint32_t rdma_size;
	const char *pcap, *changes, *fabric, *fail_name;
	uint64_t fail_call, fail_request, fail_receive, event_at;
	int fail_errno, fail_status, event;
	bool net_raw, ethernet, reorder, srd_read, srd_write;
};

struct device {
	struct ibv_device verbs;
	uint16_t lid;
	/* How many address handles lead from here to each device. */
	int handles_to[MAX_DEVICES];
	_Alignas(ISOLATION) _Atomic uint64_t link_free_ps;
};

struct context {
	struct verbs_context verbs;
	int users;
};

struct thread_domain {
	struct ibv_td verbs;
	int users;
};

struct domain {
	struct ibv_pd verbs;
	/* A parent domain protects memory as the domain it was made from; others point at
	 * themselves. */
	struct domain *protection;
	struct thread_domain *thread;
	int users;
};

struct address_handle {
	struct ibv_ah verbs;
	struct ibv_ah_attr path;
	struct device *reaches;
};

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
	/* Multicast groups and flow rules. */
	int attachments;
};

struct spans {
	int count;
	uint64_t length;
	struct span {
		uint8_t *start;
		uint64_t length;
	} items[MAX_SGE];
};

/* A request on its way, with the local memory that it reads or fills. */
struct transfer {
	struct queue_pair *from, *to;
	/* The target's shared queue, or the one that an XRC request names. */
	struct shared_queue *shared;
	struct request *request;
	struct spans local;
};

/* settings.c */
extern struct settings settings;
uint64_t now_ns(void);
void *allocate(size_t size);
/* These two report a refusal under NULLVERBS_EXPLAIN, set errno, and return it or NULL. */
int refuse(int error, const char *reason);
void *refuse_object(int error, const char *reason);
void explain(const char *reason);

/* link.c */
uint64_t transmit(struct device *device, uint64_t length);

/* progress.c. The lock guards every object, except on fast mode's post and poll path. */
void lock(void);
void unlock(void);
void advance(struct queue_pair *pair);
void advance_waiting(void);
bool work_is_due(void);
void stop_waiting(struct queue_pair *pair);
void fail(struct queue_pair *pair);
void start_thread(void *(*run)(void *));

/* Holds the lock until the enclosing block ends. */
static inline void unlock_scope(const int *unused)
{
	(void)unused;
	unlock();
}
#define LOCKED __attribute__((cleanup(unlock_scope), unused)) const int locked = (lock(), 0)

/* device.c */
void name_first_device(const char *name);
struct context *context_of(struct ibv_context *context);
union ibv_gid gid_of(const struct device *device);
struct device *device_with_lid(uint16_t lid);
struct device *device_with_gid(const union ibv_gid *gid);

/* model.c */
void pose_device(struct ibv_device *device);
void pose_limits(struct ibv_device_attr *attr);
void pose_port(struct ibv_port_attr *attr);
bool has_transport(enum transport transport);
uint64_t operations_of(enum transport transport);
uint64_t longest_message(enum transport transport, enum ibv_wr_opcode opcode);

/* xrc.c */
void offer_xrc(struct verbs_context *verbs);
void leave_domain(struct shared_queue *shared);
struct shared_queue *find_shared_queue(const struct extended_domain *domain, uint32_t number);

/* address.c */
int check_path(const struct ibv_ah_attr *path);
struct device *follow_path(const struct ibv_ah_attr *path);

/* domain.c */
struct ibv_td *alloc_thread_domain(struct ibv_context *context, struct ibv_td_init_attr *init);
int dealloc_thread_domain(struct ibv_td *td);
struct ibv_pd *alloc_parent_domain(struct ibv_context *context,
				   struct ibv_parent_domain_init_attr *init);

/* memory.c */
bool resolve_local(struct ibv_pd *pd, const struct ibv_sge *sges, int count, unsigned access,
		   struct spans *spans);
bool resolve_remote(struct ibv_pd *pd, struct ibv_sge range, unsigned access, struct spans *spans);

/* copy.c */
struct spans single_span(void *start, uint64_t length);
void copy_spans(const struct spans *to, uint64_t offset, const struct spans *from, uint64_t length);
void move_message(const struct spans *to, uint64_t offset, const struct spans *from);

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

/* number.c */
uint32_t assign_number(struct queue_pair *pair);
void release_number(uint32_t number);
struct queue_pair *find_pair(uint32_t number);
bool in_another_process(uint32_t number);
uint32_t own_block(void);

/* queue_pair.c */
struct ibv_qp *create_extended_pair(struct ibv_context *context, struct ibv_qp_init_attr_ex *init);
struct queue_pair *create_pair(struct ibv_context *context, const struct ibv_qp_init_attr_ex *init,
			       enum transport transport);
void empty_queues(struct queue_pair *pair);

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

/* post.c */
int stage(struct queue_pair *pair, const struct ibv_send_wr *wr, struct destination to,
	  uint64_t local_address);
void commit(struct queue_pair *pair);
int strict_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad);

/* builder.c */
void install_strict_builders(struct queue_pair *pair);

/* transfer.c. The two retry statuses mean that the request may be tried again. */
enum ibv_wc_status execute(struct queue_pair *pair, struct request *request);

enum ibv_wc_status deliver_here(struct transfer *transfer);
enum ibv_wc_status deliver_send(const struct transfer *transfer);

/* multicast.c */
void deliver_to_group(struct transfer *transfer);

/* flow.c */
void offer_flows(struct verbs_context *verbs);
void steer_frame(struct transfer *transfer);

/* frame.c. The headers of a frame, in the form that flow rules have. */
struct headers {
	struct ibv_flow_eth_filter ethernet;
	struct ibv_flow_ipv4_ext_filter ipv4;
	struct ibv_flow_ipv6_filter ipv6;
	struct ibv_flow_tcp_udp_filter ports;
	bool tagged, is_ipv4, is_ipv6, is_tcp, is_udp;
};
struct headers read_headers(const struct spans *frame);
void capture_frame(const struct spans *frame);

/* fabric.c */
void join_fabric(void);
enum ibv_wc_status hand_over(struct transfer *transfer, uint32_t block);
void hand_to_all(struct transfer *transfer);

/* fault.c */
enum kind {
	CONTEXT,
	DOMAIN,
	THREAD_DOMAIN,
	XRC_DOMAIN,
	REGION,
	CHANNEL,
	COMPLETION_QUEUE,
	SHARED_QUEUE,
	QUEUE_PAIR,
	HANDLE,
	MEMBERSHIP,
	FLOW,
	CM_CHANNEL,
	CM_ID,
	KINDS
};
/* These two are allocate and free for what the program must give back. */
void *create_object(enum kind kind, size_t size);
void destroy_object(enum kind kind, void *object);
void restart_faults(void);
/* Whether this call is the one to fail, with errno set. The second counts only when named. */
bool fails(const char *call);
bool fails_by_name(const char *call);
enum ibv_wc_status request_fault(struct queue_pair *pair);
enum ibv_wc_status receive_fault(void);

/* event.c */
void raise_event(struct queue_pair *pair, enum ibv_event_type type);
int forget_events(struct ibv_context *context, const void *object);

/* route.c */
bool qkey_matches(const struct transfer *transfer);
enum ibv_wc_status find_target(struct transfer *transfer, const struct device *device);

/* fast.c */
int fast_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
int fast_post_receive(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad);
int fast_poll(struct ibv_cq *cq, int most, struct ibv_wc *wc);
void install_fast_builders(struct queue_pair *pair);

/* log.c */
void remember_address(struct address_set *set, uint64_t address);
void write_log(const struct queue_pair *pair);
/* Returns NULL when the switch is unset or the file cannot be had. */
FILE *open_log(const char *path);
void close_log(FILE *log);

/* attributes.c */
void keep_values(struct ibv_qp_attr *kept, const struct ibv_qp_attr *attr, int mask);
void log_change(const struct queue_pair *pair, int mask);

static inline enum ibv_wc_status reject(enum ibv_wc_status status, const char *reason)
{
	explain(reason);
	return status;
}

static inline bool has_port(uint32_t number)
{
	return number >= 1 && number <= (uint32_t)settings.ports;
}

static inline bool addressed_by_gid(void)
{
	return settings.ethernet || settings.model == EFA;
}

/* Whether each request names its own destination. */
static inline bool is_addressed(const struct queue_pair *pair)
{
	return pair->transport == UD || pair->transport == SRD || pair->transport == DCI;
}

static inline bool is_multicast(const struct transfer *transfer)
{
	return transfer->from->transport == UD && transfer->request->to.number == MULTICAST_NUMBER;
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
