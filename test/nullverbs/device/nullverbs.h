/* What every file of the null device needs: its limits, switches, refusals and lock. */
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
	/* Past the 64 that a test may load, so that its limit can be met. */
	MAX_DEVICES = 72,
	EVERY_DEVICE = MAX_DEVICES,
	/* A second port's LID is this much above the first's. */
	PORT_LID_STEP = 128,
	MAX_QUEUE_PAIRS = 1 << 14,
	MAX_REGIONS = 1 << 16,
	MAX_DEPTH = 1 << 15,
	MAX_COMPLETIONS = (1 << 22) - 1,
	MAX_SGE = 16,
	MAX_INLINE = 512,
	/* mlx5 counts a send queue in blocks, of which a request takes one or more. */
	BLOCK = 64,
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
	IWARP,
	BNXT,
	MANA
};

#define NEVER UINT64_MAX

/* What holds one card back. A rate of zero sets no limit. */
struct rates {
	double payload_gbps, link_gbps, uplink_gbps;
	/* The cards behind its uplink. */
	int first, last;
};

struct settings {
	_Alignas(ISOLATION) struct rates rates[MAX_DEVICES];
	uint64_t latency_ns, delay_every, delay_ns, corrupt, drop, silent_at;
	uint32_t part_id;
	int devices, ports, faulty_device;
	enum ibv_port_state port_state;
	bool timed, fast, extended, explain;
	const char *log;
	enum model model;
	uint32_t rdma_size, granted_inline, granted_depth;
	uint64_t corrupt_every;
	bool doze, only_sends_cross;
	const char *pcap, *changes, *fabric, *fail_name, *lacks;
	uint64_t fail_call, fail_request, fail_receive, event_at;
	int fail_errno, fail_status, event;
	bool net_raw, claims_pacing, ethernet, reorder, srd_read, srd_write;
	bool peermem;
	uint8_t congestion;
	int dmabuf_errno;
	const char *data_direct;
	/* The card's place on a simulated subnet. Without a LID it is on none. */
	uint16_t lid;
	uint64_t guid;
	const char *routes;
	uint64_t doorbell_ns, fetch_ns, poller_ns;
	bool staged;
};

/* settings.c */
extern struct settings settings;

/* support.c */
void start_clock(void);
uint64_t now_ns(void);
void *allocate(size_t size);
/* These two report a refusal under NULLVERBS_EXPLAIN, set errno, and return it or NULL. */
int refuse(int error, const char *reason);
void *refuse_object(int error, const char *reason);
void explain(const char *reason);

static inline enum ibv_wc_status reject(enum ibv_wc_status status, const char *reason)
{
	explain(reason);
	return status;
}

/* object.c */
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

/* progress.c. The lock guards every object, except on fast mode's post and poll path. */
void lock(void);
void unlock(void);
void start_thread(void *(*run)(void *));

/* Holds the lock until the enclosing block ends. */
static inline void unlock_scope(const int *unused)
{
	(void)unused;
	unlock();
}
#define LOCKED __attribute__((cleanup(unlock_scope), unused)) const int locked = (lock(), 0)

#pragma GCC visibility pop

#endif
