/* The length of a union of intervals that arrive roughly in order, in bounded memory. */
#pragma once
#include <stdint.h>

/* The result is exact unless an interval reaches back past this many separate later intervals. The part that does is
 * taken to fill the gaps there in proportion to its length. */
enum { BUSY_TIME_EXACT_INTERVALS = 1 << 16 };

typedef struct BusyTime BusyTime;

BusyTime *busy_time_create(void);
void busy_time_destroy(BusyTime *busy);
void busy_time_add(BusyTime *busy, uint64_t start_ns, uint64_t end_ns);
uint64_t busy_time_total_ns(BusyTime *busy);
