/* All that differs between cards: the driver's part of each command, and the formats in the rings.
 */
#pragma once
#include "command.h"

struct card {
	uint32_t largest_send;
	/* An EFA queue pair has no access flags, so only the region's count. */
	bool ignores_access_flags;
	/* The card writes one last completion, and the library makes up the flushed ones. */
	bool library_flushes;

	/* The driver. Those that a card has no use for are null. */
	int (*open)(struct command *command);
	void (*describe)(struct command *command, struct ib_uverbs_query_device_resp *device);
	void (*create_domain)(struct command *command, uint32_t number);
	void (*create_address)(struct command *command, uint32_t number);
	void (*create_completion_queue)(struct command *command, struct completion_queue *queue,
					uint32_t asked);
	void (*create_shared_queue)(struct command *command, struct shared_queue *queue,
				    uint32_t depth, uint32_t pieces);
	int (*create_queue_pair)(struct command *command, struct queue_pair *queue_pair);
	int (*modify_queue_pair)(struct command *command, struct queue_pair *queue_pair,
				 enum ibv_qp_state state);

	/* The hardware. */
	uint32_t (*announced)(const struct ring *ring);
	/* Returns what is wrong with the entry's header, or null. */
	const char *(*read_request)(const struct queue_pair *queue_pair, struct request *request);
	void (*read_receive)(struct receive_queue *queue, struct receive *receive);
	/* Counts the places that cannot be written yet, and learns whether the queue was armed. */
	uint32_t (*unread)(struct completion_queue *queue);
	/* The lap is the parity of the passes through the queue, by which a new entry is known. */
	void (*write_completion)(const struct completion_queue *queue, void *entry, bool lap,
				 const struct completion *completion);

	/* The instant card, which writes only what the library reads. Each returns how many it
	 * took. */
	uint32_t (*finish_requests)(struct queue_pair *queue_pair);
	uint32_t (*finish_receives)(struct queue_pair *queue_pair);
};

extern const struct card mlx5_card, efa_card, bnxt_re_card;

/* The length of the first receive, which must have been posted, stands for all. */
uint32_t arriving_length(struct queue_pair *queue_pair);

/* The instant card's rings and completion queues all have a power of two of entries. */
static inline void *unit_at(const struct ring *ring, uint64_t unit)
{
	return ring->memory + (unit & (ring->units - 1)) * ring->unit_size;
}

/* A copy of what the instant card needs of a completion queue, which can stay in registers. */
struct cursor {
	uint8_t *memory;
	uint64_t written;
	uint32_t entries, entry_size;
};

static inline struct cursor cursor_of(const struct completion_queue *queue)
{
	return (struct cursor){queue->memory, queue->written, queue->entries, queue->entry_size};
}

static inline void *next_entry(struct cursor *cursor, bool *lap)
{
	*lap = cursor->written & cursor->entries;
	return cursor->memory + (cursor->written++ & (cursor->entries - 1)) * cursor->entry_size;
}

/* One of a card's numbers for an opcode or a status, beside that of verbs. */
struct code {
	int verbs, own;
};
/* The first row stands for every value that the table lacks. */
int own_code(const struct code *codes, size_t count, int verbs);
/* Returns false for a number that the table lacks. */
bool find_opcode(const struct code *codes, size_t count, int own, enum ibv_wr_opcode *opcode);
