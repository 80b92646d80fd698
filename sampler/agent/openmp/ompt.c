/* The OpenMP agent's entry for LLVM's and Intel's runtime, which load it through OMP_TOOL_LIBRARIES. The types and
 * numbers are those of the OpenMP standard's tool interface. */
#include "sampler/agent/openmp/libc.h"
#include "sampler/agent/openmp/regions.h"

enum { EVENT_PARALLEL_BEGIN = 3, EVENT_PARALLEL_END = 4, EVENT_IMPLICIT_TASK = 7 };
enum { SCOPE_BEGIN = 1, TASK_IS_IMPLICIT = 2, ALWAYS_REPORTED = 5 };

/* The runtime keeps 64 bits of the tool's for each region, which hold its Opening. */
_Static_assert(sizeof(Opening) == sizeof(uint64_t), "an Opening is an ompt_data_t");

static void parallel_begin(void *task, const void *frame, Opening *region, unsigned threads, int flags,
                           const void *site)
{
    (void)task, (void)frame, (void)threads, (void)flags;
    *region = regions_open(NULL, site);
}

static void parallel_end(const Opening *region)
{
    regions_close(*region);
}

static void implicit_task(int scope, const Opening *region, void *task, unsigned threads, unsigned number, int flags)
{
    (void)task;
    if (scope != SCOPE_BEGIN || !(flags & TASK_IS_IMPLICIT) || !region)
        return;
    if (number == 0)
        regions_note_team(*region, threads);
    else
        regions_join(*region);
}

static int initialise(void *(*look_up)(const char *name))
{
    int (*set_callback)(int event, void *callback) = look_up("ompt_set_callback");
    return set_callback && set_callback(EVENT_PARALLEL_END, parallel_end) == ALWAYS_REPORTED &&
           set_callback(EVENT_PARALLEL_BEGIN, parallel_begin) == ALWAYS_REPORTED &&
           set_callback(EVENT_IMPLICIT_TASK, implicit_task) == ALWAYS_REPORTED;
}

static void finalise(void)
{
}

extern void __tsan_init(void) __attribute__((weak));

/* Only one tool runs. Under ThreadSanitizer that must be the runtime's own, without which it reports false races. */
EXPORTED void *ompt_start_tool(void)
{
    static struct {
        void *initialise, *finalise;
        uint64_t data;
    } tool = {initialise, finalise, 0};
    return !__tsan_init && regions_start() ? &tool : NULL;
}
