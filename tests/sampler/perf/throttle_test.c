#include <criterion/criterion.h>

#include "sampler/perf/throttle.h"

Test(throttle, owes_a_thread_the_time_that_it_ran_unsampled)
{
    Throttle *throttle = throttle_create(4000);
    throttle_begin(throttle, 1, 1000);
    throttle_begin(throttle, 2, 1500);
    throttle_end(throttle, 1, 4000);
    throttle_end(throttle, 2, 90000);
    throttle_end(throttle, 3, 2000);
    cr_expect_eq(throttle_take_ns(throttle, 1), 3000);
    for (uint32_t tid = 1; tid <= 3; tid++)
        cr_expect_eq(throttle_take_ns(throttle, tid), 0);
    throttle_destroy(throttle);
}
