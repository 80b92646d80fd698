#include "report/passes/openmp_match.h"

#include <math.h>

#include "base/key_sort.h"
#include "base/number_table.h"

enum {
    LONG_REGION_STEPS = 3, /* From one sample to the next, with no pause between. */
    DEAL_SIGHTINGS = 32,   /* How many sightings count as nearby. */
    CONVINCING_RUNS = 8,
};

typedef struct {
    uint64_t start_ns, end_ns;
    const Sighting *sighting;
    guint streak;
    bool is_pause; /* The opener is off the CPU: in the region still, or perhaps done with it. */
} Claim;

typedef struct {
    const GPtrArray *timeline;
    MatchRules rules;
    GArray *claims, *open_claims, *open_pauses;
    GPtrArray *brief; /* The sightings that measure length, but not of long regions. */
    GPtrArray *unmatched;
    uint32_t turn;
    bool sees_each_region; /* In this group, a change of path is the next region, and not chance. */
} Matcher;

static const SampleRow *sample_at(const Matcher *matcher, guint position)
{
    return matcher->timeline->pdata[position];
}

/* Samples of one thread are a period apart, give or take the kernel's lateness. */
static uint64_t reach_ns(const SampleRow *sample)
{
    return sample->weight_ns / 2 + sample->weight_ns / 16;
}

static uint64_t period_start_ns(const SampleRow *sample)
{
    return sample->time_ns - MIN(sample->time_ns, reach_ns(sample));
}

/* The thread's sample of time after or before that at `position`; NULL if it has none. */
static const SampleRow *neighbour(const Matcher *matcher, guint position, int step)
{
    guint other = position + step;
    const SampleRow *sample = other < matcher->timeline->len ? sample_at(matcher, other) : NULL;
    return sample && !sample->metric && sample->thread == sample_at(matcher, position)->thread ? sample : NULL;
}

static bool follows(const Matcher *matcher, const Sighting *sighting)
{
    return sighting[-1].position + 1 == sighting->position && neighbour(matcher, sighting->position, -1);
}

bool openmp_ran_without_pause(const GPtrArray *timeline, guint position)
{
    const SampleRow *sample = timeline->pdata[position], *last = position ? timeline->pdata[position - 1] : NULL;
    return last && last->thread == sample->thread &&
           sample->time_ns - last->time_ns <= MAX(sample->weight_ns, last->weight_ns) * 3 / 2;
}

static bool is_long_region(const Matcher *matcher, const Sighting *first, const Sighting *end)
{
    unsigned steps = 0;
    for (const Sighting *sighting = first + 1; sighting < end; sighting++)
        steps += sighting->measures_length && openmp_ran_without_pause(matcher->timeline, sighting->position);
    return steps >= LONG_REGION_STEPS;
}

/* The end of the consecutive samples of one thread that have the path of `run`. */
static const Sighting *end_of_run(const Matcher *matcher, const Sighting *run, const Sighting *end)
{
    const Sighting *next = run + 1;
    while (next < end && next->path == run->path && follows(matcher, next))
        next++;
    return next;
}

static unsigned count_measures(const Sighting *first, const Sighting *end)
{
    unsigned count = 0;
    for (const Sighting *sighting = first; sighting < end; sighting++)
        count += sighting->measures_length;
    return count;
}

/* Where regions are briefer than a period, about half of the runs or more are of a single sample. */
static bool sees_each_region(const Matcher *matcher, const Sighting *first, const Sighting *end)
{
    unsigned runs = 0, single = 0;
    for (const Sighting *run = first, *run_end; run < end; run = run_end) {
        run_end = end_of_run(matcher, run, end);
        runs++;
        single += count_measures(run, run_end) < 2;
    }
    return runs >= CONVINCING_RUNS && single * 5 <= runs;
}

