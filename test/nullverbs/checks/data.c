/* Data that moves, and the switches that spoil or slow it. */
#include "rig.h"

#include <poll.h>
#include <pthread.h>

static bool arrived(size_t offset)
{
	return memcmp(a.buffer, b.buffer + offset, MESSAGE) == 0 && b.buffer[offset + MESSAGE] == 0;
}

CHECK(write_gathers_and_carries_an_immediate, "NULLVERBS_DEVICES=2")
{
	open_ends(IBV_QPT_UC);
	prepare(IBV_WR_RDMA_WRITE_WITH_IMM);
	struct ibv_sge halves[] = {{local.addr, 5, local.lkey},
				   {local.addr + 5, MESSAGE - 5, local.lkey}};
	request.sg_list = halves;
	request.num_sge = 2;
	request.imm_data = 42;
	EXPECT(post_receive(&b, 0) == 0 && outcome() == IBV_WC_SUCCESS && arrived(0));
	struct ibv_wc wc = await(&b);
	EXPECT(wc.opcode == IBV_WC_RECV_RDMA_WITH_IMM && wc.imm_data == 42 &&
	       wc.byte_len == MESSAGE);
}

CHECK(read_and_atomics_fetch, "")
{
	uint64_t word = 0;
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_ATOMIC_FETCH_AND_ADD);
	request.wr.atomic.compare_add = 5;
	EXPECT(outcome() == IBV_WC_SUCCESS);
	request.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
	for (request.wr.atomic.swap = 8; request.wr.atomic.swap <= 9; request.wr.atomic.swap++)
		EXPECT(outcome() == IBV_WC_SUCCESS);
	memcpy(&word, a.buffer, sizeof(word));
	EXPECT(word == 8 && memcmp(b.buffer, &word, sizeof(word)) == 0);

	b.buffer[MESSAGE - 1] = 200;
	prepare(IBV_WR_RDMA_READ);
	EXPECT(outcome() == IBV_WC_SUCCESS && a.buffer[MESSAGE - 1] == 200 && arrived(0));
}

CHECK(reliable_send_waits_with_its_inline_copy, "")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_SEND);
	request.send_flags |= IBV_SEND_INLINE;
	EXPECT(post() == 0 && is_quiet(&a));
	uint8_t posted = a.buffer[0]++;
	EXPECT(post_receive(&b, BUFFER) == 0 && await(&a).status == IBV_WC_SUCCESS);
	struct ibv_wc wc = await(&b);
	EXPECT(wc.wr_id == BUFFER && wc.byte_len == MESSAGE && b.buffer[0] == posted);
}

CHECK(datagrams_need_a_receive_and_the_qkey, "")
{
	open_ends(IBV_QPT_UD);
	a.attr.ah_attr.is_global = 1;
	prepare(IBV_WR_SEND);
	EXPECT(outcome() == IBV_WC_SUCCESS && post_receive(&b, BUFFER) == 0 && is_quiet(&b));
	request.wr.ud.remote_qkey++;
	EXPECT(outcome() == IBV_WC_SUCCESS && is_quiet(&b));
	request.wr.ud.remote_qkey--;
	EXPECT(outcome() == IBV_WC_SUCCESS && arrived(40));
	struct ibv_wc wc = await(&b);
	EXPECT(wc.byte_len == 40 + MESSAGE && wc.src_qp == a.qp->qp_num &&
	       wc.wc_flags == IBV_WC_GRH);
	EXPECT(memcmp(b.buffer + 24, a.attr.ah_attr.grh.dgid.raw, 16) == 0);
}

CHECK(shared_queue_receives, "")
{
	open_ends(IBV_QPT_RC);
	b.init.srq = ibv_create_srq(b.pd, &(struct ibv_srq_init_attr){.attr = {1, 1, 0}});
	replace_pair(&b, ibv_create_qp(b.pd, &b.init));
	prepare(IBV_WR_SEND);
	for (int i = 0; i < 4 * DEPTH; i++) {
		EXPECT(post() == 0 && is_quiet(&b) && post_receive(&b, BUFFER) == 0);
		EXPECT(post_receive(&b, BUFFER) == ENOMEM);
		EXPECT(await(&b).qp_num == b.qp->qp_num && await(&a).status == IBV_WC_SUCCESS);
	}
	EXPECT(arrived(0) && ibv_destroy_srq(b.init.srq) == EBUSY);
}

