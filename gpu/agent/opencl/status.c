#include "gpu/agent/opencl/status.h"

#include <stdatomic.h>

#include "gpu/agent/agent.h"

static atomic_bool started, bypassed;

void status_start_recording(void)
{
    started = true;
}

bool status_is_recording(void)
{
    return started && agent_in_own_process();
}

void status_note_unrecorded_work(void)
{
    if (started && !agent_in_own_process())
        agent_notice("OpenCL work is missing for a process that was forked after its parent had made a context: fork "
                     "first, or exec.");
}

void status_note_bypass(void)
{
    bypassed = true;
}

void status_tell_of_bypass(void)
{
    if (bypassed)
        agent_notice("The program looked up OpenCL extensions for command buffers or unified memory; any work "
                     "enqueued through those is not timed.");
}
