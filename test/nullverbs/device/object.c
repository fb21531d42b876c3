/* The count of objects, which shows whether a program cleaned up. */
#include "nullverbs.h"

static atomic_int alive[KINDS];

void *create_object(enum kind kind, size_t size)
{
	alive[kind]++;
	return allocate(size);
}

void destroy_object(enum kind kind, void *object)
{
	alive[kind]--;
	free(object);
}

/* The text lasts until the next call. */
const char *nullverbs_alive(void)
{
	static const char *const names[KINDS] = {"ibv_context",
						 "ibv_pd",
						 "ibv_td",
						 "ibv_xrcd",
						 "ibv_mr",
						 "ibv_comp_channel",
						 "ibv_cq",
						 "ibv_srq",
						 "ibv_qp",
						 "ibv_ah",
						 "multicast",
						 "ibv_flow",
						 "rdma_event_channel",
						 "rdma_cm_id"};
	static char text[KINDS * 40];
	LOCKED;
	int length = 0;
	text[0] = 0;
	for (int kind = 0; kind < KINDS; kind++)
		if (alive[kind])
			length += snprintf(text + length, sizeof(text) - length, "%s%d %s",
					   length ? ", " : "", alive[kind], names[kind]);
	return text;
}
