#include "gpu/agent/cuda/launch_gate.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/channel/ring.h"

enum { POLL_US = 500, CLEARING_NS = 500000000, EXITING_NS = 1000000000 };

static atomic_uint threads_launching;
static _Atomic uint64_t closed_until_ns;
static _Thread_local bool exempt;

static bool is_closed(void)
{
    return closed_until_ns && !exempt && channel_now_ns() < closed_until_ns;
}

void launch_gate_pass(void)
{
    while (is_closed())
        usleep(POLL_US);
}

void launch_gate_enter(void)
{
    for (threads_launching++; is_closed(); threads_launching++) {
        threads_launching--;
        launch_gate_pass();
    }
}

void launch_gate_leave(void)
{
    threads_launching--;
}

void launch_gate_exempt_this_thread(void)
{
    exempt = true;
}

void launch_gate_close(void)
{
    closed_until_ns = UINT64_MAX;
}

bool launch_gate_is_clear(void)
{
    uint64_t deadline_ns = channel_now_ns() + CLEARING_NS;
    while (threads_launching > 0) {
        if (channel_now_ns() > deadline_ns)
            return false;
        usleep(POLL_US);
    }
    return true;
}

void launch_gate_open_soon(void)
{
    closed_until_ns = channel_now_ns() + EXITING_NS;
}
