/* What every part of the stand-in shares. One lock guards all of it. */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
/* Takes a function of libc's place, without having to repeat its declaration. */
#define REPLACES(name) __asm__(name) __attribute__((visibility("default")))

/*
 * The instant card is a build of its own. Merely passing a spin lock on would slow a program that
 * takes locks, and spare one that takes none.
 */
#ifdef INSTANT
#define STRICT_REPLACES(name)
#define INSTANT_REPLACES(name) REPLACES(name)
#else
#define INSTANT 0
#define STRICT_REPLACES(name) REPLACES(name)
#define INSTANT_REPLACES(name)
#endif

enum {
	MOST_OBJECTS = 16384,
	MOST_PIECES = 32,
	PORT_MTU = 4096,
	ROUTE_HEADER = 40,
	/* No region has this key. With it mlx5 drops what is written. */
	NULL_KEY = 0x70,
};

/* settings.c */
struct settings {
	bool ethernet, variable_entries, hollow, dmabuf, peermem;
	bool features;
	const char *data_direct;
	long fail_request, fail_receive, fail_status, event_at, event;
	long corrupt, scribble, stray_doorbell;
	long time_requests, time_receives;
};
extern struct settings settings;
extern const struct card *card;

/* support.c */
void lock(void);
void unlock(void);
_Noreturn void die(const char *reason);
__attribute__((format(printf, 2, 3))) void violation(const char *check, const char *format, ...);
__attribute__((format(printf, 1, 2))) void report_feature(const char *format, ...);
uint32_t power_of_two(uint32_t least);

/* object.c */
enum kind {
	CONTEXT,
	DOMAIN,
	REGION,
	ADDRESS,
	CHANNEL,
	COMPLETION_QUEUE,
	SHARED_QUEUE,
	QUEUE_PAIR,
	FLOW,
	DMA_HANDLE,
};

/* An object's number is also its handle, its keys and its name on the wire. */
struct object {
	enum kind kind;
	uint32_t number;
	struct context *context;
	struct object *next, *domain;
	/* None of these can be destroyed before this one. */
	const void *needs[3];
	/* The library's name for it in events, and how many of each kind it was sent. */
	uint64_t user_handle;
	uint32_t async_events, completion_events;
};
extern struct object *objects;
void *create_object(struct context *context, enum kind kind, size_t size);
void *find_object(enum kind kind, uint32_t number);
bool is_needed(const struct object *object);
void destroy_object(struct object *object);

/* event.c */
struct channel {
	struct object object;
	int reader, writer;
};
struct channel *create_channel(struct context *context);
struct channel *find_channel(int reader);
void raise_event(struct object *object, enum ibv_event_type type);
void raise_completion_event(struct channel *channel, struct object *queue);
uint32_t withdraw_events(struct channel *channel, uint64_t user_handle);

/* pages.c */
struct pages {
	void *memory;
	/* The offset at which the library maps them. */
	uint64_t key;
};
struct pages share_pages(size_t size);
void *map_pages(const struct context *context, size_t size, int protection, uint64_t key);

/* doorbell.c */
struct pages create_doorbell(void (*heard)(uint32_t owner, uint64_t value), uint32_t owner);
void hear_doorbells(void);

struct context {
	struct object object;
	/* Counts from 1, and is the LID and the last byte of the GID. */
	int device;
	struct channel *events;
	struct pages first_page, doorbell;
};

/* ring.c */
struct ring {
	uint8_t *memory;
	uint32_t units, unit_size;
	/* Units that the card has taken since the start. */
	uint64_t taken;
	/* A card has either a counter in memory, or a doorbell whose last index is kept here. */
	const uint32_t *counter;
	uint32_t rung;
	/* Nothing more is read from a ring that made no sense. */
	bool broken;
};
struct queue_pair;
uint32_t waiting(struct queue_pair *user, struct ring *ring);
void copy_from_ring(const struct ring *ring, uint64_t unit, void *to, size_t size);
void copy_send_entry(const struct ring *ring, void *to, size_t size);

