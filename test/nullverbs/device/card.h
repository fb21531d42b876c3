/* Devices: what they can do, and how they are addressed. */
#ifndef CARD_H
#define CARD_H

#include "nullverbs.h"

#pragma GCC visibility push(hidden)

/* Finer than ibv_qp_type, where each vendor's own is IBV_QPT_DRIVER. */
enum transport {
	RC,
	UC,
	UD,
	XRC_SEND,
	XRC_RECV,
	DCI,
	DCT,
	SRD,
	RAW,
	TRANSPORTS
};

struct device {
	struct ibv_device verbs;
	uint16_t lid;
	/* How many address handles lead from here to each device. */
	int handles_to[MAX_DEVICES];
	atomic_int pairs;
	_Alignas(ISOLATION) _Atomic uint64_t link_free_ps, transmitted;
	_Atomic uint64_t doorbell_free_ns, fetch_free_ns;
};

struct context {
	struct verbs_context verbs;
	int users;
};

struct address_handle {
	struct ibv_ah verbs;
	struct ibv_ah_attr path;
	struct device *reaches;
};

/* The narrowest cable on the way to a port, and on the way back. Zero sets no limit. */
struct route_rates {
	double out_gbps, back_gbps;
};

/* device.c */
void name_devices(const char *first);
struct context *context_of(struct ibv_context *context);
union ibv_gid gid_of(const struct device *device);
struct device *device_with_lid(uint16_t lid);
struct device *device_with_gid(const union ibv_gid *gid);

/* model.c */
void pose_device(struct ibv_device *device);
void pose_limits(struct ibv_device_attr *attr);
void pose_port(struct ibv_port_attr *attr);
bool has_transport(enum transport transport);
bool withholds(enum transport transport);
uint32_t deepest_sends(uint32_t inline_bytes);
uint64_t operations_of(enum transport transport);
uint64_t longest_message(enum transport transport, enum ibv_wr_opcode opcode);

/* address.c */
int check_path(const struct ibv_ah_attr *path);
struct device *follow_path(const struct ibv_ah_attr *path);

/* link.c */
struct route_rates route_rates_to(uint16_t lid);
uint64_t transmit(struct device *device, uint64_t length, double route_gbps);
void state_rate(const struct device *device, struct ibv_port_attr *attr);

static inline bool is_faulty(const struct device *device)
{
	return settings.faulty_device == EVERY_DEVICE || settings.faulty_device == device->lid - 1;
}

static inline enum ibv_port_state port_state_of(const struct device *device)
{
	return is_faulty(device) ? settings.port_state : IBV_PORT_ACTIVE;
}

static inline bool has_port(uint32_t number)
{
	return number >= 1 && number <= (uint32_t)settings.ports;
}

static inline bool addressed_by_gid(void)
{
	return settings.ethernet || settings.model == EFA;
}

#pragma GCC visibility pop

#endif
