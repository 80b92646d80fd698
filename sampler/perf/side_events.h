/* The events that write to the ring of time beside the clocks. A recording does without them if they cost too much. */
#pragma once
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SIDE_SWITCHES, /* A record for each context switch, and no samples. */
    /* Only where the kernel is not sampled: a sample for every FAULTS_PER_SAMPLE page faults, with the fault's address
     * in place of a period. A fault takes about a microsecond, so they come about as fast as the clock's samples that
     * the kernel drops meanwhile. */
    SIDE_FAULTS,
    SIDE_EVENTS
} SideEvent;

enum { FAULTS_PER_SAMPLE = 1009 };

/* Turns the `attributes` of a clock that gives only samples into those of `event`. False if it is not needed. */
bool side_event_attributes(SideEvent event, struct perf_event_attr *attributes);

/* It begins as zeros. */
typedef struct {
    uint64_t start_ns, count;
} SwitchRate;

/* Counts a switch. True if switches have come so fast that their records slow the program. */
bool switch_rate_is_excessive(SwitchRate *rate, uint64_t time_ns);
