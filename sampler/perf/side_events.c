#include "sampler/perf/side_events.h"

#include <glib.h>

enum { FAULT_STACK_BYTES = 8 << 10 }; /* Only the program's innermost line is wanted. */
/* A switch's two records take up to a microsecond, so this is 2% of a core. */
enum { SWITCHES_COUNTED = 2000, LEAST_NS_FOR_EACH = 50000 };

bool side_event_attributes(SideEvent event, struct perf_event_attr *attributes)
{
    if (event == SIDE_SWITCHES) {
        attributes->config = PERF_COUNT_SW_DUMMY;
        attributes->context_switch = 1;
        return true;
    }
    attributes->config = PERF_COUNT_SW_PAGE_FAULTS;
    attributes->sample_period = FAULTS_PER_SAMPLE;
    attributes->sample_type ^= PERF_SAMPLE_PERIOD | PERF_SAMPLE_ADDR;
    attributes->sample_stack_user = MIN(FAULT_STACK_BYTES, attributes->sample_stack_user);
    return attributes->exclude_kernel;
}

bool switch_rate_is_excessive(SwitchRate *rate, uint64_t time_ns)
{
    if (++rate->count < SWITCHES_COUNTED)
        return false;
    uint64_t length_ns = time_ns - rate->start_ns;
    *rate = (SwitchRate){time_ns, 0};
    return length_ns < (uint64_t)SWITCHES_COUNTED * LEAST_NS_FOR_EACH;
}
