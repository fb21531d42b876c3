/* Times ibv_create_flow. The library allocates for each rule, which is part of what is measured. */
#include "frames.h"

#include <errno.h>

static const uint64_t PORTS = UINT16_MAX;

/* Goes round from 65535 to 1. */
static uint16_t port_after(uint16_t first, uint64_t steps)
{
	return htobe16((first - 1 + steps) % PORTS + 1);
}

static void remove_rules(struct rule_set *set, struct meter *meter)
{
	while (set->held) {
		int error = ibv_destroy_flow(set->flows[--set->held]);

		if (error)
			fail_counting(meter, FAILED_RULE_REMOVAL, error, set->held + 1, 0);
		/* A card may take long over this, which is no stall. */
		meter->own.totals.activity++;
		meter_tick(meter, clock_ns());
	}
}

/* Leaves the reason in errno if it fails. */
static bool time_rule(struct rule_set *set, struct meter *meter)
{
	struct ibv_qp *qp = set->qps[set->held % set->qp_count];

	set->ports->val.dst_port = port_after(set->first_port, set->held);
	set->ports->val.src_port = port_after(set->first_source_port, set->held / PORTS);
	errno = 0;
	uint64_t begun_ns = clock_ns();
	struct ibv_flow *flow = ibv_create_flow(qp, set->rule);

	if (!flow)
		return false;
	uint64_t now_ns = clock_ns();

	set->flows[set->held++] = flow;
	meter_record(meter, now_ns - begun_ns);
	meter_keep_raw(meter, now_ns - begun_ns);
	meter_count(meter, 1, now_ns, now_ns);
	return true;
}

/* A counted run holds all of its rules at once. A timed one starts afresh when there is no room. */
void frames_make_rules(struct rule_set *set, struct meter *meter)
{
	bool timed = meter->limit == NEVER;

	meter_start(meter);
	while (meter->own.totals.count < meter->limit && !meter_failed(meter) &&
	       meter_tick(meter, clock_ns())) {
		if (set->held < set->room && time_rule(set, meter))
			continue;
		bool full = set->held == set->room || errno == ENOMEM || errno == ENOSPC;

		if (timed && full && set->held)
			remove_rules(set, meter);
		else
			fail_counting(meter, FAILED_RULE, errno, set->held, 0);
	}
	sched_window_close(&meter->sched);
	remove_rules(set, meter);
}
