/* Raw Ethernet and multicast, where the receiver chooses what it gets. */
#include <arpa/inet.h>

#include "rig.h"

/* VLAN 5, then UDP from 127.0.0.1:1 to 127.0.0.2:2. */
static const uint8_t frame[] = {2, 0, 0,    0, 0, 2,  2, 0, 0, 0, 0,  1,  0x81, 0, 0,	5,
				8, 0, 0x45, 0, 0, 28, 0, 0, 0, 0, 64, 17, 0,	0, 127, 0,
				0, 1, 127,  0, 0, 2,  0, 1, 0, 2, 0,  8,  0,	0};

static struct {
	struct ibv_flow_attr attr;
	struct ibv_flow_spec_eth ethernet;
	struct ibv_flow_spec_ipv4 ip;
	struct ibv_flow_spec_tcp_udp ports;
} rule = {
	{.size = sizeof(rule), .num_of_specs = 3, .port = 1},
	{.type = IBV_FLOW_SPEC_ETH,
	 .size = sizeof(rule.ethernet),
	 .val.dst_mac[5] = 2,
	 .mask = {.dst_mac[5] = 0xff, .ether_type = 0xffff, .vlan_tag = 0xffff}},
	{.type = IBV_FLOW_SPEC_IPV4, .size = sizeof(rule.ip), .mask.dst_ip = ~0U},
	{.type = IBV_FLOW_SPEC_UDP, .size = sizeof(rule.ports), .mask.dst_port = 0xffff},
};

static bool arrives(void)
{
	EXPECT(outcome() == IBV_WC_SUCCESS);
	return !is_quiet(&b) && post_receive(&b, BUFFER) == 0;
}

static void open_raw(void)
{
	open_ends(IBV_QPT_RAW_PACKET);
	prepare(IBV_WR_SEND);
	memcpy(a.buffer, frame, sizeof(frame));
	local.length = sizeof(frame);
	rule.ethernet.val.ether_type = htons(0x800);
	rule.ethernet.val.vlan_tag = htons(5);
	rule.ip.val.dst_ip = htonl(INADDR_LOOPBACK + 1);
	rule.ports.val.dst_port = htons(2);
	EXPECT(post_receive(&b, BUFFER) == 0 && !arrives());
}

CHECK(rules_steer_frames, "NULLVERBS_LINK=ethernet")
{
	open_raw();
	struct ibv_flow *flow = ibv_create_flow(b.qp, &rule.attr);
	EXPECT(flow && arrives() && memcmp(b.buffer, frame, sizeof(frame)) == 0);
	/* The MAC, VLAN, ethertype, protocol, address and port. */
	const int places[] = {5, 15, 17, 27, 37, 41};
	for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
		a.buffer[places[i]]++;
		EXPECT(!arrives());
		a.buffer[places[i]]--;
	}
	EXPECT(ibv_destroy_qp(b.qp) == EBUSY && ibv_destroy_flow(flow) == 0 && !arrives());
	rule.ip.size++;
	EXPECT(!ibv_create_flow(b.qp, &rule.attr) && errno == EINVAL);
	local.length = 13;
	EXPECT(outcome() == IBV_WC_LOC_LEN_ERR);
}

CHECK(rules_steer_ipv6, "NULLVERBS_LINK=ethernet")
{
	open_raw();
	struct __attribute__((packed, aligned(4))) {
		struct ibv_flow_attr attr;
		struct ibv_flow_spec_ipv6 ip;
	} six = {{.num_of_specs = 1, .port = 1},
		 {.type = IBV_FLOW_SPEC_IPV6,
		  .size = sizeof(six.ip),
		  .val.dst_ip[15] = 1,
		  .mask.dst_ip[15] = 0xff}};
	EXPECT(ibv_create_flow(b.qp, &six.attr) && !arrives());
	memcpy(a.buffer + 12, (uint8_t[42]){0x86, 0xdd, 0x60, [41] = 1}, 42);
	local.length = 54;
	EXPECT(arrives());
	a.buffer[53]++;
	EXPECT(!arrives());
}

CHECK(default_rules_get_what_is_left, "NULLVERBS_LINK=ethernet")
{
	open_raw();
	EXPECT(ibv_create_flow(b.qp, &(struct ibv_flow_attr){.type = IBV_FLOW_ATTR_ALL_DEFAULT,
							     .port = 1}) &&
	       arrives());
	EXPECT(ibv_create_flow(ibv_create_qp(b.pd, &b.init), &rule.attr) && !arrives());
	EXPECT(ibv_create_flow(b.qp,
			       &(struct ibv_flow_attr){.type = IBV_FLOW_ATTR_SNIFFER, .port = 1}) &&
	       arrives());
}

static int raw_refusal(void)
{
	open_ends(IBV_QPT_UD);
	a.init.qp_type = IBV_QPT_RAW_PACKET;
	return ibv_create_qp(a.pd, &a.init) ? 0 : errno;
}

CHECK(raw_needs_ethernet, "")
{
	EXPECT(raw_refusal() == EOPNOTSUPP);
}

CHECK(raw_needs_the_capability, "NULLVERBS_LINK=ethernet NULLVERBS_NET_RAW=0")
{
	EXPECT(raw_refusal() == EPERM);
}

CHECK(groups_reach_their_members, "")
{
	const union ibv_gid group = {.raw = {0xff, 1}};
	open_ends(IBV_QPT_UD);
	EXPECT(ibv_attach_mcast(b.qp, &a.attr.ah_attr.grh.dgid, 0xc001) == EINVAL &&
	       ibv_attach_mcast(b.qp, &group, 1) == EINVAL);
	a.attr.ah_attr = (struct ibv_ah_attr){
		.grh.dgid = group, .dlid = 0xc001, .is_global = 1, .port_num = 1};
	prepare(IBV_WR_SEND);
	request.wr.ud.remote_qpn = 0xffffff;
	EXPECT(post_receive(&b, BUFFER) == 0 && !arrives());
	EXPECT(ibv_attach_mcast(b.qp, &group, 0xc001) == 0 && arrives() &&
	       ibv_destroy_qp(b.qp) == EBUSY);
	EXPECT(ibv_detach_mcast(b.qp, &group, 0xc001) == 0 && !arrives());
	EXPECT(ibv_detach_mcast(b.qp, &group, 0xc001) == EINVAL);
}
