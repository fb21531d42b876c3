/* Times every program on the instant card in one way, by the CPU time of the thread that polls. */
#include "kernel.h"

#include <time.h>

static const double WARMUP_SECONDS = 0.02;
/* Reading that clock is a system call. */
static const uint64_t MESSAGES_BETWEEN_READINGS = 65536;

struct reading {
	double seconds;
	uint64_t messages;
};

static __attribute__((noinline)) void read_clock(uint64_t messages)
{
	static struct reading first, warm;
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	struct reading now = {(double)time.tv_sec + (double)time.tv_nsec / 1e9, messages};
	if (!first.messages)
		first = now;
	if (!warm.messages && now.seconds - first.seconds >= WARMUP_SECONDS)
		warm = now;
	double seconds = now.seconds - warm.seconds;
	long milliseconds = settings.time_requests + settings.time_receives;
	if (!warm.messages || seconds * 1e3 < (double)milliseconds)
		return;
	fprintf(stderr, "fakekernel: %.0f messages a second\n",
		(double)(messages - warm.messages) / seconds);
	_Exit(0);
}

void count_timed(uint32_t messages)
{
	static uint64_t counted, next_reading;
	counted += messages;
	if (counted < next_reading)
		return;
	next_reading = counted + MESSAGES_BETWEEN_READINGS;
	read_clock(counted);
}
