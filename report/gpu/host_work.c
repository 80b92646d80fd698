#include "report/gpu/host_work.h"

#include <math.h>

#include "base/pointer_array.h"

/* The samples of work in one phase state, and how many phases had that state. */
typedef struct {
    uint64_t stretches, samples;
    uint64_t launcher_ns, all_ns;
    uint64_t union_ns; /* Each sample stands for the time just before it, less what earlier ones stand for. */
} Evidence;

static void sampled_add(Sampled *sampled, ProfileId id, uint64_t ns)
{
    number_table_add(sampled->ns_by_id, NUMBER_KEY(id), ns);
    sampled->ns += ns;
}

static GPtrArray *host_samples_in_order(const Profile *profile)
{
    GPtrArray *samples = g_ptr_array_new();
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, profile)
        if (!(sample->flags & (SAMPLE_BLOCKED | SAMPLE_IN_GPU_WAIT | SAMPLE_IN_CPU_KERNEL)))
            g_ptr_array_add(samples, (gpointer)sample);
    sort_samples_by_time(samples);
    return samples;
}

/* False if many samples stand for more time than had passed in their thread, as when the backlog has joined them. */
static bool have_true_times(const Profile *profile, const GPtrArray *samples)
{
    enum { SLACK_NS = 100000000 };
    const RunRow *run = profile_run(profile);
    g_autofree uint64_t *last_ns = g_new0(uint64_t, profile_count(profile, TABLE_THREAD) + 1);
    uint64_t all_ns = 0, impossible_ns = 0;
    ARRAY_FOR_EACH (const SampleRow, sample, samples) {
        uint64_t since_ns = MIN(MAX(last_ns[sample->thread], run->start_ns), sample->time_ns);
        all_ns += sample->weight_ns;
        impossible_ns += sample->weight_ns > sample->time_ns - since_ns + SLACK_NS ? sample->weight_ns : 0;
        last_ns[sample->thread] = sample->time_ns;
    }
    return impossible_ns <= all_ns / 10;
}

static bool is_work(const SampleRow *sample, const PhaseRow *phase, OwnCode code, bool in_gpu_process)
{
    if (code.spinning || phase->state == PHASE_SETTING_UP)
        return false;
    if (phase->state == PHASE_BEFORE_KERNELS)
        return code.location && !code.in_gpu_call && !code.importing;
    /* Within a wait, some drivers run a linker of their own. */
    return sample->thread == phase->thread || (code.location && (in_gpu_process || phase->state != PHASE_IDLE_WAITING));
}

/* From the phases, since most reports do not load single operations: the start of the unbroken idle stretch that ends
 * the run. A phase with no sample may be missing, so this errs late. */
static uint64_t last_operation_end_ns(const Profile *profile)
{
    uint64_t end_ns = profile_run(profile)->end_ns;
    for (ProfileId id = profile_count(profile, TABLE_PHASE); id > 0; id--) {
        const PhaseRow *phase = profile_row(profile, TABLE_PHASE, id);
        if (phase->end_ns != end_ns || (phase->state != PHASE_IDLE && phase->state != PHASE_IDLE_WAITING))
            break;
        end_ns = phase->start_ns;
    }
    return end_ns;
}

/* The profiler's own threads do not delay the program, so their samples are no part of its start-up. */
static void count_overheads(HostWork *work, const SampleRow *sample, const PhaseRow *phase, OwnCode code)
{
    bool starting = phase->state == PHASE_SETTING_UP || phase->state == PHASE_BEFORE_KERNELS;
    if (starting && code.profiling && (code.location || sample->thread == phase->thread))
        work->profiler_start_up_ns += sample->weight_ns;
    if (code.in_launch && (starting || code.profiling))
        work->launch_extras_ns += sample->weight_ns;
}

static ProfileId location_of(OwnCode code)
{
    return code.profiling ? IN_PROFILER : code.location ? code.location->id : 0;
}

