/* Host work: how long the host worked in each phase state of one profile, and in which code, going by the times of its
 * samples. The recording divides the run into phases, but only the report knows functions' names, and so what is work.
 *
 * Threads that work at once count once. Spinning and the GPU runtimes' own threads are no work, and neither is the
 * setting up of a device. A shortfall of samples within three standard errors is not taken for sleep. */
#pragma once
#include "base/number_table.h"
#include "base/pool.h"
#include "report/code/own_code.h"

/* Sampled time, by its location in the program or by the task that ran meanwhile. */
typedef struct {
    GHashTable *ns_by_id; /* A LocationRow's id, 0 if there is none, or IN_PROFILER; or a task's. */
    uint64_t ns;
} Sampled;

#define IN_PROFILER ((ProfileId)-1)

typedef struct {
    uint64_t total_ns, working_ns;
    /* Of the working time, the part of the thread that launches next. */
    uint64_t launcher_ns;
    Sampled launcher, others; /* By location, while no device works. */
    Sampled tasks;            /* By task, while a device works. */
    uint64_t in_calls_ns;     /* The samples of work that are in GPU calls. */
    uint64_t building_ns;     /* Time in which a runtime compiles a kernel on a thread of its own. */
} StateWork;

typedef struct {
    StateWork states[PHASE_STATES];
    /* These are sums of samples: */
    uint64_t profiler_start_up_ns; /* The profiler's own part of the start-up. */
    uint64_t launch_extras_ns;     /* What launch calls spent in the profiler or in setting up. */
    uint64_t finishing_ns;         /* The program's own code after the last operation. */
    bool assumed; /* There are no usable samples, so the host is taken to work outside blocking calls. */
} HostWork;

/* Its tables belong to `pool`. */
HostWork host_work_measure(Pool *pool, const Profile *profile, OwnCodeFinder *finder);

static inline uint64_t sampled_ns(const Sampled *sampled, ProfileId id)
{
    return number_table_get(sampled->ns_by_id, NUMBER_KEY(id));
}
