#include "shim.h"

int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attributes)
{
	return ibv_query_port(context, port, attributes);
}

/* Only this form takes optional flags, which a kernel that lacks them ignores. */
struct ibv_mr *register_memory(struct ibv_pd *domain, void *address, size_t length,
			       unsigned int access)
{
	return ibv_reg_mr_iova2(domain, address, length, (uintptr_t)address, access);
}
