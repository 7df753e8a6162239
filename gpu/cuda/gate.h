/*
 * Keeps the program's threads out of the driver for a moment. Ending PC sampling while one of them
 * is inside deadlocks both (seen with CUPTI 13.0), so it is done behind this gate.
 */
#ifndef GPU_CUDA_GATE_H
#define GPU_CUDA_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* Around each of the driver's calls. */
void gate_enter(uint32_t correlation);
void gate_leave(uint32_t correlation);

/* How many calls have passed since this was last asked. */
uint64_t gate_take_count(void);

/* Forgets who is inside, as calls begin or cease to be followed. */
void gate_reset(void);

/* The thread that closes it can still pass. */
void gate_close(void);
bool gate_empty(void);
void gate_open(void);

#endif