/* `first` to `end` are consecutive samples of one thread with one path. */
static void add_claims(Matcher *matcher, const Sighting *first, const Sighting *end, bool after_sighting)
{
    bool is_long = matcher->rules.by_long_regions && is_long_region(matcher, first, end);
    guint streak = is_long || matcher->sees_each_region ? end - first : 0;
    for (const Sighting *sighting = first; sighting < end; sighting++) {
        const SampleRow *sample = sample_at(matcher, sighting->position);
        const SampleRow *last = neighbour(matcher, sighting->position, -1);
        const SampleRow *next = neighbour(matcher, sighting->position, 1);
        Claim claim = {period_start_ns(sample), sample->time_ns + reach_ns(sample), sighting, streak, false};
        if (streak || (sighting->measures_length && matcher->rules.by_period))
            g_array_append_val(matcher->claims, claim);
        if (!is_long && sighting->measures_length)
            g_ptr_array_add(matcher->brief, (gpointer)sighting);
        if (!streak)
            continue;
        Claim pause = {claim.end_ns, next ? period_start_ns(next) : UINT64_MAX, sighting, streak, true};
        if (pause.start_ns < pause.end_ns)
            g_array_append_val(matcher->claims, pause);
        /* The workers may have been sampled in the region before the opener was. */
        if (sighting == first && !after_sighting)
            g_array_append_val(matcher->claims,
                               ((Claim){last ? last->time_ns : 0, claim.start_ns, sighting, streak, true}));
    }
}

/* Spreads choices evenly and in no rhythm that a program could share. */
static const Claim *pick_open_claim(Matcher *matcher, uint64_t time_ns)
{
    GArray *open = matcher->open_claims;
    while (open->len > 0) {
        matcher->turn += 0x9e3779b9;
        guint index = (uint64_t)matcher->turn * open->len >> 32;
        const Claim *claim = g_array_index(open, const Claim *, index);
        if (claim->end_ns >= time_ns)
            return claim;
        g_array_remove_index_fast(open, index);
    }
    return NULL;
}

/* The opener that ran last is the likeliest to be still waiting for its team. */
static const Claim *latest_pause(Matcher *matcher, uint64_t time_ns)
{
    GArray *open = matcher->open_pauses;
    while (open->len > 0 && g_array_index(open, const Claim *, open->len - 1)->end_ns < time_ns)
        g_array_set_size(open, open->len - 1);
    return open->len > 0 ? g_array_index(open, const Claim *, open->len - 1) : NULL;
}

static uint64_t start_of_claim(const void *claim, G_GNUC_UNUSED const void *unused)
{
    return ((const Claim *)claim)->start_ns;
}

static void match_by_claims(Matcher *matcher, Question *first, Question *end)
{
    g_array_set_size(matcher->open_claims, 0);
    g_array_set_size(matcher->open_pauses, 0);
    guint next = 0;
    for (Question *question = first; question < end; question++) {
        uint64_t time_ns = sample_at(matcher, question->position)->time_ns;
        for (; next < matcher->claims->len && g_array_index(matcher->claims, Claim, next).start_ns <= time_ns; next++) {
            const Claim *opened = &g_array_index(matcher->claims, Claim, next);
            g_array_append_val(opened->is_pause ? matcher->open_pauses : matcher->open_claims, opened);
        }
        const Claim *claim = pick_open_claim(matcher, time_ns);
        if (!claim && !(claim = latest_pause(matcher, time_ns))) {
            g_ptr_array_add(matcher->unmatched, question);
            continue;
        }
        const Sighting *rival = (claim->is_pause ? claim : pick_open_claim(matcher, time_ns))->sighting;
        question->match = claim->sighting;
        question->streak = claim->streak;
        question->contested =
            rival->path != claim->sighting->path &&
            sample_at(matcher, rival->position)->thread != sample_at(matcher, claim->sighting->position)->thread;
    }
}

/* Lays the sightings end to end in order of time, and the questions likewise. Scaled to one length, each question
 * matches the sighting beside it. */
static void deal(const Matcher *matcher, const Sighting **sightings, guint sighting_count, Question **questions,
                 guint question_count)
{
    double seen_ns = 0, asked_ns = 0, elapsed_ns = 0;
    for (guint i = 0; i < sighting_count; i++)
        seen_ns += sample_at(matcher, sightings[i]->position)->weight_ns;
    for (guint i = 0; i < question_count; i++) {
        const SampleRow *sample = sample_at(matcher, questions[i]->position);
        uint64_t since_last_ns =
            i ? sample->time_ns - sample_at(matcher, questions[i - 1]->position)->time_ns : UINT64_MAX;
        asked_ns += sample->weight_ns;
        elapsed_ns += MIN(sample->weight_ns, since_last_ns);
    }
    if (asked_ns == 0 || elapsed_ns > seen_ns * matcher->rules.max_ratio)
        return;

    double dealt_ns = 0, passed_ns = 0;
    for (guint i = 0, current = 0; i < question_count; i++) {
        double weight_ns = sample_at(matcher, questions[i]->position)->weight_ns;
        double target_ns = (dealt_ns + weight_ns / 2) / asked_ns * seen_ns;
        for (; current + 1 < sighting_count; current++) {
            double step_ns = sample_at(matcher, sightings[current]->position)->weight_ns;
            if (passed_ns + step_ns > target_ns)
                break;
            passed_ns += step_ns;
        }
        questions[i]->match = sightings[current];
        dealt_ns += weight_ns;
    }
}

