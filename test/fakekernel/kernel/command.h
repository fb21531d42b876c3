/* A command that libibverbs wrote to a device's node. Handlers return an errno. */
#pragma once
#include "kernel.h"

struct span {
	uint8_t *bytes;
	size_t size;
};

/* Each direction has a part for the kernel's core and a part for the card's driver. */
struct command {
	struct context *context;
	bool extended;
	struct span in, driver_in, out, driver_out;
};

/* Libraries of different ages have shorter and longer structures, so both of these cut to fit. */
void take(struct span from, void *to, size_t size);
void give(struct span to, const void *from, size_t size);
#define TAKE(from, type, name) \
	struct type name;      \
	take(from, &(name), sizeof(name))
#define GIVE(to, type, ...) give(to, &(struct type){__VA_ARGS__}, sizeof(struct type))

extern _Atomic uint64_t commands_run;
int run_command(struct context *context, const uint8_t *bytes, size_t size);
/* The part of a command that its plain and its extended form have in common. */
struct span common_part(const struct command *command);

/* method.c */
int run_method(struct context *context, unsigned long request, void *argument);

/* device.c */
int get_context(struct command *command);
int query_device(struct command *command);
int query_port(struct command *command);
int create_domain(struct command *command);
int create_address(struct command *command);

/* steering.c */
int create_flow(struct command *command);

/* memory.c */
int register_region(struct command *command);

/* queues.c */
int create_completion_channel(struct command *command);
int create_completion_queue(struct command *command);
int create_shared_queue(struct command *command);
int create_xrc_queue(struct command *command);

/* queue_pair.c */
int create_queue_pair(struct command *command);
int modify_queue_pair(struct command *command);
int query_queue_pair(struct command *command);

/* destroy.c */
int destroy_domain(struct command *command);
int destroy_region(struct command *command);
int destroy_address(struct command *command);
int destroy_flow(struct command *command);
int destroy_completion_queue(struct command *command);
int destroy_shared_queue(struct command *command);
int destroy_queue_pair(struct command *command);
void destroy_context(struct context *context);
