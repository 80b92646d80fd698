#include "report/passes/openmp_openers.h"

#include "base/key_sort.h"
#include "report/passes/openmp_match.h"
#include "report/passes/openmp_teams.h"

/* What a worker's stack says of its region, and so which sightings can answer for it. */
typedef enum {
    BY_BODY,        /* Sightings at the sites where its body was seen, or in the function of that name. */
    BY_ELIMINATION, /* No opener ran its body or task. */
    BY_TIME_ALONE,  /* It is idle, and so belongs to whatever region is open. */
    BY_CONTENT,     /* A second try, where one body calls different functions for different callers. */
    METHOD_COUNT
} Method;

static const MatchRules RULES[METHOD_COUNT] = {
    [BY_BODY] = {.by_long_regions = true, .max_ratio = 20},
    [BY_ELIMINATION] = {.by_long_regions = true},
    [BY_TIME_ALONE] = {.by_period = true},
    [BY_CONTENT] = {.by_period = true, .max_ratio = 4},
};

/* Keys that no function has. */
static const ProfileId ANY_SITE = UINT32_MAX, BODILESS_SITE = UINT32_MAX - 1;

enum {
    CONVINCING_SIGHTINGS = 8, /* A caller that makes half of the calls escapes so many once in 256 times. */
};

/* All the sightings of one group. */
typedef struct {
    uint64_t path, last_ns;
    ProfileId site;
    uint64_t count;
    bool divided;
} Consensus;

struct OpenmpOpeners {
    const Profile *profile;
    const OpenmpShapes *shapes;
    ProfileId *teams;      /* by thread */
    bool *has_site;        /* by identity */
    GHashTable *consensus; /* group -> Consensus */
    OpenmpOrigin *origins; /* by sample */
};

typedef struct {
    OpenmpOpeners *openers;
    OpenmpFolder *folder;
    GPtrArray *timeline;
    GArray *sightings[METHOD_COUNT], *questions[METHOD_COUNT];
    GHashTable *asked;    /* set of the groups of questions */
    GHashTable *contents; /* set of the bodies and callees that openers ran, each with its path */
    ProfileId *sites;     /* by stay */
} Search;

static uint64_t group_of(const OpenmpOpeners *openers, ProfileId thread, ProfileId key)
{
    return (uint64_t)openers->teams[thread] << 32 | key;
}

static ProfileId site_function(const OpenmpShapes *shapes, const OpenmpStay *stay)
{
    return openmp_code_innermost(shapes->code, profile_stack(shapes->code->profile, stay->site)->frame)->identity;
}

static ProfileId key_of_worker(const OpenmpOpeners *openers, const OpenmpStay *stay)
{
    return openers->has_site[stay->body] ? stay->body : stay->body_is_task ? ANY_SITE : BODILESS_SITE;
}

static uint64_t content_of(const OpenmpStay *stay, uint64_t context)
{
    return (context + ((uint64_t)stay->body << 32 | stay->callee)) * UINT64_C(0x9e3779b97f4a7c15) + context;
}

static void ask(Search *search, Method method, uint64_t group, guint position)
{
    g_array_append_val(search->questions[method], ((Question){.group = group, .position = position}));
    g_hash_table_add(search->asked, NUMBER_KEY(group));
}

static void ask_for_workers(Search *search)
{
    const OpenmpOpeners *openers = search->openers;
    const OpenmpShapes *shapes = openers->shapes;
    for (guint position = 0; position < search->timeline->len; position++) {
        const SampleRow *sample = search->timeline->pdata[position];
        if (!shapes->stacks[sample->stack].in_worker)
            continue;
        const OpenmpStay *stay = openmp_shapes_outermost_stay(shapes, sample->stack);
        if (stay->body)
            ask(search, openers->has_site[stay->body] ? BY_BODY : BY_ELIMINATION,
                group_of(openers, sample->thread, key_of_worker(openers, stay)), position);
        else
            ask(search, BY_TIME_ALONE, group_of(openers, sample->thread, 0), position);
    }
    PROFILE_FOR_EACH (OperationTotalRow, total, openers->profile, TABLE_OPERATION_TOTAL) {
        const OpenmpStay *stay = openmp_shapes_outermost_stay(shapes, total->stack);
        if (!stay->site && stay->body)
            g_hash_table_add(search->asked, NUMBER_KEY(group_of(openers, total->thread, key_of_worker(openers, stay))));
    }
}