static uint64_t time_of_sighting(const void *pointer, const void *matcher)
{
    return sample_at(matcher, (*(const Sighting *const *)pointer)->position)->time_ns;
}

/* Whether paths differ, and a worker ran for clearly longer than the openers were seen to. The openers slept for the
 * rest, in call paths that are not known. */
static bool proportion_is_a_guess(const Matcher *matcher)
{
    const Sighting **sightings = (const Sighting **)matcher->brief->pdata;
    uint64_t seen_ns = 0, busiest_ns = 0;
    bool paths_differ = false;
    for (guint i = 0; i < matcher->brief->len; i++) {
        seen_ns += sample_at(matcher, sightings[i]->position)->weight_ns;
        paths_differ |= sightings[i]->path != sightings[0]->path;
    }
    if (!paths_differ)
        return false;
    g_autoptr(GHashTable) times = g_hash_table_new(number_key_hash, NULL);
    for (guint i = 0; i < matcher->unmatched->len; i++) {
        const SampleRow *sample = sample_at(matcher, ((const Question *)matcher->unmatched->pdata[i])->position);
        uint64_t ns = number_table_add(times, NUMBER_KEY(sample->thread), sample->weight_ns);
        busiest_ns = MAX(busiest_ns, ns);
    }
    return busiest_ns > seen_ns * (1.15 + 4 / sqrt(matcher->brief->len)); /* The last term is chance. */
}

static void match_by_proportion(Matcher *matcher)
{
    GPtrArray *brief = matcher->brief, *unmatched = matcher->unmatched;
    key_sort_pointers(brief, time_of_sighting, matcher);
    const Sighting **sightings = (const Sighting **)brief->pdata;
    Question **questions = (Question **)unmatched->pdata;
    for (guint first = 0, asked = 0, end; first < brief->len && asked < unmatched->len; first = end) {
        end = brief->len - first < 2 * DEAL_SIGHTINGS ? brief->len : first + DEAL_SIGHTINGS;
        uint64_t end_ns = end < brief->len ? sample_at(matcher, sightings[end]->position)->time_ns : UINT64_MAX;
        guint first_asked = asked;
        while (asked < unmatched->len && sample_at(matcher, questions[asked]->position)->time_ns < end_ns)
            asked++;
        deal(matcher, sightings + first, end - first, questions + first_asked, asked - first_asked);
    }
    if (proportion_is_a_guess(matcher))
        for (guint i = 0; i < unmatched->len; i++)
            questions[i]->guessed = true;
}

static uint64_t distance_ns(const Matcher *matcher, const Question *question, const Sighting *sighting)
{
    uint64_t asked_ns = sample_at(matcher, question->position)->time_ns;
    uint64_t seen_ns = sample_at(matcher, sighting->position)->time_ns;
    return MAX(asked_ns, seen_ns) - MIN(asked_ns, seen_ns);
}

/* How near a sighting must be to overrule the question's claim, whose edges are a period wide. */
static uint64_t overruling_ns(const Matcher *matcher, const Question *question)
{
    if (!question->match)
        return UINT64_MAX;
    uint64_t period_ns = sample_at(matcher, question->match->position)->weight_ns;
    return question->streak >= UNDOUBTED_STREAK ? period_ns : UNDOUBTED_STREAK * period_ns;
}

/* Gives each question the nearest sighting in `metric`, unless its claim is better. False if there is no such
 * sighting. */
static bool match_by_nearness(Matcher *matcher, const Sighting *first, const Sighting *end, ProfileId metric,
                              Question *first_question, Question *questions_end)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (const Sighting *sighting = first; sighting < end; sighting++)
        if (sample_at(matcher, sighting->position)->metric == metric)
            g_ptr_array_add(seen, (gpointer)sighting);
    key_sort_pointers(seen, time_of_sighting, matcher);
    guint nearest = 0;
    for (Question *question = first_question; question < questions_end && seen->len > 0; question++) {
        while (nearest + 1 < seen->len && distance_ns(matcher, question, seen->pdata[nearest + 1]) <=
                                              distance_ns(matcher, question, seen->pdata[nearest]))
            nearest++;
        if (distance_ns(matcher, question, seen->pdata[nearest]) < overruling_ns(matcher, question))
            *question = (Question){question->group, question->position, .match = seen->pdata[nearest]};
    }
    return seen->len > 0;
}

