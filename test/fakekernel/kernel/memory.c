/* Regions, and the card's access to them. */
#include "command.h"

#include <inttypes.h>

uint32_t add_region(struct context *context, uint32_t domain, struct region wanted)
{
	struct region *region = create_object(context, REGION, sizeof(*region));
	wanted.object = region->object;
	wanted.object.domain = find_object(DOMAIN, domain);
	*region = wanted;
	return region->object.number;
}

int register_region(struct command *command)
{
	TAKE(command->in, ib_uverbs_reg_mr, asked);
	bool changed_from_afar =
		asked.access_flags & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
	if (changed_from_afar && !(asked.access_flags & IBV_ACCESS_LOCAL_WRITE))
		return EINVAL;
	if (asked.hca_va != asked.start || asked.access_flags & IBV_ACCESS_ON_DEMAND)
		return EOPNOTSUPP;
	struct region wanted = {
		.start = asked.start, .length = asked.length, .access = asked.access_flags};
	int error = pin_address(asked.start, asked.length, &wanted.gpu_view);
	if (error)
		return error;
	uint32_t number = add_region(command->context, asked.pd_handle, wanted);
	GIVE(command->out, ib_uverbs_reg_mr_resp, .mr_handle = number, .lkey = number,
	     .rkey = number);
	return 0;
}

void add_piece(struct pieces *pieces, struct piece piece)
{
	if (piece.length && pieces->count < MOST_PIECES)
		pieces->each[pieces->count++] = piece;
}

uint64_t total_length(const struct pieces *pieces)
{
	uint64_t length = 0;
	for (int i = 0; i < pieces->count; i++)
		length += pieces->each[i].length;
	return length;
}

static const char *objection(const struct object *user, const struct piece *piece, uint32_t access)
{
	static bool null_met[IBV_ACCESS_REMOTE_ATOMIC + 1];
	if (piece->key == NULL_KEY && settings.features) {
		if (!null_met[access])
			report_feature("null key for access %u", access);
		null_met[access] = true;
		return NULL;
	}
	const struct region *region = find_object(REGION, piece->key);
	if (!region || region->object.domain != user->domain)
		return "the key is of no region in this domain";
	uint64_t offset = piece->address - region->start;
	if (offset > region->length || piece->length > region->length - offset)
		return "they leave the region";
	if ((region->access & access) != access)
		return "the region does not allow this access";
	return NULL;
}

bool may_access(const char *check, const struct object *user, const struct pieces *pieces,
		uint32_t access)
{
	for (int i = 0; i < pieces->count; i++) {
		const struct piece *piece = &pieces->each[i];
		const char *reason = piece->inlined ? NULL : objection(user, piece, access);
		if (reason) {
			violation(check, "%u bytes at %#" PRIx64 " with key %#x: %s", piece->length,
				  piece->address, piece->key, reason);
			return false;
		}
	}
	return true;
}

static const struct region *gpu_region(const struct piece *piece)
{
	const struct region *region = piece->inlined ? NULL : find_object(REGION, piece->key);
	return region && region->gpu_view ? region : NULL;
}

bool is_on_gpu(const struct pieces *pieces)
{
	return pieces->count && gpu_region(&pieces->each[0]);
}

uint8_t *bytes_of(const struct piece *piece)
{
	const struct region *region = gpu_region(piece);
	return region ? (uint8_t *)region->gpu_view + (piece->address - region->start)
		      : (uint8_t *)piece->address;
}

/* The last byte comes last, since a receiver may be watching it. */
static void copy_in_order(uint8_t *to, const uint8_t *from, size_t length)
{
	static long copies;
	memmove(to, from, length - 1);
	if (++copies == settings.corrupt && length > 2)
		to[length / 2] ^= 0xff;
	__atomic_store_n(&to[length - 1], from[length - 1], __ATOMIC_RELEASE);
}

/* Puts bytes at an offset into the pieces, as far as they have room. */
static void scatter(const struct pieces *to, uint64_t offset, const uint8_t *bytes, uint64_t length)
{
	for (int i = 0; i < to->count && length; i++) {
		const struct piece *piece = &to->each[i];
		if (offset >= piece->length) {
			offset -= piece->length;
			continue;
		}
		uint64_t part = LESSER(length, piece->length - offset);
		if (piece->key != NULL_KEY)
			copy_in_order(bytes_of(piece) + offset, bytes, part);
		bytes += part;
		length -= part;
		offset = 0;
	}
}

void copy_pieces(const struct pieces *to, uint32_t skip, const struct pieces *from)
{
	uint64_t offset = skip;
	for (int i = 0; i < from->count; i++) {
		scatter(to, offset, bytes_of(&from->each[i]), from->each[i].length);
		offset += from->each[i].length;
	}
}
