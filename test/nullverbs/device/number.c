/*
 * Queue pair numbers. Each process draws from a block of its own, so a number tells whether the
 * peer is here, in another process, or nowhere: block 0 belongs to no one.
 */
#include "queue_pair.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	BLOCKS = (NUMBER_MASK + 1) / MAX_QUEUE_PAIRS - 2
};

static struct queue_pair *pairs[MAX_QUEUE_PAIRS];
static uint32_t block, last_index;

/* An abstract socket name is a lock that needs no file and ends with its process. */
__attribute__((constructor)) static void claim_block(void)
{
	int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	for (uint32_t tries = 0; tries < BLOCKS && !block; tries++) {
		uint32_t wanted = 1 + (getpid() + tries) % BLOCKS;
		struct sockaddr_un name = {.sun_family = AF_UNIX};
		(void)snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "nullverbs-%u",
			       wanted);
		if (bind(claim, (struct sockaddr *)&name, sizeof(name)) == 0)
			block = wanted;
	}
}

/* Returns 0 when there is no number left. */
uint32_t assign_number(struct queue_pair *pair)
{
	for (int tries = 0; block && tries < MAX_QUEUE_PAIRS; tries++) {
		last_index = (last_index + 1) % MAX_QUEUE_PAIRS;
		if (!pairs[last_index]) {
			pairs[last_index] = pair;
			return block * MAX_QUEUE_PAIRS + last_index;
		}
	}
	return 0;
}

void release_number(uint32_t number)
{
	pairs[number % MAX_QUEUE_PAIRS] = NULL;
}

struct queue_pair *find_pair(uint32_t number)
{
	return number / MAX_QUEUE_PAIRS == block ? pairs[number % MAX_QUEUE_PAIRS] : NULL;
}

bool in_another_process(uint32_t number)
{
	return number >= MAX_QUEUE_PAIRS && number / MAX_QUEUE_PAIRS != block;
}

uint32_t own_block(void)
{
	return block;
}
