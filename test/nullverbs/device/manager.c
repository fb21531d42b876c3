/* rdma_cm for the iWARP model, within one process: its identifiers and their connections. */
#include "manager.h"
#include "fault.h"
#include "queue_pair.h"

#include <arpa/inet.h>

static struct identifier *identifiers;
static uint16_t last_port;

static int refuse_call(int error, const char *reason)
{
	refuse(error, reason);
	return -1;
}

static struct identifier *create_identifier(struct rdma_cm_id verbs)
{
	struct identifier *id = create_object(CM_ID, sizeof(*id));
	*id = (struct identifier){.verbs = verbs, .next = identifiers};
	return identifiers = id;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context,
		   enum rdma_port_space ps)
{
	if (fails("rdma_create_id"))
		return -1;
	LOCKED;
	if (!channel || ps != RDMA_PS_TCP)
		return refuse_call(EOPNOTSUPP,
				   "an identifier needs a channel and the TCP port space");
	*id = &create_identifier((struct rdma_cm_id){.channel = channel,
						     .context = context,
						     .ps = ps,
						     .qp_type = IBV_QPT_RC})
		       ->verbs;
	return 0;
}

/* Closing the stream flushes the queue pairs at both of its ends. */
static void hang_up(struct identifier *id)
{
	struct identifier *peer = id->peer;
	if (!peer)
		return;
	for (int i = 0; i < 2 && id->connected; i++) {
		struct queue_pair *pair = find_pair((i ? peer : id)->offer.qp_num);
		if (pair)
			fail(pair);
	}
	if (id->connected)
		report(peer, RDMA_CM_EVENT_DISCONNECTED, 0);
	else
		report(peer, RDMA_CM_EVENT_REJECTED, -ECONNREFUSED);
	id->peer = peer->peer = NULL;
}

void destroy_identifier(struct rdma_cm_id *id)
{
	hang_up((struct identifier *)id);
	forget_reports(id);
	struct identifier **link = &identifiers;
	while (&(*link)->verbs != id)
		link = &(*link)->next;
	*link = (*link)->next;
	destroy_object(CM_ID, id);
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	LOCKED;
	destroy_identifier(id);
	return 0;
}

int rdma_set_option(struct rdma_cm_id *id, int level, int optname, void *optval, size_t optlen)
{
	(void)id, (void)optval;
	if (level != RDMA_OPTION_ID || optname != RDMA_OPTION_ID_TOS || optlen != 1)
		return refuse_call(ENOSYS, "the only option is the type of service");
	return 0;
}

/* 127.0.0.1 is null0's address, and 127.0.0.2 is null1's. */
static struct device *device_at(const struct sockaddr *address)
{
	if (address->sa_family != AF_INET)
		return NULL;
	uint32_t host =
		ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) - INADDR_LOOPBACK;
	return host < MAX_DEVICES ? device_with_lid(host + 1) : NULL;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *addr)
{
	/* The library's own contexts, which here serve only to name their devices. */
	static struct ibv_context contexts[MAX_DEVICES];
	if (fails("rdma_bind_addr"))
		return -1;
	LOCKED;
	struct device *device = device_at(addr);
	if (!device)
		return refuse_call(EADDRNOTAVAIL, "no device has this address");
	id->verbs = &contexts[device->lid - 1];
	id->verbs->device = &device->verbs;
	id->port_num = 1;
	struct sockaddr_in *own = &id->route.addr.src_sin;
	*own = *(struct sockaddr_in *)addr;
	if (!own->sin_port)
		own->sin_port = htons(32768 | ++last_port);
	return 0;
}

