/*
 * The least that a program can do with these verbs: one queue pair, one address, no clock in the
 * loop, and nothing looked at but each completion's status. It prints its messages a second.
 *
 * The test is compiled in, with -D for each of:
 *   VERB          WRITE, SEND, READ or RECEIVE
 *   MESSAGES      how many
 *   DEPTH         requests or receives in flight
 *   SIGNAL_EVERY  requests to a completion
 *   LIST          requests or receives to a call
 *   WR_API        1 to post with ibv_wr_*
 *   EXTENDED      1 to poll a single-threaded queue with ibv_start_poll
 *   RELAY         1 to post each successor between two calls of ibv_next_poll
 *   SRD           1 for EFA's transport, 0 for RC
 */
#include <infiniband/efadv.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef VERB
#define VERB WRITE
#define MESSAGES 64000000
#define DEPTH 128
#define SIGNAL_EVERY 64
#define LIST 1
#define WR_API 0
#define EXTENDED 0
#define RELAY 0
#define SRD 0
#endif

enum {
	WRITE = IBV_WR_RDMA_WRITE,
	SEND = IBV_WR_SEND,
	READ = IBV_WR_RDMA_READ,
	RECEIVE = -1
};
enum {
	OPCODE = VERB == RECEIVE ? SEND : VERB,
	/* So many are posted together, once there is room for them all. */
	GROUP = LIST > SIGNAL_EVERY ? LIST : SIGNAL_EVERY,
	/* The card learns of the entries that were taken only at ibv_end_poll. */
	ENTRIES = RELAY ? 2 * DEPTH - 1 : DEPTH,
	SIZE = 8,
	QKEY = 1,
	ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
		 (SRD ? 0 : IBV_ACCESS_REMOTE_WRITE)
};

static _Alignas(4096) char buffer[4096];
static struct ibv_sge sge;
static struct ibv_send_wr sends[GROUP];
static struct ibv_recv_wr receives[GROUP];
static struct ibv_ah *ah;
static uint32_t rkey, number;

static inline void need(bool holds, const char *what)
{
	if (__builtin_expect(holds, 1))
		return;
	(void)fprintf(stderr, "bare: cannot %s\n", what);
	_Exit(1);
}

/* With a thread domain, where the device has those, a queue pair takes no lock. */
static struct ibv_pd *for_one_thread(struct ibv_pd *pd)
{
	struct ibv_td *td = ibv_alloc_td(pd->context, &(struct ibv_td_init_attr){0});
	struct ibv_parent_domain_init_attr attributes = {.pd = pd, .td = td};
	struct ibv_pd *parent = td ? ibv_alloc_parent_domain(pd->context, &attributes) : NULL;
	return parent ? parent : pd;
}

/* libefa has extended queues, but none for a single thread. */
static struct ibv_cq *create_cq(struct ibv_context *context)
{
	struct ibv_cq_init_attr_ex attributes = {.cqe = ENTRIES};
	if (!SRD) {
		attributes.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS;
		attributes.flags = IBV_CREATE_CQ_ATTR_SINGLE_THREADED;
	}
	struct ibv_cq *cq = EXTENDED ? ibv_cq_ex_to_cq(ibv_create_cq_ex(context, &attributes))
				     : ibv_create_cq(context, DEPTH, NULL, NULL, 0);
	need(cq, "create a completion queue");
	return cq;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd)
{
	struct ibv_qp_init_attr_ex attributes = {
		.send_cq = create_cq(pd->context),
		.recv_cq = create_cq(pd->context),
		.cap = {DEPTH, DEPTH, 1, 1, 0},
		.qp_type = SRD ? IBV_QPT_DRIVER : IBV_QPT_RC,
		.sq_sig_all = SRD,
		.comp_mask = IBV_QP_INIT_ATTR_PD | (WR_API ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = for_one_thread(pd),
		.send_ops_flags = WR_API << OPCODE};
	struct efadv_qp_init_attr srd = {.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD};
	struct ibv_qp *qp = SRD ? efadv_create_qp_ex(pd->context, &attributes, &srd, sizeof(srd))
				: ibv_create_qp_ex(pd->context, &attributes);
	need(qp, "create a queue pair");
	return qp;
}

static void connect_to_itself(struct ibv_qp *qp, struct ibv_pd *pd)
{
	struct ibv_qp_attr attributes = {.path_mtu = IBV_MTU_4096,
					 .qkey = QKEY,
					 .dest_qp_num = qp->qp_num,
					 .qp_access_flags = ACCESS,
					 .ah_attr = {.dlid = 1, .is_global = 1, .port_num = 1},
					 .max_rd_atomic = 16,
					 .max_dest_rd_atomic = 16,
					 .port_num = 1};
	need(!ibv_query_gid(qp->context, 1, 0, &attributes.ah_attr.grh.dgid), "read the GID");
	const int masks[] = {
		[IBV_QPS_INIT] =
			IBV_QP_PKEY_INDEX | IBV_QP_PORT | (SRD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS),
		[IBV_QPS_RTR] = SRD ? 0
				    : IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
						IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
						IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN |
				(SRD ? 0
				     : IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
						 IBV_QP_MAX_QP_RD_ATOMIC)};
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		attributes.qp_state = state;
		need(!ibv_modify_qp(qp, &attributes, IBV_QP_STATE | masks[state]), "connect");
	}
	if (SRD)
		need((ah = ibv_create_ah(pd, &attributes.ah_attr)), "create an address handle");
	number = qp->qp_num;
}