struct completion_queue {
	struct object object;
	uint8_t *memory;
	uint32_t entries, entry_size;
	uint64_t written;
	/* Where the library last said that it had read to, in the card's own terms. */
	uint32_t read;
	uint32_t *record;
	struct channel *channel;
	bool armed, broken;
	/* The instant card's lists of who completes here, as of so many commands. */
	struct queue_pair *senders, *receivers;
	uint64_t listed_at;
	int (*start_poll)(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attributes);
};

struct receive_queue {
	struct ring ring;
	bool shared;
	/* The next entry, where entries are linked. */
	uint32_t next;
};

struct shared_queue {
	struct object object;
	struct receive_queue receives;
	/* Only an XRC queue has these of its own. */
	struct completion_queue *completions;
	uint64_t cookie;
};

struct queue_pair {
	struct object object;
	enum ibv_qp_type type;
	enum ibv_qp_state state;
	struct ibv_qp_cap asked;
	struct ring sends;
	struct receive_queue receives;
	struct shared_queue *shared;
	struct completion_queue *send_completions, *receive_completions;
	/* What the library finds the queue pair by in a completion. */
	uint64_t cookie;
	/* The Q_Key, or a DC target's key. */
	uint64_t key;
	uint32_t peer, access, unsignalled;
	int peer_device, receiver_retries;
	uint64_t requests;
	bool unsolicited;
	bool dynamic_target, scatters_to_completion;
	/* For the instant card. */
	struct queue_pair *next_sender, *next_receiver;
	uint32_t receive_length;
};

/* gpu.c: pinning returns an errno. Host memory needs none, and gets no view. */
int pin_address(uint64_t address, size_t length, void **view);
int pin_dmabuf(int file, uint64_t offset, size_t length, bool direct, void **view);
void unpin(void *view, size_t length);

/* memory.c */
struct region {
	struct object object;
	uint64_t start, length;
	uint32_t access;
	/* Where the card finds the bytes, if they are a GPU's. */
	void *gpu_view;
};
uint32_t add_region(struct context *context, uint32_t domain, struct region wanted);

struct piece {
	uint64_t address;
	uint32_t length, key;
	/* Bytes inside the entry itself need no key. */
	bool inlined;
};
struct pieces {
	int count;
	struct piece each[MOST_PIECES];
};
void add_piece(struct pieces *pieces, struct piece piece);
uint64_t total_length(const struct pieces *pieces);
bool may_access(const char *check, const struct object *user, const struct pieces *pieces,
		uint32_t access);
uint8_t *bytes_of(const struct piece *piece);
bool is_on_gpu(const struct pieces *pieces);
void copy_pieces(const struct pieces *to, uint32_t skip, const struct pieces *from);

/* A send entry, in no card's terms. */
struct request {
	_Alignas(16) uint8_t entry[1024];
	uint32_t units, id;
	enum ibv_wr_opcode opcode;
	bool signalled;
	struct pieces local;
	/* What the header says that the pieces add up to, on a card whose header says. */
	bool states_length;
	uint32_t stated_length;
	uint64_t remote_address, operand, compare;
	uint32_t remote_key, immediate, shared_queue;
	/* These replace the queue pair's peer, where each request names its own. */
	bool addressed;
	uint32_t target;
	uint64_t target_key;
};

struct receive {
	uint32_t units, id;
	struct pieces pieces;
};

struct completion {
	struct queue_pair *queue_pair;
	uint64_t cookie;
	enum ibv_wc_status status;
	/* The opcode is the sender's at both ends. */
	enum ibv_wr_opcode opcode;
	bool received, last, filled_gpu;
	bool unsolicited;
	uint32_t id, length, immediate, source;
};

static inline bool is_atomic(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static inline bool is_send(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
}

static inline bool has_immediate(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

/* completion.c */
void complete(struct completion_queue *queue, const struct completion *completion);
void notify(struct completion_queue *queue);

/* stopwatch.c */
void count_timed(uint32_t messages);

/* progress.c */
void start_card(void);
void stop_queue_pair(struct queue_pair *queue_pair);

/* steering.c: returns NULL for a frame that no rule takes. */
struct queue_pair *steer_frame(const struct queue_pair *sender, const struct request *request);

/* transfer.c: returns an ibv_wc_status, or NOT_YET while the target has no receive. */
enum {
	NOT_YET = -1
};
int transfer(struct queue_pair *sender, const struct request *request);
