/* What each queue pair was asked to do, for NULLVERBS_LOG. */
#include "queue_pair.h"

#include <inttypes.h>

/* An open-addressed table. Keys are never 0, which marks a free slot. */
static void insert(struct address_set *set, uint64_t key)
{
	size_t at = (key * 0x9e3779b97f4a7c15ULL >> 32) % set->size;
	while (set->slots[at] && set->slots[at] != key)
		at = (at + 1) % set->size;
	set->count += !set->slots[at];
	set->slots[at] = key;
}

static void grow(struct address_set *set)
{
	struct address_set larger = {.size = set->size * 2 + 64};
	larger.slots = allocate(larger.size * sizeof(*larger.slots));
	for (size_t i = 0; i < set->size; i++)
		if (set->slots[i])
			insert(&larger, set->slots[i]);
	free(set->slots);
	*set = larger;
}

void remember_address(struct address_set *set, uint64_t address)
{
	if (!settings.log)
		return;
	if (set->count * 2 >= set->size)
		grow(set);
	insert(set, address + 1);
}

FILE *open_log(const char *path)
{
	FILE *log = path ? fopen(path, "ae") : NULL;
	if (path && !log)
		perror(path);
	return log;
}

void close_log(FILE *log)
{
	if (fclose(log))
		perror("nullverbs: write a log");
}

void write_log(const struct queue_pair *pair)
{
	FILE *log = open_log(settings.log);
	if (!log)
		return;
	const struct counters *count = &pair->count;
	(void)fprintf(log, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
		      count->posted, count->bytes, count->calls, count->signalled, count->inlined);
	if (!settings.fast)
		(void)fprintf(log, " %zu %zu", pair->local_addresses.count,
			      pair->remote_addresses.count);
	(void)fputc('\n', log);
	close_log(log);
}
