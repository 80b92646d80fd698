#include "report/passes/openmp_teams.h"

#include <math.h>

enum {
    SLOT_WORDS = 16,
    SLOTS = 64 * SLOT_WORDS,
    LEAST_SLOT_SAMPLES = 16, /* Shorter slots would show the scheduler's turns instead. */
    MAX_OPENERS = 64,        /* Every worker is compared with each opener. */
};

static const double LEAST_LIKENESS = 0.7, LEAST_COVER = 0.8, CLOSE_SECOND = 0.8;

/* The slots of its process's time in which a thread was in a region. */
typedef struct {
    uint64_t words[SLOT_WORDS];
} Activity;

typedef struct {
    bool opens, works;
    Activity *activity;
} Member;

typedef struct {
    ProfileId openers[MAX_OPENERS];
    unsigned opener_count, team_count;
    uint64_t start_ns, end_ns, weight_ns, samples;
} Family;

typedef struct {
    Member *members;   /* by thread */
    Family **families; /* by process; NULL without an opener */
    ProfileId *teams;  /* by thread: a forest, whose roots name the teams */
} Census;

static ProfileId process_of(const Profile *profile, ProfileId thread)
{
    return thread ? profile_thread(profile, thread)->process : 0;
}

static bool is_in_region(const OpenmpShapes *shapes, const SampleRow *sample)
{
    const OpenmpStay *stay = openmp_shapes_outermost_stay(shapes, sample->stack);
    return stay->site || stay->body;
}

static bool can_split(const Family *family)
{
    return family && family->opener_count > 1 && family->opener_count <= MAX_OPENERS;
}

static void count_families(Census *census, const Profile *profile, const OpenmpShapes *shapes)
{
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, profile) {
        if (!is_in_region(shapes, sample))
            continue;
        Family **slot = &census->families[process_of(profile, sample->thread)];
        Family *family = *slot = *slot ? *slot : g_memdup2(&(Family){.start_ns = UINT64_MAX}, sizeof(Family));
        Member *member = &census->members[sample->thread];
        member->works |= shapes->stacks[sample->stack].in_worker;
        if (!member->works && !member->opens) {
            member->opens = true;
            if (family->opener_count++ < MAX_OPENERS)
                family->openers[family->opener_count - 1] = sample->thread;
        }
        family->start_ns = MIN(family->start_ns, sample->time_ns);
        family->end_ns = MAX(family->end_ns, sample->time_ns);
        family->weight_ns += sample->weight_ns;
        family->samples++;
    }
}

static void mark_activity(Census *census, const Profile *profile, const OpenmpShapes *shapes)
{
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, profile) {
        const Family *family = census->families[process_of(profile, sample->thread)];
        if (!can_split(family) || !is_in_region(shapes, sample))
            continue;
        uint64_t slot_ns = MAX((family->end_ns - family->start_ns) / SLOTS + 1,
                               family->weight_ns / family->samples * LEAST_SLOT_SAMPLES);
        uint64_t slot = (sample->time_ns - family->start_ns) / slot_ns;
        Member *member = &census->members[sample->thread];
        member->activity = member->activity ? member->activity : g_new0(Activity, 1);
        member->activity->words[slot / 64] |= UINT64_C(1) << slot % 64;
    }
}

static double shared_slots(const Activity *a, const Activity *b)
{
    unsigned count = 0;
    for (int i = 0; i < SLOT_WORDS; i++)
        count += __builtin_popcountll(a->words[i] & b->words[i]);
    return count;
}

static ProfileId team_of(const Census *census, ProfileId thread)
{
    while (census->teams[thread] != thread)
        thread = census->teams[thread];
    return thread;
}

static void place_worker(Census *census, Family *family, ProfileId worker)
{
    const Activity *own = census->members[worker].activity;
    double likeness[MAX_OPENERS] = {0}, own_slots = shared_slots(own, own);
    unsigned best = 0;
    for (unsigned i = 0; i < family->opener_count; i++) {
        const Activity *other = census->members[family->openers[i]].activity;
        likeness[i] = shared_slots(own, other) / sqrt(own_slots * shared_slots(other, other));
        best = likeness[i] > likeness[best] ? i : best;
    }
    /* libomp lends a worker to one thread after another, so the best opener must cover most of its slots too. */
    bool convincing = likeness[best] >= LEAST_LIKENESS &&
                      shared_slots(own, census->members[family->openers[best]].activity) >= LEAST_COVER * own_slots;
    ProfileId team = team_of(census, family->openers[best]);
    for (unsigned i = 0; i < family->opener_count; i++) {
        ProfileId other = team_of(census, family->openers[i]);
        if (other != team && (!convincing || likeness[i] >= CLOSE_SECOND * likeness[best])) {
            census->teams[other] = team;
            family->team_count--;
        }
    }
    if (!census->members[worker].opens)
        census->teams[worker] = team;
}

ProfileId *openmp_teams_find(const Profile *profile, const OpenmpShapes *shapes)
{
    ProfileId threads = profile_count(profile, TABLE_THREAD), processes = profile_count(profile, TABLE_PROCESS);
    g_autofree Member *members = g_new0(Member, threads + 1);
    g_autofree Family **families = g_new0(Family *, processes + 1);
    g_autofree ProfileId *forest = g_new(ProfileId, threads + 1);
    Census census = {members, families, forest};
    for (ProfileId thread = 0; thread <= threads; thread++)
        forest[thread] = thread;
    count_families(&census, profile, shapes);
    mark_activity(&census, profile, shapes);
    for (ProfileId process = 0; process <= processes; process++)
        if (can_split(families[process]))
            families[process]->team_count = families[process]->opener_count;
    for (ProfileId thread = 0; thread <= threads; thread++)
        if (members[thread].works && members[thread].activity)
            place_worker(&census, families[process_of(profile, thread)], thread);

    ProfileId *teams = g_new(ProfileId, threads + 1);
    for (ProfileId thread = 0; thread <= threads; thread++) {
        ProfileId process = process_of(profile, thread);
        bool is_split = families[process] && families[process]->team_count > 1;
        teams[thread] = is_split ? processes + 1 + team_of(&census, thread) : process;
        g_free(members[thread].activity);
    }
    for (ProfileId process = 0; process <= processes; process++)
        g_free(families[process]);
    return teams;
}
