/* Tells the OpenMP runtime's waiting from its work. A stripped runtime's function waits if idle workers are in it, if
 * it yields or sleeps, or if its hot bytes are a spin loop; one that calls tasks or bodies works. */
#include "report/passes/openmp_shape.h"

/* libomp's join reaches its barrier through three functions or more. */
enum { KMP_JOIN_BARRIER_DEPTH = 4, LEAST_IDLE_SAMPLES = 3 };

/* About one function of the runtime. The counts are of samples in which it is the runtime's innermost. */
typedef struct {
    bool dispatches; /* It calls the program: a body or a task. */
    uint64_t samples, spinning, yielding, idle;
} Evidence;

typedef struct {
    OpenmpShapes *shapes;
    Evidence *evidence; /* by identity */
    uint64_t idle_samples;
} Inquiry;

static const OpenmpFunction *owner_of(const Inquiry *inquiry, ProfileId stack)
{
    const OpenmpCode *code = inquiry->shapes->code;
    return openmp_code_owner(code, profile_stack(code->profile, stack)->frame);
}

/* Between regions, or at a region's end. The thread's outermost runtime function only starts and ends the thread. */
static bool is_idle_worker(const OpenmpShape *shape)
{
    return shape->in_worker && !shape->has_called_back && !shape->under_dispatcher && shape->depth > 1;
}

static bool has_waiting_function(const Inquiry *inquiry, const OpenmpFunction *function)
{
    const Evidence *seen = &inquiry->evidence[function->identity];
    if ((function->traits & TRAIT_WAITS) || 2 * seen->spinning > seen->samples)
        return true;
    return (function->traits & TRAIT_NAMELESS) &&
           (50 * seen->yielding > seen->samples || seen->idle >= MAX(LEAST_IDLE_SAMPLES, inquiry->idle_samples / 10));
}

static bool is_in_kmp_join(const Inquiry *inquiry, const OpenmpShape *shape)
{
    if (shape->depth != KMP_JOIN_BARRIER_DEPTH || !(owner_of(inquiry, shape->entry)->traits & TRAIT_KMP_FORK_AND_JOIN))
        return false;
    ProfileId second = shape->last;
    for (unsigned depth = shape->depth; depth > 2; depth--)
        second = inquiry->shapes->stacks[profile_stack(inquiry->shapes->code->profile, second)->caller].last;
    return !(owner_of(inquiry, second)->traits & TRAIT_KMP_FORK);
}

/* Each function that waits or dispatches overrules those above it, since tasks are run from barriers. */
static void judge(const Inquiry *inquiry, const StackRow *row)
{
    const OpenmpShape *caller = &inquiry->shapes->stacks[row->caller];
    const OpenmpFunction *function = owner_of(inquiry, row->id);
    OpenmpShape *shape = &inquiry->shapes->stacks[row->id];
    if (shape->place < PLACE_RUNTIME)
        return;
    shape->waiting = caller->waiting;
    shape->under_dispatcher = caller->under_dispatcher;
    if (shape->place == PLACE_BENEATH_RUNTIME) {
        shape->waiting |=
            (function->traits & TRAIT_WAITS) ||
            (function->kind == CODE_LABEL && caller->place == PLACE_RUNTIME &&
             ((function->traits & TRAIT_BLOCKED) || (owner_of(inquiry, row->caller)->traits & TRAIT_INLINE_FUTEX)));
    } else if (inquiry->evidence[function->identity].dispatches) {
        shape->waiting = false;
        shape->under_dispatcher = shape->depth > 1;
    } else {
        shape->waiting |=
            is_idle_worker(shape) || has_waiting_function(inquiry, function) || is_in_kmp_join(inquiry, shape);
    }
}

static void count(Inquiry *inquiry, const StackRow *row, uint64_t samples)
{
    const OpenmpShape *shape = &inquiry->shapes->stacks[row->id];
    if (shape->place < PLACE_RUNTIME)
        return;
    Evidence *seen = &inquiry->evidence[owner_of(inquiry, shape->last)->identity];
    seen->samples += samples;
    if (shape->place == PLACE_RUNTIME && inquiry->shapes->code->in_spin_loop[row->frame])
        seen->spinning += samples;
    if (shape->waiting &&
        (owner_of(inquiry, row->id)->traits & TRAIT_WAITS ||
         (row->caller && owner_of(inquiry, row->caller)->traits & TRAIT_WAITS)) &&
        shape->place == PLACE_BENEATH_RUNTIME)
        seen->yielding += samples;
    if (is_idle_worker(shape) && shape->place == PLACE_RUNTIME) {
        seen->idle += samples;
        inquiry->idle_samples += samples;
    }
}

void openmp_shapes_find_waits(OpenmpShapes *shapes, const Profile *profile)
{
    g_autofree Evidence *evidence = g_new0(Evidence, profile_count(profile, TABLE_FUNCTION) + 1);
    g_autofree uint32_t *samples = g_new0(uint32_t, shapes->stack_count + 1);
    Inquiry inquiry = {shapes, evidence, 0};
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, profile)
        samples[sample->stack] += !(sample->flags & SAMPLE_BLOCKED);
    PROFILE_FOR_EACH (StackRow, row, profile, TABLE_STACK)
        if ((shapes->stacks[row->id].is_body || shapes->stacks[row->id].is_task) &&
            shapes->stacks[row->caller].place == PLACE_RUNTIME)
            evidence[owner_of(&inquiry, row->caller)->identity].dispatches = true;

    /* First by names and positions, then again with what the samples say of each function. */
    PROFILE_FOR_EACH (StackRow, row, profile, TABLE_STACK)
        judge(&inquiry, row);
    PROFILE_FOR_EACH (StackRow, row, profile, TABLE_STACK)
        count(&inquiry, row, samples[row->id]);
    PROFILE_FOR_EACH (StackRow, row, profile, TABLE_STACK)
        judge(&inquiry, row);
}