static Sighting sight(Search *search, guint stay)
{
    if (!search->sites[stay])
        search->sites[stay] = openmp_folder_site(search->folder, openmp_shapes_stay(search->openers->shapes, stay));
    return (Sighting){.site = search->sites[stay],
                      .path = stack_editor_path_hash(search->openers->shapes->editor, search->sites[stay])};
}

static void add_to_consensus(Search *search, const Sighting *sighting, const SampleRow *sample, bool by_worker)
{
    Consensus *consensus = g_hash_table_lookup(search->openers->consensus, NUMBER_KEY(sighting->group));
    if (!consensus) {
        consensus = g_memdup2(&(Consensus){.path = sighting->path, .site = sighting->site}, sizeof *consensus);
        g_hash_table_insert(search->openers->consensus, NUMBER_KEY(sighting->group), consensus);
    }
    consensus->divided |= by_worker || consensus->path != sighting->path;
    if (!sample) {
        /* Every launch is recorded, so no launching caller can hide. */
        consensus->count += CONVINCING_SIGHTINGS;
        return;
    }
    /* Creating a team's threads can take many samples, all of one call. */
    consensus->count += sighting->measures_length || sample->time_ns - consensus->last_ns > 2 * sample->weight_ns;
    consensus->last_ns = sample->time_ns;
}

/* The group keys under which one stack is a sighting. Where regions nest, a key belongs to the outermost. */
typedef struct {
    ProfileId keys[MAX_OPENMP_LEVELS * (MAX_SITE_BODIES + 4)];
    unsigned count;
} Keys;

static void add_key(Keys *keys, ProfileId key)
{
    for (unsigned i = 0; i < keys->count; i++)
        if (keys->keys[i] == key)
            return;
    if (key)
        keys->keys[keys->count++] = key;
}

static void add_keys_of_stay(Keys *keys, const OpenmpShapes *shapes, const OpenmpStay *stay)
{
    add_key(keys, stay->body);
    if (!stay->site)
        return;
    const OpenmpSite *site = openmp_shapes_site(shapes, stay);
    add_key(keys, site_function(shapes, stay));
    for (int i = 0; i < MAX_SITE_BODIES; i++)
        add_key(keys, site->bodies[i]);
    if (!site->body_frame && !shapes->is_region[site_function(shapes, stay)])
        add_key(keys, BODILESS_SITE);
    if (stay->level == 1)
        add_key(keys, ANY_SITE);
}

/* Whether an opener's sample tells how long its region lasts. A wait counts only if it spins without a pause. */
static bool measures_length(const Search *search, guint position, const OpenmpStay *stay)
{
    const SampleRow *sample = search->timeline->pdata[position];
    const OpenmpShape *shape = &search->openers->shapes->stacks[sample->stack];
    if (shape->place < PLACE_RUNTIME || (sample->flags & SAMPLE_BLOCKED))
        return true;
    return shape->waiting ? shape->place == PLACE_RUNTIME && openmp_ran_without_pause(search->timeline, position)
                          : stay->body != 0;
}

/* `sample` is NULL for a launch. */
static void add_sightings(Search *search, ProfileId thread, ProfileId stack, const SampleRow *sample, guint position)
{
    const OpenmpShapes *shapes = search->openers->shapes;
    guint stays[MAX_OPENMP_LEVELS], count = 0;
    for (guint id = shapes->stacks[stack].stay; id; id = openmp_shapes_stay(shapes, id)->outer)
        stays[count++] = id;
    for (Keys keys = {0}; count-- > 0;) {
        const OpenmpStay *stay = openmp_shapes_stay(shapes, stays[count]);
        unsigned first_new = keys.count;
        add_keys_of_stay(&keys, shapes, stay);
        if (!stay->site)
            continue;
        Sighting sighting = sight(search, stays[count]);
        sighting.position = position;
        sighting.measures_length = sample && !sample->metric && measures_length(search, position, stay);
        if (sample && stay->body) {
            g_hash_table_add(search->contents, NUMBER_KEY(content_of(stay, sighting.path)));
            sighting.group = content_of(stay, group_of(search->openers, thread, 0));
            g_array_append_val(search->sightings[BY_CONTENT], sighting);
        }
        for (unsigned i = first_new; i < keys.count; i++) {
            sighting.group = group_of(search->openers, thread, keys.keys[i]);
            if (!g_hash_table_contains(search->asked, NUMBER_KEY(sighting.group)))
                continue;
            if (!sample || !sample->metric)
                add_to_consensus(search, &sighting, sample, shapes->stacks[stack].in_worker);
            if (sample)
                g_array_append_val(search->sightings[keys.keys[i] >= BODILESS_SITE ? BY_ELIMINATION : BY_BODY],
                                   sighting);
        }
    }
}

