/* Ethernet frames: reading their headers, and writing them down for NULLVERBS_PCAP. */
#include "transfer.h"

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <time.h>

/* Returns the length of the header. */
static size_t read_ipv4(const uint8_t *at, struct headers *headers)
{
	struct iphdr ip;
	memcpy(&ip, at, sizeof(ip));
	headers->is_ipv4 = ip.version == 4;
	headers->ipv4 = (struct ibv_flow_ipv4_ext_filter){
		ip.saddr, ip.daddr, ip.protocol, ip.tos, ip.ttl, ntohs(ip.frag_off) >> 13};
	return (size_t)ip.ihl * 4;
}

static size_t read_ipv6(const uint8_t *at, struct headers *headers)
{
	struct ip6_hdr ip;
	memcpy(&ip, at, sizeof(ip));
	headers->is_ipv6 = ip.ip6_vfc >> 4 == 6;
	headers->ipv6 = (struct ibv_flow_ipv6_filter){.flow_label = ip.ip6_flow & htonl(0xfffff),
						      .next_hdr = ip.ip6_nxt,
						      .traffic_class = ntohl(ip.ip6_flow) >> 20,
						      .hop_limit = ip.ip6_hlim};
	memcpy(headers->ipv6.src_ip, &ip.ip6_src, sizeof(ip.ip6_src));
	memcpy(headers->ipv6.dst_ip, &ip.ip6_dst, sizeof(ip.ip6_dst));
	return sizeof(ip);
}

struct headers read_headers(const struct spans *frame)
{
	/* Room for the longest headers. What a short frame lacks reads as zeros, as its padding
	 * does. */
	uint8_t bytes[128] = {0};
	struct spans start = single_span(bytes, sizeof(bytes));
	copy_spans(&start, 0, frame, frame->length < sizeof(bytes) ? frame->length : sizeof(bytes));

	struct headers headers = {0};
	const uint8_t *at = bytes + ETH_HLEN;
	memcpy(&headers.ethernet, bytes, ETH_HLEN);
	headers.tagged = headers.ethernet.ether_type == htons(ETHERTYPE_VLAN);
	if (headers.tagged) {
		memcpy(&headers.ethernet.vlan_tag, at, 2);
		memcpy(&headers.ethernet.ether_type, at + 2, 2);
		at += 4;
	}
	if (headers.ethernet.ether_type == htons(ETHERTYPE_IP))
		at += read_ipv4(at, &headers);
	else if (headers.ethernet.ether_type == htons(ETHERTYPE_IPV6))
		at += read_ipv6(at, &headers);
	int protocol = headers.is_ipv4 ? headers.ipv4.proto : headers.ipv6.next_hdr;
	headers.is_tcp = protocol == IPPROTO_TCP;
	headers.is_udp = protocol == IPPROTO_UDP;
	memcpy(&headers.ports.src_port, at, 2);
	memcpy(&headers.ports.dst_port, at + 2, 2);
	return headers;
}

void capture_frame(const struct spans *frame)
{
	static const struct {
		uint32_t magic;
		uint16_t major, minor;
		uint32_t zone, accuracy, longest, link_type;
	} heading = {0xa1b23c4d, 2, 4, 0, 0, UINT16_MAX, 1};
	FILE *file = open_log(settings.pcap);
	if (!file)
		return;
	if (ftell(file) == 0)
		(void)fwrite(&heading, sizeof(heading), 1, file);
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	const uint32_t record[] = {now.tv_sec, now.tv_nsec, frame->length, frame->length};
	(void)fwrite(record, sizeof(record), 1, file);
	for (int i = 0; i < frame->count; i++)
		(void)fwrite(frame->items[i].start, frame->items[i].length, 1, file);
	close_log(file);
}