static struct identifier *find_listener(const struct sockaddr_in *at)
{
	struct identifier *id = identifiers;
	while (id && !(id->listening && id->verbs.route.addr.src_sin.sin_port == at->sin_port &&
		       id->verbs.route.addr.src_sin.sin_addr.s_addr == at->sin_addr.s_addr))
		id = id->next;
	return id;
}

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
	(void)backlog;
	if (fails("rdma_listen"))
		return -1;
	LOCKED;
	if (!id->verbs || find_listener(&id->route.addr.src_sin))
		return refuse_call(EADDRINUSE, "the identifier is not bound, or its port is taken");
	((struct identifier *)id)->listening = true;
	return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *src_addr, struct sockaddr *dst_addr,
		      int timeout_ms)
{
	(void)timeout_ms;
	if (fails("rdma_resolve_addr") ||
	    (!id->verbs && rdma_bind_addr(id, src_addr ? src_addr : dst_addr)))
		return -1;
	LOCKED;
	if (!device_at(dst_addr)) {
		report((struct identifier *)id, RDMA_CM_EVENT_ADDR_ERROR, -EHOSTUNREACH);
		return 0;
	}
	id->route.addr.dst_sin = *(struct sockaddr_in *)dst_addr;
	report((struct identifier *)id, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
	return 0;
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout_ms)
{
	(void)timeout_ms;
	if (fails("rdma_resolve_route"))
		return -1;
	LOCKED;
	if (!id->route.addr.dst_sin.sin_family)
		return refuse_call(EINVAL, "the address is not resolved");
	((struct identifier *)id)->routed = true;
	report((struct identifier *)id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0);
	return 0;
}

static int take_offer(struct identifier *id, const struct rdma_conn_param *offer)
{
	const struct queue_pair *pair = offer ? find_pair(offer->qp_num) : NULL;
	if (!pair || &pair->device->verbs != id->verbs.verbs->device ||
	    pair->verbs.qp_base.state > IBV_QPS_INIT)
		return refuse_call(EINVAL, "a connection needs an idle queue pair of its device");
	if (offer->initiator_depth > MAX_READ_DEPTH || offer->responder_resources > MAX_READ_DEPTH)
		return refuse_call(EINVAL, "the read depth is past the device's limit");
	id->offer = *offer;
	return 0;
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	if (fails("rdma_connect"))
		return -1;
	LOCKED;
	struct identifier *caller = (struct identifier *)id;
	if (!caller->routed || caller->peer)
		return refuse_call(EINVAL, "the route is not resolved, or is in use");
	if (take_offer(caller, conn_param))
		return -1;
	struct identifier *listener = find_listener(&id->route.addr.dst_sin);
	if (!listener) {
		report(caller, RDMA_CM_EVENT_REJECTED, -ECONNREFUSED);
		return 0;
	}
	caller->peer = create_identifier(listener->verbs);
	caller->peer->peer = caller;
	caller->peer->verbs.route.addr.dst_sin = id->route.addr.src_sin;
	report_request(caller->peer, &listener->verbs, conn_param);
	return 0;
}

/* As an iWARP driver does, this makes the queue pair ready without being asked. */
static void establish(struct identifier *id)
{
	struct queue_pair *pair = find_pair(id->offer.qp_num);
	const struct queue_pair *peer = find_pair(id->peer->offer.qp_num);
	pair->attr.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
	pair->attr.ah_attr = (struct ibv_ah_attr){
		.grh.dgid = gid_of(peer->device), .is_global = 1, .port_num = 1};
	pair->attr.dest_qp_num = peer->number;
	pair->attr.max_rd_atomic = id->offer.initiator_depth;
	pair->attr.max_dest_rd_atomic = id->offer.responder_resources;
	pair->attr.timeout = 1;
	pair->verbs.qp_base.state = IBV_QPS_RTS;
	id->connected = true;
	report(id, RDMA_CM_EVENT_ESTABLISHED, 0);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	if (fails("rdma_accept"))
		return -1;
	LOCKED;
	struct identifier *callee = (struct identifier *)id;
	if (!callee->peer || callee->connected || !find_pair(callee->peer->offer.qp_num))
		return refuse_call(ECONNRESET, "no request is waiting");
	if (take_offer(callee, conn_param))
		return -1;
	establish(callee);
	establish(callee->peer);
	return 0;
}

int rdma_disconnect(struct rdma_cm_id *id)
{
	LOCKED;
	struct identifier *own = (struct identifier *)id;
	if (own->connected && own->peer)
		report(own, RDMA_CM_EVENT_DISCONNECTED, 0);
	hang_up(own);
	return 0;
}

int rdma_reject(struct rdma_cm_id *id, const void *private_data, uint8_t private_data_len)
{
	(void)private_data, (void)private_data_len;
	return rdma_disconnect(id);
}
