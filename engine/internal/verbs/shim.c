#include "shim.h"

#include <endian.h>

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

struct rdma_conn_param *connection_of(struct rdma_cm_event *event)
{
	return &event->param.conn;
}

struct rdma_ud_param *datagrams_of(struct rdma_cm_event *event)
{
	return &event->param.ud;
}

uint16_t bound_port(struct rdma_cm_id *id)
{
	return be16toh(rdma_get_src_port(id));
}
