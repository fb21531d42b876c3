#ifndef BANDSCOPE_CYCLES_H
#define BANDSCOPE_CYCLES_H

#include <stdint.h>

/* The counter that perftest reads, or 0 on a processor whose counter is not known. */
uint64_t read_cycles(void);

#endif