static void assign_samples(const Profile *profile, OwnCodeFinder *finder, const GPtrArray *samples, HostWork *work,
                           Evidence *evidence)
{
    g_autofree bool *gpu_processes = g_new0(bool, profile_count(profile, TABLE_PROCESS) + 1);
    PROFILE_FOR_EACH (CallTotalRow, call, profile, TABLE_CALL_TOTAL)
        gpu_processes[call->process] = true;
    guint next = 0;
    uint64_t covered_ns = 0, last_end_ns = last_operation_end_ns(profile);
    PROFILE_FOR_EACH (PhaseRow, phase, profile, TABLE_PHASE) {
        uint64_t building_ns = 0;
        for (; next < samples->len && ((const SampleRow *)samples->pdata[next])->time_ns < phase->end_ns; next++) {
            const SampleRow *sample = samples->pdata[next];
            OwnCode code = own_code_find(finder, sample->stack);
            if (sample->time_ns < phase->start_ns)
                continue;
            count_overheads(work, sample, phase, code);
            if (!is_work(sample, phase, code, gpu_processes[profile_thread(profile, sample->thread)->process])) {
                building_ns += code.compiling ? sample->weight_ns : 0;
                continue;
            }
            StateWork *state = &work->states[phase->state];
            Evidence *seen = &evidence[phase->state];
            bool launches = sample->thread == phase->thread;
            seen->samples++;
            seen->all_ns += sample->weight_ns;
            seen->launcher_ns += launches ? sample->weight_ns : 0;
            uint64_t new_ns = MIN(sample->weight_ns, sample->time_ns - covered_ns);
            seen->union_ns += new_ns;
            work->finishing_ns += sample->time_ns > last_end_ns && code.location && !code.profiling ? new_ns : 0;
            state->in_calls_ns += code.in_gpu_call ? sample->weight_ns : 0;
            covered_ns = sample->time_ns;
            if (phase->state == PHASE_BUSY || phase->state == PHASE_BUSY_WAITING)
                sampled_add(&state->tasks, phase->task, sample->weight_ns);
            else
                sampled_add(launches ? &state->launcher : &state->others, location_of(code), sample->weight_ns);
        }
        /* A wait during which a compiler runs is for the whole build, its linker and its files included. */
        bool awaits_build = building_ns && phase->state == PHASE_IDLE_WAITING;
        work->states[phase->state].building_ns += awaits_build ? phase->end_ns - phase->start_ns : building_ns;
    }
}

/* By how much the samples of a host that never stopped working may fall short, by chance: three standard errors. A
 * long stretch can be off by one sample at most, and short ones are hit at random. */
static double chance_shortfall_ns(const RunRow *run, const StateWork *state, const Evidence *seen)
{
    double period_ns = seen->samples ? (double)seen->all_ns / seen->samples : 1e9 / run->frequency_hz;
    return period_ns * (1 + 3 * sqrt(MIN(state->total_ns / MAX(period_ns, 1), seen->stretches / 4.0)));
}

static void judge(const RunRow *run, PhaseState kind, StateWork *state, const Evidence *seen)
{
    uint64_t seen_ns = MIN(MAX(seen->union_ns, seen->launcher_ns), state->total_ns);
    bool likely = kind == PHASE_BUSY || kind == PHASE_IDLE || seen_ns > state->total_ns / 2;
    bool throughout = likely && (double)(state->total_ns - seen_ns) <= chance_shortfall_ns(run, state, seen);
    state->working_ns = throughout ? state->total_ns : seen_ns;
    uint64_t others_ns = MIN(seen_ns - MIN(seen->launcher_ns, seen_ns), state->others.ns);
    state->launcher_ns = seen->launcher_ns ? state->working_ns - others_ns : 0;
}

HostWork host_work_measure(Pool *pool, const Profile *profile, OwnCodeFinder *finder)
{
    const RunRow *run = profile_run(profile);
    g_autoptr(GPtrArray) samples = host_samples_in_order(profile);
    HostWork work = {.assumed = !run->frequency_hz || !have_true_times(profile, samples)};
    Evidence evidence[PHASE_STATES] = {0};
    for (int kind = 0; kind < PHASE_STATES; kind++) {
        work.states[kind].launcher.ns_by_id = pool_table(pool, g_hash_table_new(NULL, NULL));
        work.states[kind].others.ns_by_id = pool_table(pool, g_hash_table_new(NULL, NULL));
        work.states[kind].tasks.ns_by_id = pool_table(pool, g_hash_table_new(NULL, NULL));
    }
    PROFILE_FOR_EACH (PhaseTotalRow, total, profile, TABLE_PHASE_TOTAL) {
        work.states[total->state].total_ns += total->total_ns;
        evidence[total->state].stretches += total->count;
    }
    if (work.assumed) {
        work.states[PHASE_BUSY].working_ns = work.states[PHASE_BUSY].total_ns;
        work.states[PHASE_IDLE].working_ns = work.states[PHASE_IDLE].total_ns;
        return work;
    }
    assign_samples(profile, finder, samples, &work, evidence);
    for (int kind = 0; kind < PHASE_STATES; kind++)
        judge(run, kind, &work.states[kind], &evidence[kind]);
    return work;
}
