/* What the two files of the rdma_cm stand-in share. */
#ifndef MANAGER_H
#define MANAGER_H

#include <rdma/rdma_cma.h>

#include "nullverbs.h"

#pragma GCC visibility push(hidden)

struct identifier {
	struct rdma_cm_id verbs;
	struct rdma_conn_param offer;
	struct identifier *peer, *next;
	bool listening, routed, connected;
};

/* manager.c */
void destroy_identifier(struct rdma_cm_id *id);

/* manager_event.c */
void report(struct identifier *id, enum rdma_cm_event_type type, int status);
void report_request(struct identifier *id, struct rdma_cm_id *listener,
		    const struct rdma_conn_param *offer);
void forget_reports(const struct rdma_cm_id *id);

#pragma GCC visibility pop

#endif