/* An opener outside any region is a sighting too: its team is idle then. */
static void add_sightings_by_time(Search *search)
{
    const OpenmpOpeners *openers = search->openers;
    const OpenmpShapes *shapes = openers->shapes;
    g_autofree bool *opens = g_new0(bool, profile_count(openers->profile, TABLE_THREAD) + 1);
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, openers->profile)
        opens[sample->thread] |= openmp_shapes_outermost_stay(shapes, sample->stack)->site != 0;
    for (guint position = 0; position < search->timeline->len; position++) {
        const SampleRow *sample = search->timeline->pdata[position];
        if (sample->metric || !opens[sample->thread] || shapes->stacks[sample->stack].in_worker)
            continue;
        const OpenmpStay *stay = openmp_shapes_outermost_stay(shapes, sample->stack);
        Sighting sighting = stay->site ? sight(search, stay - openmp_shapes_stay(shapes, 0)) : (Sighting){0};
        sighting.group = group_of(openers, sample->thread, 0);
        sighting.position = position;
        sighting.measures_length = true;
        g_array_append_val(search->sightings[BY_TIME_ALONE], sighting);
    }
}

static void answer(Search *search, Method method)
{
    OpenmpOpeners *openers = search->openers;
    openmp_match(search->timeline, search->sightings[method], search->questions[method], RULES[method]);
    for (guint i = 0; i < search->questions[method]->len; i++) {
        const Question *question = &g_array_index(search->questions[method], Question, i);
        const SampleRow *sample = search->timeline->pdata[question->position];
        const Sighting *match = question->match;
        if (!match) {
            if (method == BY_BODY || method == BY_ELIMINATION)
                openers->origins[sample->id].site = openmp_openers_only_site(openers, sample->thread, sample->stack);
            continue;
        }
        const SampleRow *opener = search->timeline->pdata[match->position];
        openers->origins[sample->id] = (OpenmpOrigin){match->site, opener->id, question->contested, question->guessed};
    }
}

static const OpenmpStay *stay_of_question(const Search *search, const Question *question)
{
    const SampleRow *sample = search->timeline->pdata[question->position];
    return openmp_shapes_outermost_stay(search->openers->shapes, sample->stack);
}

static bool opener_did_the_same(const Search *search, const Question *question)
{
    return g_hash_table_contains(search->contents,
                                 NUMBER_KEY(content_of(stay_of_question(search, question), question->match->path)));
}

/* Asks again where a match is doubtful: on the matched path workers run the same body and callee as their opener, but
 * the opener never ran this worker's. */
static void ask_again_by_content(Search *search)
{
    const Question *first = (const Question *)(void *)search->questions[BY_BODY]->data;
    guint count = search->questions[BY_BODY]->len;
    g_autoptr(GHashTable) uniform_paths = g_hash_table_new(number_key_hash, NULL);
    for (guint i = 0; i < count; i++)
        if (first[i].match && opener_did_the_same(search, &first[i]))
            g_hash_table_add(uniform_paths, NUMBER_KEY(first[i].match->path));
    for (guint i = 0; i < count; i++) {
        const Question *question = &first[i];
        if (question->match && question->streak < UNDOUBTED_STREAK && !opener_did_the_same(search, question) &&
            g_hash_table_contains(uniform_paths, NUMBER_KEY(question->match->path))) {
            const SampleRow *sample = search->timeline->pdata[question->position];
            uint64_t team = group_of(search->openers, sample->thread, 0);
            ask(search, BY_CONTENT, content_of(stay_of_question(search, question), team), question->position);
        }
    }
}

static uint64_t metric_and_thread(const void *pointer, G_GNUC_UNUSED const void *unused)
{
    const SampleRow *sample = *(const SampleRow *const *)pointer;
    return (uint64_t)sample->metric << 32 | sample->thread;
}

/* Frees a method's arrays early, since each method's may be as large as the samples themselves. */
static void forget(Search *search, Method method)
{
    g_clear_pointer(&search->sightings[method], g_array_unref);
    g_clear_pointer(&search->questions[method], g_array_unref);
}

