#include "rig.h"

#include <stdlib.h>
#include <time.h>

struct end a, b;
struct ibv_send_wr request;
struct ibv_sge local;

static bool is_efa(void)
{
	const char *model = getenv("NULLVERBS_MODEL");
	return model && strcmp(model, "efa") == 0;
}

static void open_end(struct end *end, struct ibv_device *device, enum ibv_qp_type type)
{
	end->context = ibv_open_device(device);
	end->pd = ibv_alloc_pd(end->context);
	end->channel = ibv_create_comp_channel(end->context);
	end->cq = ibv_create_cq(end->context, 2 * DEPTH, end, end->channel, 0);
	end->mr = ibv_reg_mr(end->pd, end->buffer, BUFFER,
			     is_efa() ? IBV_ACCESS_LOCAL_WRITE
				      : ALL_ACCESS | IBV_ACCESS_RELAXED_ORDERING);
	end->init =
		(struct ibv_qp_init_attr){.send_cq = end->cq,
					  .recv_cq = end->cq,
					  .cap = {DEPTH, DEPTH, 2, 1, is_efa() ? MESSAGE : INLINE},
					  .qp_type = type};
	end->qp = ibv_create_qp(end->pd, &end->init);
	EXPECT(end->mr && end->qp);
}

static void aim(struct end *end, const struct end *peer)
{
	struct ibv_port_attr port;
	EXPECT(ibv_query_port(peer->context, 1, &port) == 0);
	end->attr = (struct ibv_qp_attr){
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = ALL_ACCESS,
		.ah_attr = {.dlid = port.lid, .is_global = !port.lid, .port_num = 1},
		.path_mtu = IBV_MTU_4096,
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = PSN,
		.sq_psn = PSN,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 1,
		.timeout = 1,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	EXPECT(ibv_query_gid(peer->context, 1, 0, &end->attr.ah_attr.grh.dgid) == 0);
}

void open_ends(enum ibv_qp_type type)
{
	int count = 0;
	struct ibv_device **devices = ibv_get_device_list(&count);
	open_end(&a, devices[0], type);
	open_end(&b, devices[count - 1], type);
	ibv_free_device_list(devices);
	aim(&a, &b);
	aim(&b, &a);
	for (int i = 0; i < BUFFER; i++) {
		a.buffer[i] = 1 + i % 251;
		b.buffer[i] = 0;
	}
}

void replace_pair(struct end *end, struct ibv_qp *qp)
{
	EXPECT(qp && ibv_destroy_qp(end->qp) == 0);
	end->qp = qp;
	aim(&a, &b);
	aim(&b, &a);
}

/* The tables of required attributes in ibv_modify_qp(3). */
int mask_for(const struct end *end, enum ibv_qp_state state)
{
	enum ibv_qp_type type = end->qp->qp_type;
	if (type == IBV_QPT_RAW_PACKET)
		return IBV_QP_STATE | (state == IBV_QPS_INIT ? IBV_QP_PORT : 0);
	bool datagram = type == IBV_QPT_UD || type == IBV_QPT_DRIVER;
	bool reliable = !datagram && type != IBV_QPT_UC;
	int mask = IBV_QP_STATE;
	if (state == IBV_QPS_INIT)
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			(datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTR && !datagram)
		mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	if (state == IBV_QPS_RTR && reliable)
		mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	if (state == IBV_QPS_RTS)
		mask |= IBV_QP_SQ_PSN;
	if (state == IBV_QPS_RTS && reliable)
		mask |= IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_TIMEOUT;
	return mask;
}

int modify(struct end *end, enum ibv_qp_state state, int mask)
{
	end->attr.qp_state = state;
	return ibv_modify_qp(end->qp, &end->attr, mask);
}

void bring_up(struct end *end, enum ibv_qp_state state)
{
	for (enum ibv_qp_state next = end->qp->state + 1; next <= state; next++)
		EXPECT(modify(end, next, mask_for(end, next)) == 0);
}

void connect_ends(void)
{
	bring_up(&a, IBV_QPS_RTS);
	bring_up(&b, IBV_QPS_RTS);
}

void prepare(enum ibv_wr_opcode opcode)
{
	bool atomic = opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
	connect_ends();
	local = (struct ibv_sge){(uintptr_t)a.buffer, atomic ? 8 : MESSAGE, a.mr->lkey};
	request = (struct ibv_send_wr){
		.opcode = opcode, .sg_list = &local, .num_sge = 1, .send_flags = IBV_SEND_SIGNALED};
	if (a.qp->qp_type == IBV_QPT_UD) {
		request.wr.ud.ah = ibv_create_ah(a.pd, &a.attr.ah_attr);
		request.wr.ud.remote_qpn = b.qp->qp_num;
		request.wr.ud.remote_qkey = QKEY;
	} else if (atomic) {
		request.wr.atomic.remote_addr = (uintptr_t)b.buffer;
		request.wr.atomic.rkey = b.mr->rkey;
	} else {
		request.wr.rdma.remote_addr = (uintptr_t)b.buffer;
		request.wr.rdma.rkey = b.mr->rkey;
	}
}

int post(void)
{
	struct ibv_send_wr *bad = NULL;
	int error = ibv_post_send(a.qp, &request, &bad);
	EXPECT(!error == !bad);
	return error;
}

int post_receive(struct end *end, uint32_t length)
{
	struct ibv_sge sge = {(uintptr_t)end->buffer, length, end->mr->lkey};
	struct ibv_recv_wr wr = {.wr_id = length, .sg_list = &sge, .num_sge = 1};
	struct ibv_recv_wr *bad = NULL;
	if (end->qp->srq)
		return ibv_post_srq_recv(end->qp->srq, &wr, &bad);
	return ibv_post_recv(end->qp, &wr, &bad);
}

struct ibv_qp_init_attr_ex extended_init(const struct end *end, enum ibv_qp_type type,
					 uint64_t operations)
{
	return (struct ibv_qp_init_attr_ex){
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = end->init.cap,
		.qp_type = type,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | (operations ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = end->pd,
		.send_ops_flags = operations};
}

uint64_t clock_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

struct ibv_wc await(struct end *end)
{
	uint64_t deadline_ns = clock_ns() + 20000000000ULL;
	struct ibv_wc wc;
	int taken = 0;
	while (!taken && clock_ns() < deadline_ns)
		taken = ibv_poll_cq(end->cq, 1, &wc);
	EXPECT(taken == 1);
	return wc;
}

bool is_quiet(struct end *end)
{
	struct ibv_wc wc;
	return ibv_poll_cq(end->cq, 1, &wc) == 0;
}

enum ibv_wc_status outcome(void)
{
	EXPECT(post() == 0);
	return await(&a).status;
}
