/* The innermost loops of a sender, compiled once for each common kind of request. */
#include "post.h"

#define WITH_PAYLOAD(COPY, name, traits) \
	COPY(name, traits) COPY(name##_inline, (traits) | INLINE_DATA)
#define EACH_VERB(COPY, name, traits)                                           \
	WITH_PAYLOAD(COPY, name##_write, WR_API | (traits) | IBV_WR_RDMA_WRITE) \
	WITH_PAYLOAD(COPY, name##_send, WR_API | (traits) | IBV_WR_SEND)        \
	COPY(name##_read, WR_API | (traits) | IBV_WR_RDMA_READ)
#define COPIES(COPY)                                                             \
	COPY(classic, 0)                                                         \
	COPY(classic_datagram, DATAGRAMS)                                        \
	EACH_VERB(COPY, connected, 0)                                            \
	EACH_VERB(COPY, datagram, DATAGRAMS)                                     \
	EACH_VERB(COPY, xrc, XRC)                                                \
	EACH_VERB(COPY, dc, DC)                                                  \
	WITH_PAYLOAD(COPY, write_immediate, WR_API | IBV_WR_RDMA_WRITE_WITH_IMM) \
	WITH_PAYLOAD(COPY, send_immediate, WR_API | IBV_WR_SEND_WITH_IMM)        \
	COPY(compare_swap, WR_API | IBV_WR_ATOMIC_CMP_AND_SWP)                   \
	COPY(fetch_add, WR_API | IBV_WR_ATOMIC_FETCH_AND_ADD)

#define DEFINE(name, traits)                                                                      \
	static int name##_next(struct send_state *sender, struct send_queue *sq)                  \
	{                                                                                         \
		return post_next(sender, sq, traits);                                             \
	}                                                                                         \
	static int name##_each(struct send_state *sender, struct send_queue *sq, uint64_t count)  \
	{                                                                                         \
		return post_each(sender, sq, count, traits);                                      \
	}                                                                                         \
	static int name##_list(struct send_state *sender, struct send_queue *sq, uint64_t length) \
	{                                                                                         \
		return post_list(sender, sq, length, traits);                                     \
	}                                                                                         \
	static const struct poster name = {name##_next, name##_each, name##_list};

COPIES(DEFINE)
DEFINE(general, sender->traits)

#define CHOOSE(name, traits) \
	case (traits):       \
		return name;

struct poster poster_for(unsigned int traits)
{
	/* A classic request carries its own opcode and flags, so those need no copies. */
	unsigned int carried = traits & WR_API ? 0 : OPCODE | INLINE_DATA | XRC;
	unsigned int of_outer_loop = POST_LIST | MARKS_WARMUP | PACED | CQ_EVENTS | CREDITS;

	switch (traits & ~(carried | of_outer_loop)) {
		COPIES(CHOOSE)
	default:
		return general;
	}
}