/* The questions have one metric, which is not time. The matcher is a copy, so events change no later match. */
static void match_events(Matcher matcher, const Sighting *first, const Sighting *end, Question *first_question,
                         Question *questions_end)
{
    ProfileId metric = sample_at(&matcher, first_question->position)->metric;
    match_by_claims(&matcher, first_question, questions_end);
    if (matcher.rules.max_ratio && !match_by_nearness(&matcher, first, end, metric, first_question, questions_end))
        match_by_nearness(&matcher, first, end, 0, first_question, questions_end);
}

static Question *end_of_metric(const Matcher *matcher, Question *question, const Question *end, ProfileId metric)
{
    while (question < end && sample_at(matcher, question->position)->metric == metric)
        question++;
    return question;
}

static void match_group(Matcher *matcher, const Sighting *first, const Sighting *end, Question *first_question,
                        Question *questions_end)
{
    g_array_set_size(matcher->claims, 0);
    g_ptr_array_set_size(matcher->brief, 0);
    g_ptr_array_set_size(matcher->unmatched, 0);
    const Sighting *time_end = end;
    while (time_end > first && sample_at(matcher, time_end[-1].position)->metric)
        time_end--;
    matcher->sees_each_region = matcher->rules.by_long_regions && sees_each_region(matcher, first, time_end);
    for (const Sighting *run = first, *run_end; run < time_end; run = run_end) {
        run_end = end_of_run(matcher, run, time_end);
        add_claims(matcher, run, run_end, run > first && follows(matcher, run));
    }
    key_sort(matcher->claims, start_of_claim, NULL);
    Question *events = end_of_metric(matcher, first_question, questions_end, 0);
    match_by_claims(matcher, first_question, events);
    if (matcher->rules.max_ratio)
        match_by_proportion(matcher);
    for (Question *next; events < questions_end; events = next) {
        next = end_of_metric(matcher, events, questions_end, sample_at(matcher, events->position)->metric);
        match_events(*matcher, first, end, events, next);
    }
}

static uint64_t group_of_sighting(const void *sighting, G_GNUC_UNUSED const void *unused)
{
    return ((const Sighting *)sighting)->group;
}

static uint64_t group_of_question(const void *question, G_GNUC_UNUSED const void *unused)
{
    return ((const Question *)question)->group;
}

static uint64_t time_of_question(const void *question, const void *matcher)
{
    return sample_at(matcher, ((const Question *)question)->position)->time_ns;
}

static uint64_t metric_of_question(const void *question, const void *matcher)
{
    return sample_at(matcher, ((const Question *)question)->position)->metric;
}

void openmp_match(const GPtrArray *timeline, GArray *sightings, GArray *questions, MatchRules rules)
{
    if (sightings->len == 0 || questions->len == 0)
        return;
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(Claim));
    g_autoptr(GArray) open_claims = g_array_new(FALSE, FALSE, sizeof(const Claim *));
    g_autoptr(GArray) open_pauses = g_array_new(FALSE, FALSE, sizeof(const Claim *));
    g_autoptr(GPtrArray) brief = g_ptr_array_new();
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    Matcher matcher = {timeline, rules, claims, open_claims, open_pauses, brief, unmatched, 0, false};
    key_sort(sightings, group_of_sighting, NULL);
    key_sort(questions, time_of_question, &matcher);
    key_sort(questions, metric_of_question, &matcher);
    key_sort(questions, group_of_question, NULL);

    const Sighting *sighting = (const Sighting *)(void *)sightings->data, *sightings_end = sighting + sightings->len;
    Question *question = (Question *)(void *)questions->data, *questions_end = question + questions->len;
    while (question < questions_end) {
        Question *first_question = question;
        while (question < questions_end && question->group == first_question->group)
            question++;
        while (sighting < sightings_end && sighting->group < first_question->group)
            sighting++;
        const Sighting *first = sighting;
        while (sighting < sightings_end && sighting->group == first_question->group)
            sighting++;
        match_group(&matcher, first, sighting, first_question, question);
    }
}
