#include "cycles.h"

uint64_t read_cycles(void)
{
	uint64_t cycles = 0;

#if defined(__x86_64__)
	cycles = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
#endif
	return cycles;
}
