/* Flow rules, and the queue pair that each raw frame goes to. */
#include "card.h"

#include <arpa/inet.h>
#include <net/ethernet.h>

enum {
	MOST_RULES = 8192,
	LONGEST_RULE = 256,
	LONGEST_HEADERS = 128
};

struct flow {
	struct object object;
	uint32_t type, count;
	/* Each specification is a header, a value and a mask. */
	_Alignas(8) uint8_t specifications[LONGEST_RULE];
};

/* A frame's fields, laid out as a rule's values are. */
struct headers {
	struct ib_uverbs_flow_eth_filter link;
	struct ib_uverbs_flow_ipv4_filter ipv4;
	struct ib_uverbs_flow_ipv6_filter ipv6;
	struct ib_uverbs_flow_tcp_udp_filter ports;
	uint8_t protocol;
};

static int count_rules(void)
{
	int count = 0;
	for (const struct object *object = objects; object; object = object->next)
		count += object->kind == FLOW;
	return count;
}

int create_flow(struct command *command)
{
	TAKE(command->in, ib_uverbs_create_flow, asked);
	const struct queue_pair *queue_pair = find_object(QUEUE_PAIR, asked.qp_handle);
	if (!queue_pair || asked.flow_attr.size > LONGEST_RULE ||
	    command->in.size < sizeof(asked) + asked.flow_attr.size)
		return EINVAL;
	if (count_rules() == MOST_RULES)
		return ENOMEM;
	struct flow *flow = create_object(command->context, FLOW, sizeof(*flow));
	flow->object.needs[0] = queue_pair;
	flow->type = asked.flow_attr.type;
	flow->count = asked.flow_attr.num_of_specs;
	memcpy(flow->specifications, command->in.bytes + sizeof(asked), asked.flow_attr.size);
	GIVE(command->out, ib_uverbs_create_flow_resp, .flow_handle = flow->object.number);
	return 0;
}

static struct headers read_headers(const struct pieces *frame)
{
	uint8_t bytes[LONGEST_HEADERS] = {0};
	for (size_t i = 0, filled = 0; i < (size_t)frame->count; i++) {
		size_t length = LESSER(frame->each[i].length, sizeof(bytes) - filled);
		memcpy(bytes + filled, bytes_of(&frame->each[i]), length);
		filled += length;
	}
	struct headers seen = {0};
	const uint8_t *at = bytes + ETH_HLEN;
	memcpy(&seen.link, bytes, ETH_HLEN);
	if (seen.link.ether_type == htons(ETHERTYPE_VLAN)) {
		memcpy(&seen.link.vlan_tag, at, 2);
		memcpy(&seen.link.ether_type, at + 2, 2);
		at += 4;
	}
	if (seen.link.ether_type == htons(ETHERTYPE_IP)) {
		seen.protocol = seen.ipv4.proto = at[9];
		memcpy(&seen.ipv4, at + 12, 8);
		at += (size_t)(at[0] & 0xf) * 4;
	} else if (seen.link.ether_type == htons(ETHERTYPE_IPV6)) {
		seen.protocol = seen.ipv6.next_hdr = at[6];
		memcpy(&seen.ipv6, at + 8, 32);
		at += 40;
	}
	memcpy(&seen.ports.src_port, at, 2);
	memcpy(&seen.ports.dst_port, at + 2, 2);
	return seen;
}

static bool agrees(const struct ib_uverbs_flow_spec_hdr *header, const void *seen, size_t size)
{
	size_t half = (header->size - sizeof(*header)) / 2;
	const uint8_t *value = (const uint8_t *)(header + 1), *mask = value + half;
	for (size_t i = 0; i < LESSER(half, size); i++)
		if ((((const uint8_t *)seen)[i] ^ value[i]) & mask[i])
			return false;
	return true;
}

static bool allows(const struct ib_uverbs_flow_spec_hdr *header, const struct headers *seen)
{
	uint16_t type = ntohs(seen->link.ether_type);
	switch (header->type) {
	case IBV_FLOW_SPEC_ETH:
		return agrees(header, &seen->link, sizeof(seen->link));
	case IBV_FLOW_SPEC_IPV4:
		return type == ETHERTYPE_IP && agrees(header, &seen->ipv4, sizeof(seen->ipv4));
	case IBV_FLOW_SPEC_IPV6:
		return type == ETHERTYPE_IPV6 && agrees(header, &seen->ipv6, sizeof(seen->ipv6));
	case IBV_FLOW_SPEC_TCP:
	case IBV_FLOW_SPEC_UDP:
		return seen->protocol ==
			       (header->type == IBV_FLOW_SPEC_TCP ? IPPROTO_TCP : IPPROTO_UDP) &&
		       agrees(header, &seen->ports, sizeof(seen->ports));
	default:
		return false;
	}
}

static bool matches(const struct flow *flow, const struct headers *seen)
{
	const uint8_t *at = flow->specifications;
	for (uint32_t i = 0; i < flow->count; i++) {
		const struct ib_uverbs_flow_spec_hdr *header = (const void *)at;
		if (!allows(header, seen))
			return false;
		at += header->size;
	}
	return true;
}

/* Only one queue pair gets a frame: a default rule's or a sniffer's, if no other rule takes it. */
struct queue_pair *steer_frame(const struct queue_pair *sender, const struct request *request)
{
	struct headers seen = read_headers(&request->local);
	const void *taker = NULL;
	for (const struct object *object = objects; object; object = object->next) {
		const struct flow *flow = (const struct flow *)object;
		if (object->kind != FLOW || object->needs[0] == sender || !matches(flow, &seen))
			continue;
		taker = object->needs[0];
		if (flow->type == IBV_FLOW_ATTR_NORMAL)
			break;
	}
	return (struct queue_pair *)taker;
}