CHECK(events_wake_a_sleeper_once, "NULLVERBS_LATENCY_NS=1000000")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_RDMA_WRITE);
	struct pollfd events = {.fd = a.channel->fd, .events = POLLIN};
	struct ibv_cq *cq = NULL;
	void *owner = NULL;
	EXPECT(ibv_req_notify_cq(a.cq, 0) == 0 && post() == 0 && poll(&events, 1, 20000) == 1);
	EXPECT(ibv_get_cq_event(a.channel, &cq, &owner) == 0 && cq == a.cq && owner == &a);
	EXPECT(await(&a).status == IBV_WC_SUCCESS && outcome() == IBV_WC_SUCCESS);
	EXPECT(poll(&events, 1, 0) == 0);
	EXPECT(ibv_destroy_qp(a.qp) == 0 && ibv_destroy_cq(a.cq) == EBUSY);
	ibv_ack_cq_events(a.cq, 1);
	EXPECT(ibv_destroy_cq(a.cq) == 0);
}

CHECK(one_message_is_corrupted, "NULLVERBS_CORRUPT=2")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_RDMA_WRITE);
	for (int message = 1; message <= 4; message++) {
		EXPECT(outcome() == IBV_WC_SUCCESS);
		int wrong = 0;
		for (int i = 0; i < MESSAGE; i++)
			wrong += a.buffer[i] != b.buffer[i];
		EXPECT(wrong == (message == 2));
	}
}

CHECK(every_third_message_is_dropped, "NULLVERBS_DROP=3")
{
	open_ends(IBV_QPT_UC);
	prepare(IBV_WR_SEND);
	for (int message = 1; message <= DEPTH; message++) {
		EXPECT(post_receive(&b, BUFFER) == 0 && outcome() == IBV_WC_SUCCESS);
		EXPECT(is_quiet(&b) == (message % 3 == 0));
	}
}

/* A lower bound on time holds however busy the machine is. At 1 Mb/s a byte takes 8 us. */
static void expect_link_rate(void)
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_RDMA_WRITE);
	uint64_t start_ns = clock_ns();
	for (int i = 0; i < DEPTH; i++)
		EXPECT(post() == 0);
	for (uint64_t done = 1; done <= DEPTH; done++) {
		EXPECT(await(&a).status == IBV_WC_SUCCESS);
		EXPECT(clock_ns() - start_ns >= done * MESSAGE * 8000 + 500000);
	}
}

CHECK(link_is_never_faster, "NULLVERBS_GBPS=0.001 NULLVERBS_LATENCY_NS=500000")
{
	expect_link_rate();
}

CHECK(fast_link_is_never_faster,
      "NULLVERBS_GBPS=0.001 NULLVERBS_LATENCY_NS=500000 NULLVERBS_FAST=1")
{
	expect_link_rate();
}

enum {
	STREAM = 500
};

static void *receive_stream(void *unused)
{
	for (uint32_t i = 0; i < STREAM; i++) {
		EXPECT(post_receive(&b, BUFFER) == 0);
		EXPECT(await(&b).imm_data == i && arrived(0));
	}
	return unused;
}

CHECK(two_threads_keep_order, "")
{
	open_ends(IBV_QPT_RC);
	prepare(IBV_WR_SEND_WITH_IMM);
	pthread_t receiver = 0;
	EXPECT(pthread_create(&receiver, NULL, receive_stream, NULL) == 0);
	for (; request.imm_data < STREAM; request.imm_data++) {
		if (request.imm_data >= DEPTH)
			EXPECT(await(&a).status == IBV_WC_SUCCESS);
		EXPECT(post() == 0);
	}
	pthread_join(receiver, NULL);
}
