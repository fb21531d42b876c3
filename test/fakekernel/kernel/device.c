/* Opening and describing a device, and the objects that are little more than a number. */
#include "card.h"

int get_context(struct command *command)
{
	int error = card->open(command);
	if (error)
		return error;
	command->context->events = create_channel(command->context);
	GIVE(command->out, ib_uverbs_get_context_resp, .async_fd = command->context->events->reader,
	     .num_comp_vectors = 4);
	start_card();
	return 0;
}

int query_device(struct command *command)
{
	struct ib_uverbs_ex_query_device_resp device = {
		.base = {.node_guid = htobe64(command->context->device),
			 .max_mr_size = UINT64_MAX,
			 .max_qp = MOST_OBJECTS,
			 .max_cq = MOST_OBJECTS,
			 .max_mr = MOST_OBJECTS,
			 .max_pd = MOST_OBJECTS,
			 .max_ah = MOST_OBJECTS,
			 .max_cqe = 1 << 20,
			 .max_sge_rd = 1,
			 .max_pkeys = 1,
			 .phys_port_cnt = 1},
		.response_length = LESSER(command->out.size, sizeof(device))};
	card->describe(command, &device.base);
	give(command->out, &device, sizeof(device));
	return 0;
}

int query_port(struct command *command)
{
	enum {
		FOUR_LANES = 2,
		NDR = 128,
		LINK_UP = 5
	};
	TAKE(command->in, ib_uverbs_query_port, asked);
	if (asked.port_num != 1)
		return EINVAL;
	bool infiniband = card == &mlx5_card && !settings.ethernet;
	uint8_t otherwise = infiniband ? IBV_LINK_LAYER_INFINIBAND : IBV_LINK_LAYER_UNSPECIFIED;
	GIVE(command->out, ib_uverbs_query_port_resp, .max_msg_sz = card->largest_send,
	     .gid_tbl_len = 1, .pkey_tbl_len = 1, .lid = infiniband ? command->context->device : 0,
	     .sm_lid = infiniband, .state = IBV_PORT_ACTIVE, .max_mtu = IBV_MTU_4096,
	     .active_mtu = IBV_MTU_4096, .active_width = FOUR_LANES, .active_speed = NDR,
	     .phys_state = LINK_UP,
	     .link_layer = settings.ethernet ? IBV_LINK_LAYER_ETHERNET : otherwise);
	return 0;
}

/* An XRC domain's answer has the same form as a protection domain's. */
int create_domain(struct command *command)
{
	struct object *domain = create_object(command->context, DOMAIN, sizeof(*domain));
	GIVE(command->out, ib_uverbs_alloc_pd_resp, .pd_handle = domain->number);
	if (card->create_domain)
		card->create_domain(command, domain->number);
	return 0;
}

int create_address(struct command *command)
{
	TAKE(command->in, ib_uverbs_create_ah, asked);
	if (settings.ethernet && !asked.attr.is_global)
		return EINVAL;
	struct object *address = create_object(command->context, ADDRESS, sizeof(*address));
	address->domain = find_object(DOMAIN, asked.pd_handle);
	GIVE(command->out, ib_uverbs_create_ah_resp, .ah_handle = address->number);
	if (card->create_address)
		card->create_address(command, address->number);
	return 0;
}
