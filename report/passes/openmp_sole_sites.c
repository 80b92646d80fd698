#include "report/passes/openmp_sole_sites.h"

#include "base/number_table.h"

enum { ENOUGH_WORKING_SAMPLES = 30 };

/* About one function. */
typedef struct {
    ProfileId site;
    bool is_in_doubt;
    uint64_t opener_ns, busiest_worker_ns, working_samples;
} Sightings;

/* They may be two directives of one function. */
static bool have_same_callers(const Profile *profile, ProfileId first_site, ProfileId second_site)
{
    const StackRow *first = profile_stack(profile, first_site), *second = profile_stack(profile, second_site);
    __auto_type ours = profile_frame_locations(profile, first->frame);
    __auto_type theirs = profile_frame_locations(profile, second->frame);
    bool is_same = first->caller == second->caller && ours.count == theirs.count;
    for (guint i = 0; is_same && i < ours.count; i++)
        is_same = ours.first[i].function == theirs.first[i].function &&
                  (i == 0 || ours.first[i].line == theirs.first[i].line);
    return is_same;
}

static void note_site(const OpenmpShapes *shapes, const OpenmpShape *shape, ProfileId site, Sightings *seen)
{
    if (!seen->site)
        seen->site = site;
    seen->is_in_doubt |=
        !site || shape->is_cut || shape->lacks_opener || !have_same_callers(shapes->code->profile, seen->site, site);
}

static ProfileId function_of(const OpenmpShapes *shapes, ProfileId site)
{
    return site ? openmp_code_innermost(shapes->code, profile_stack(shapes->code->profile, site)->frame)->identity : 0;
}

static void add_times(const OpenmpShapes *shapes, const ProfileId *bases, Sightings *functions)
{
    g_autoptr(GHashTable) workers = g_hash_table_new(number_key_hash, NULL); /* (identity, thread) -> time */
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, shapes->code->profile) {
        const OpenmpShape *shape = &shapes->stacks[sample->stack];
        Sightings *seen = &functions[shape->body ? shape->body : function_of(shapes, bases[shape->innermost_entry])];
        if (openmp_shape_needs_site(shape) && shape->body) {
            uint64_t ns = number_table_add(workers, PAIR_KEY(shape->body, sample->thread), sample->weight_ns);
            seen->busiest_worker_ns = MAX(seen->busiest_worker_ns, ns);
        } else if (!shape->in_worker) {
            seen->opener_ns += sample->weight_ns;
            seen->working_samples += shape->body && shape->place == PLACE_PROGRAM;
        }
    }
}

const ProfileId *openmp_sole_sites_find(Pool *pool, const OpenmpShapes *shapes, const ProfileId *bases)
{
    const Profile *profile = shapes->code->profile;
    ProfileId count = profile_count(profile, TABLE_FUNCTION);
    g_autofree Sightings *functions = g_new0(Sightings, count + 1);
    for (ProfileId id = 1; id <= shapes->stack_count; id++) {
        const OpenmpShape *shape = &shapes->stacks[id];
        if (shape->innermost_entry == id)
            note_site(shapes, shape, bases[id], &functions[function_of(shapes, bases[id])]);
        else if ((shape->is_body || shape->is_task) && !openmp_shape_needs_site(shape))
            note_site(shapes, shape, bases[shape->entry],
                      &functions[openmp_code_owner(shapes->code, profile_stack(profile, id)->frame)->identity]);
    }
    add_times(shapes, bases, functions);
    ProfileId *sites = POOL_NEW(pool, ProfileId, count + 1);
    for (ProfileId id = 1; id <= count; id++) {
        const Sightings *seen = &functions[id];
        if (!seen->is_in_doubt && seen->busiest_worker_ns &&
            (seen->opener_ns >= seen->busiest_worker_ns / 2 || seen->working_samples >= ENOUGH_WORKING_SAMPLES))
            sites[id] = seen->site;
    }
    return sites;
}
