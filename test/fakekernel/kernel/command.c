/* Splits a command into its parts, and hands it to its handler. */
#include "command.h"

#define PLAIN(name) IB_USER_VERBS_CMD_##name
#define SIZES(name) sizeof(struct ib_uverbs_##name), sizeof(struct ib_uverbs_##name##_resp)
#define UNANSWERED(name) sizeof(struct ib_uverbs_##name), 0

/* A plain command does not say where the driver's parts begin, so the table does. */
static const struct handler {
	int (*run)(struct command *command);
	size_t in, out;
} handlers[IB_USER_VERBS_CMD_COMMAND_MASK + 1] = {
	[PLAIN(GET_CONTEXT)] = {get_context, SIZES(get_context)},
	[PLAIN(QUERY_DEVICE)] = {query_device, SIZES(query_device)},
	[PLAIN(QUERY_PORT)] = {query_port, SIZES(query_port)},
	[PLAIN(ALLOC_PD)] = {create_domain, SIZES(alloc_pd)},
	[PLAIN(DEALLOC_PD)] = {destroy_domain, UNANSWERED(dealloc_pd)},
	[PLAIN(OPEN_XRCD)] = {create_domain, SIZES(open_xrcd)},
	[PLAIN(CLOSE_XRCD)] = {destroy_domain, UNANSWERED(close_xrcd)},
	[PLAIN(CREATE_AH)] = {create_address, SIZES(create_ah)},
	[PLAIN(DESTROY_AH)] = {destroy_address, UNANSWERED(destroy_ah)},
	[PLAIN(REG_MR)] = {register_region, SIZES(reg_mr)},
	[PLAIN(DEREG_MR)] = {destroy_region, UNANSWERED(dereg_mr)},
	[PLAIN(CREATE_COMP_CHANNEL)] = {create_completion_channel, SIZES(create_comp_channel)},
	[PLAIN(CREATE_CQ)] = {create_completion_queue, SIZES(create_cq)},
	[PLAIN(DESTROY_CQ)] = {destroy_completion_queue, SIZES(destroy_cq)},
	[PLAIN(CREATE_SRQ)] = {create_shared_queue, SIZES(create_srq)},
	[PLAIN(CREATE_XSRQ)] = {create_xrc_queue, sizeof(struct ib_uverbs_create_xsrq),
				sizeof(struct ib_uverbs_create_srq_resp)},
	[PLAIN(DESTROY_SRQ)] = {destroy_shared_queue, SIZES(destroy_srq)},
	[PLAIN(CREATE_QP)] = {create_queue_pair, SIZES(create_qp)},
	[PLAIN(MODIFY_QP)] = {modify_queue_pair, UNANSWERED(modify_qp)},
	[PLAIN(QUERY_QP)] = {query_queue_pair, SIZES(query_qp)},
	[PLAIN(DESTROY_QP)] = {destroy_queue_pair, SIZES(destroy_qp)},
	[IB_USER_VERBS_EX_CMD_CREATE_FLOW] = {create_flow, 0, 0},
	[IB_USER_VERBS_EX_CMD_DESTROY_FLOW] = {destroy_flow, 0, 0},
};

_Atomic uint64_t commands_run;

void take(struct span from, void *to, size_t size)
{
	memset(to, 0, size);
	if (from.size)
		memcpy(to, from.bytes, LESSER(size, from.size));
}

void give(struct span to, const void *from, size_t size)
{
	if (to.size)
		memcpy(to.bytes, from, LESSER(size, to.size));
}

static struct span after(struct span whole, size_t size)
{
	size = LESSER(size, whole.size);
	return (struct span){whole.bytes + size, whole.size - size};
}

static void split(struct span whole, size_t core_size, struct span *core, struct span *driver)
{
	*core = (struct span){whole.bytes, LESSER(core_size, whole.size)};
	*driver = after(whole, core_size);
}

/* A plain command begins with the address for its answer. */
struct span common_part(const struct command *command)
{
	return after(command->in, command->extended ? 0 : sizeof(uint64_t));
}

int run_command(struct context *context, const uint8_t *bytes, size_t size)
{
	struct span in = {(uint8_t *)bytes, size};
	TAKE(in, ib_uverbs_cmd_hdr, header);
	const struct handler *handler = &handlers[header.command & IB_USER_VERBS_CMD_COMMAND_MASK];
	if (!handler->run)
		return EOPNOTSUPP;
	in = after(in, sizeof(header));
	/* Both forms have the answer's address next. */
	TAKE(in, ib_uverbs_ex_cmd_hdr, more);
	struct span out = {(uint8_t *)more.response, header.out_words * 4UL};
	size_t core_in = handler->in, core_out = handler->out;
	struct command command = {.context = context,
				  .extended = header.command & IB_USER_VERBS_CMD_FLAG_EXTENDED};
	if (command.extended) {
		in = after(in, sizeof(more));
		core_in = header.in_words * 8UL;
		core_out = header.out_words * 8UL;
		out.size = core_out + more.provider_out_words * 8UL;
	}
	if (out.bytes && out.size)
		memset(out.bytes, 0, out.size);
	split(in, core_in, &command.in, &command.driver_in);
	split(out, core_out, &command.out, &command.driver_out);
	commands_run++;
	return handler->run(&command);
}