/* By metric, thread and time. A recorder writes each thread's samples in order, unless some were late. */
static void fill_timeline(GPtrArray *timeline, const Profile *profile)
{
    g_autofree uint64_t *last_ns = g_new0(uint64_t, profile_count(profile, TABLE_THREAD) + 1);
    bool in_order = true;
    PROFILE_FOR_EACH (SampleRow, sample, profile, TABLE_SAMPLE) {
        g_ptr_array_add(timeline, (gpointer)sample);
        in_order &= sample->time_ns >= last_ns[sample->thread];
        last_ns[sample->thread] = sample->time_ns;
    }
    if (!in_order)
        sort_samples_by_time(timeline);
    key_sort_pointers(timeline, metric_and_thread, NULL);
}

static void run_search(Search *search)
{
    const Profile *profile = search->openers->profile;
    fill_timeline(search->timeline, profile);
    ask_for_workers(search);
    for (guint position = 0; position < search->timeline->len; position++) {
        const SampleRow *sample = search->timeline->pdata[position];
        add_sightings(search, sample->thread, sample->stack, sample, position);
    }
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL)
        add_sightings(search, total->thread, total->stack, NULL, 0);
    answer(search, BY_BODY);
    answer(search, BY_ELIMINATION);
    ask_again_by_content(search);
    forget(search, BY_BODY);
    forget(search, BY_ELIMINATION);
    answer(search, BY_CONTENT);
    forget(search, BY_CONTENT);
    add_sightings_by_time(search);
    answer(search, BY_TIME_ALONE);
    forget(search, BY_TIME_ALONE);
}

static void find_bodies_with_sites(OpenmpOpeners *openers)
{
    for (guint id = 1; id < openers->shapes->stays->len; id++) {
        const OpenmpStay *stay = openmp_shapes_stay(openers->shapes, id);
        Keys keys = {0};
        if (stay->site)
            add_keys_of_stay(&keys, openers->shapes, stay);
        for (unsigned i = 0; i < keys.count; i++)
            if (keys.keys[i] < BODILESS_SITE)
                openers->has_site[keys.keys[i]] = true;
    }
}

OpenmpOpeners *openmp_openers_find(Pool *pool, const Profile *profile, const OpenmpShapes *shapes, OpenmpFolder *folder)
{
    OpenmpOpeners *openers = POOL_NEW(pool, OpenmpOpeners, 1);
    *openers = (OpenmpOpeners){
        .profile = profile,
        .shapes = shapes,
        .teams = pool_own_memory(pool, openmp_teams_find(profile, shapes)),
        .has_site = POOL_NEW(pool, bool, profile_count(profile, TABLE_FUNCTION) + 1),
        .consensus = pool_table(pool, g_hash_table_new_full(number_key_hash, NULL, NULL, g_free)),
        .origins = POOL_NEW(pool, OpenmpOrigin, profile_count(profile, TABLE_SAMPLE) + 1),
    };
    find_bodies_with_sites(openers);

    g_autoptr(GPtrArray) timeline = g_ptr_array_sized_new(profile_count(profile, TABLE_SAMPLE));
    g_autoptr(GHashTable) asked = g_hash_table_new(number_key_hash, NULL);
    g_autoptr(GHashTable) contents = g_hash_table_new(number_key_hash, NULL);
    g_autofree ProfileId *sites = g_new0(ProfileId, shapes->stays->len);
    Search search = {openers, folder, timeline, .asked = asked, .contents = contents, .sites = sites};
    for (Method method = 0; method < METHOD_COUNT; method++) {
        search.sightings[method] = g_array_new(FALSE, FALSE, sizeof(Sighting));
        search.questions[method] = g_array_new(FALSE, FALSE, sizeof(Question));
    }
    run_search(&search);
    return openers;
}

OpenmpOrigin openmp_openers_of_sample(const OpenmpOpeners *openers, ProfileId sample)
{
    return openers->origins[sample];
}

ProfileId openmp_openers_only_site(const OpenmpOpeners *openers, ProfileId thread, ProfileId stack)
{
    const OpenmpStay *stay = openmp_shapes_outermost_stay(openers->shapes, stack);
    if (stay->site || !stay->body)
        return 0;
    const Consensus *consensus =
        g_hash_table_lookup(openers->consensus, NUMBER_KEY(group_of(openers, thread, key_of_worker(openers, stay))));
    return consensus && !consensus->divided && consensus->count >= CONVINCING_SIGHTINGS ? consensus->site : 0;
}
