/* The raw Ethernet loops that the usual ones cannot stand for. Go fills in their state. */
#ifndef BANDSCOPE_FRAMES_H
#define BANDSCOPE_FRAMES_H

#include "queues.h"

enum {
	/* In these two, found replies had come and wanted were due. */
	FAILED_MISSING_REPLY = FIRST_TRANSPORT_FAILURE + 32,
	FAILED_STRAY_REPLY,
	/* In these two, found rules were in place, and code is the error number. */
	FAILED_RULE,
	FAILED_RULE_REMOVAL
};

enum {
	FRAME_BATCH = 64,
	REPLY_TIMEOUT_SECONDS = 3
};

/* Frames lie in count slots, stride bytes apart. */
struct frame_slots {
	uint64_t start, stride, count;
	uint32_t lkey;
};

/* One raw packet queue pair. Both of its queues complete in order. */
struct frame_queue {
	struct ibv_qp *qp;
	struct frame_slots outgoing, incoming;
	uint32_t size, send_flags;
	uint64_t send_depth, receive_depth, signal_every, reply_every;
	/* One word for each receive: when its reply was asked for, or its frame's length. */
	uint64_t *notes;
	struct pingpong pingpong;

	uint64_t posted, completed, unsignalled;
	uint64_t offered, received;
	struct ibv_wc found[FRAME_BATCH];
};

/* Flow rules that differ only in their ports. */
struct rule_set {
	struct ibv_qp **qps;
	uint64_t qp_count;
	struct ibv_flow_attr *rule;
	struct ibv_flow_spec_tcp_udp *ports; /* the last specification of rule */
	uint16_t first_port, first_source_port;
	struct ibv_flow **flows;
	uint64_t room, held;
};

bool frames_offer_all(struct frame_queue *queue, struct meter *meter);
void frames_ping(struct frame_queue *queue, struct meter *meter);
void frames_echo(struct frame_queue *queue, struct meter *meter);
void frames_burst(struct frame_queue *queue, struct meter *meter);
void frames_reply(struct frame_queue *queue, struct meter *meter);
void frames_forward(struct frame_queue *queue, struct meter *meter);
void frames_sniff(struct frame_queue *queue, struct meter *meter);
void frames_make_rules(struct rule_set *set, struct meter *meter);

INLINE bool fail_counting(struct meter *meter, int kind, int code, uint64_t found, uint64_t wanted)
{
	if (!meter_failed(meter))
		meter->failure = (struct failure){
			.kind = kind, .code = code, .found = found, .wanted = wanted};
	return false;
}

#endif
