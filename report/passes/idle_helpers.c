#include "report/passes/idle_helpers.h"

/* The blocked label's callers: the runtime's label, and perhaps <GPU profiling>. */
enum { MOST_HELPER_FRAMES = 2 };

static bool is_idle_helper(const Profile *profile, const SampleRow *sample)
{
    if ((sample->flags & (SAMPLE_BLOCKED | SAMPLE_IN_GPU_WAIT)) != SAMPLE_BLOCKED)
        return false;
    const StackRow *stack = profile_stack(profile, sample->stack);
    for (int i = 0; i < MOST_HELPER_FRAMES && stack->caller; i++) {
        stack = profile_stack(profile, stack->caller);
        if (!label_is_helper(profile_frame_module(profile, stack->frame)->label.kind))
            return false;
    }
    return !stack->caller && stack->id != sample->stack;
}

void idle_helpers_drop(Profile *profile)
{
    SampleRow *samples = (void *)profile->tables[TABLE_SAMPLE]->data;
    ProfileId kept = 0;
    for (guint i = 0; i < profile_count(profile, TABLE_SAMPLE); i++) {
        if (is_idle_helper(profile, &samples[i]))
            continue;
        if (kept++ < i) {
            samples[kept - 1] = samples[i];
            samples[kept - 1].id = kept;
        }
    }
    g_array_set_size(profile->tables[TABLE_SAMPLE], kept);
}