static inline unsigned int flags_of(int index)
{
	return (index + 1) % SIGNAL_EVERY ? 0 : IBV_SEND_SIGNALED;
}

static void prepare_lists(const struct ibv_mr *mr)
{
	rkey = mr->rkey;
	sge = (struct ibv_sge){(uintptr_t)buffer, SIZE, mr->lkey};
	for (int i = 0; i < GROUP; i++) {
		bool last = (i + 1) % LIST == 0;
		sends[i] = (struct ibv_send_wr){.next = last ? NULL : &sends[i + 1],
						.sg_list = &sge,
						.num_sge = 1,
						.opcode = (enum ibv_wr_opcode)OPCODE,
						.send_flags = flags_of(i),
						.wr.rdma = {sge.addr, rkey}};
		receives[i] = (struct ibv_recv_wr){
			.next = last ? NULL : &receives[i + 1], .sg_list = &sge, .num_sge = 1};
	}
}

static inline void build(struct ibv_qp_ex *qp)
{
	if (OPCODE == (int)WRITE)
		ibv_wr_rdma_write(qp, rkey, (uintptr_t)buffer);
	else if (OPCODE == (int)READ)
		ibv_wr_rdma_read(qp, rkey, (uintptr_t)buffer);
	else
		ibv_wr_send(qp);
	if (SRD)
		ibv_wr_set_ud_addr(qp, ah, number, QKEY);
	ibv_wr_set_sge(qp, sge.lkey, (uintptr_t)buffer, SIZE);
}

/* Makes one call's worth of posts, the last of which has these flags. Returns an error number. */
static inline int post(struct ibv_qp *qp, unsigned int flags)
{
	struct ibv_qp_ex *builder = (struct ibv_qp_ex *)qp;
	struct ibv_send_wr *bad_send;
	struct ibv_recv_wr *bad_receive;
	if (VERB == RECEIVE)
		return ibv_post_recv(qp, receives, &bad_receive);
	if (!WR_API)
		return ibv_post_send(qp, &sends[flags ? GROUP - LIST : 0], &bad_send);
	ibv_wr_start(builder);
	if (LIST > 1)
		builder->wr_flags = flags_of(0);
	for (int i = 1; i < LIST; i++)
		build(builder);
	builder->wr_flags = flags;
	build(builder);
	return ibv_wr_complete(builder);
}

static inline int poll_all(struct ibv_qp *qp, struct ibv_cq *cq)
{
	static struct ibv_wc found[DEPTH];
	struct ibv_cq_ex *extended = (struct ibv_cq_ex *)cq;
	unsigned int failed = 0;
	int count = 0;
	if (!EXTENDED) {
		count = ibv_poll_cq(cq, DEPTH, found);
		for (int i = 0; i < count; i++)
			failed |= found[i].status;
	} else if (!ibv_start_poll(extended, &(struct ibv_poll_cq_attr){0})) {
		do {
			failed |= extended->status;
			if (RELAY)
				need(!post(qp, IBV_SEND_SIGNALED), "post");
		} while (++count < DEPTH - RELAY && !ibv_next_poll(extended));
		ibv_end_poll(extended);
	}
	need(count >= 0 && !failed, "complete");
	return count;
}

static __attribute__((noinline)) long run(struct ibv_qp *qp)
{
	struct ibv_cq *cq = VERB == RECEIVE ? qp->recv_cq : qp->send_cq;
	long completed = 0;
	/* libefa frees a request's place only at the poll after its completion. */
	for (long room = DEPTH - (RELAY && SRD); completed < MESSAGES;) {
		for (; room >= GROUP; room -= GROUP) {
			for (int i = 1; i < GROUP / LIST; i++)
				need(!post(qp, 0), "post");
			need(!post(qp, IBV_SEND_SIGNALED), "post");
		}
		long found = (long)poll_all(qp, cq) * SIGNAL_EVERY;
		room += RELAY ? 0 : found;
		completed += found;
	}
	return completed;
}

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	need(devices && devices[0], "find a device");
	struct ibv_context *context = ibv_open_device(devices[0]);
	need(context, "open the device");
	struct ibv_pd *pd = ibv_alloc_pd(context);
	need(pd, "allocate a protection domain");
	const struct ibv_mr *mr = ibv_reg_mr(pd, buffer, sizeof(buffer), ACCESS);
	need(mr, "register memory");
	struct ibv_qp *qp = create_qp(pd);
	connect_to_itself(qp, pd);
	prepare_lists(mr);

	double began = seconds();
	long completed = run(qp);
	printf("%.0f messages a second\n", (double)completed / (seconds() - began));
	return 0;
}
