/* The latency loops of every transport. Each caller passes constants, so all of it is inlined. */
#ifndef BANDSCOPE_PINGPONG_H
#define BANDSCOPE_PINGPONG_H

#include "meter.h"

/* Each step returns false when the meter has been stopped or has failed. */
typedef bool (*exchange_step)(void *path, struct meter *meter, uint64_t sequence);

/* One clock reading ends a round trip and begins the next, so no time goes uncounted. */
INLINE void ping(void *path, struct meter *meter, exchange_step send, exchange_step await)
{
	meter->rehearses = false;
	meter_start(meter);
	uint64_t begun_ns = clock_ns();

	for (uint64_t sequence = 1; meter->own.totals.count < meter->limit; sequence++) {
		if (!send(path, meter, sequence) || !await(path, meter, sequence))
			break;
		uint64_t now_ns = clock_ns();

		meter_record(meter, now_ns - begun_ns);
		meter_count(meter, 1, now_ns, now_ns);
		if (!meter_tick(meter, now_ns))
			break;
		begun_ns = now_ns;
	}
}

INLINE void echo(void *path, struct meter *meter, exchange_step send, exchange_step await)
{
	for (uint64_t sequence = 1; !meter_stopped(meter); sequence++)
		if (!await(path, meter, sequence) || !send(path, meter, sequence))
			break;
}

#endif
