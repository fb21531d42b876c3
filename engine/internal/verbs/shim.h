/* Verbs that are macros, which cgo cannot call. */
#ifndef BANDSCOPE_SHIM_H
#define BANDSCOPE_SHIM_H

#include <infiniband/verbs.h>

int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attributes);
struct ibv_mr *register_memory(struct ibv_pd *domain, void *address, size_t length,
			       unsigned int access);

#endif
