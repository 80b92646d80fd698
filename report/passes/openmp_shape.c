#include "report/passes/openmp_shape.h"

static ProfileId frame_of(const OpenmpShapes *shapes, ProfileId stack)
{
    return profile_stack(shapes->code->profile, stack)->frame;
}

static const OpenmpFunction *owner_of(const OpenmpShapes *shapes, ProfileId stack)
{
    return openmp_code_owner(shapes->code, frame_of(shapes, stack));
}

static bool is_in_runtime(const OpenmpShape *shape)
{
    return shape->place >= PLACE_RUNTIME;
}

/* Whether what the runtime calls here is a region's body, if it is the program's at all. */
static bool calls_body(const OpenmpShapes *shapes, const OpenmpShape *caller)
{
    if (caller->place != PLACE_RUNTIME)
        return false;
    if ((owner_of(shapes, caller->last)->traits & TRAIT_CALLS_BODY) ||
        (caller->in_worker && !caller->has_called_back && caller->depth == 1))
        return true;
    /* libomp runs gcc's regions through a wrapper. */
    return caller->depth > 1 && (owner_of(shapes, caller->last)->traits & TRAIT_NAMELESS) &&
           (owner_of(shapes, profile_stack(shapes->code->profile, caller->last)->caller)->traits & TRAIT_CALLS_BODY);
}

static bool is_called_back(const OpenmpShapes *shapes, const OpenmpShape *caller, const OpenmpFunction *function)
{
    const OpenmpFunction *runtime = owner_of(shapes, caller->last);
    if (function->kind == CODE_PROGRAM && function->module != runtime->module)
        return true;
    if (function->kind == CODE_LABEL || caller->place != PLACE_RUNTIME ||
        (function->traits & (TRAIT_THREAD_UPKEEP | TRAIT_WAITS)))
        return false;
    if (function->kind == CODE_PROGRAM)
        return !(runtime->traits & TRAIT_NEVER_CALLS_BACK);
    /* A body may end in a jump to memset or the like. What GOMP_parallel's helpers call is the runtime's work. */
    return calls_body(shapes, caller) && !((runtime->traits & TRAIT_NAMELESS) && caller->depth == 2);
}

static OpenmpShape find_place(const OpenmpShapes *shapes, StackRow row)
{
    const OpenmpShape *caller = &shapes->stacks[row.caller];
    const OpenmpFunction *function = openmp_code_owner(shapes->code, row.frame);
    OpenmpShape shape = *caller;
    shape.is_body = shape.is_task = shape.is_joint = false;
    shape.is_cut |= (function->traits & TRAIT_CUT) != 0;
    if ((function->traits & TRAIT_JOINT) && is_in_runtime(caller)) {
        shape = (OpenmpShape){.openers_entry = caller->entry, .is_joint = true};
    } else if (function->kind == CODE_RUNTIME) {
        if (!is_in_runtime(caller)) {
            shape.entry = row.id;
            shape.depth = 0;
            shape.in_worker |= row.caller && caller->place == PLACE_START_UP && !(function->traits & TRAIT_API) &&
                               !(owner_of(shapes, row.caller)->traits & TRAIT_DYNAMIC_LINKER);
        }
        shape.place = PLACE_RUNTIME;
        shape.last = row.id;
        shape.depth += !(function->traits & TRAIT_AGENT);
    } else if (!is_in_runtime(caller)) {
        bool starts = function->kind == CODE_START_UP || (function->kind == CODE_SYSTEM && row.caller);
        shape.place = caller->place == PLACE_START_UP && starts ? PLACE_START_UP : PLACE_PROGRAM;
    } else if (is_called_back(shapes, caller, function)) {
        shape.place = PLACE_PROGRAM;
        shape.is_body = calls_body(shapes, caller);
        shape.is_task = !shape.is_body;
        shape.in_task |= shape.is_task;
        shape.has_called_back = true;
    } else {
        shape.place = PLACE_BENEATH_RUNTIME;
    }
    return shape;
}

static OpenmpSite *add_site(OpenmpShapes *shapes, ProfileId frame)
{
    OpenmpSite *site = g_hash_table_lookup(shapes->sites, NUMBER_KEY(frame));
    if (!site)
        g_hash_table_insert(shapes->sites, NUMBER_KEY(frame), site = g_new0(OpenmpSite, 1));
    return site;
}

/* Whether a stack is in the wait at a region's end. Outside any region, only that wait runs tasks or spins so deep in
 * the runtime with no API function above. */
static bool ends_region(const OpenmpShapes *shapes, const StackRow *row)
{
    const OpenmpShape *caller = &shapes->stacks[row->caller], *shape = &shapes->stacks[row->id];
    return !caller->has_called_back && !shape->in_worker && shape->depth > 1 &&
           !(owner_of(shapes, shape->entry)->traits & TRAIT_API) &&
           (shape->is_task || (shape->place == PLACE_RUNTIME && shapes->code->in_spin_loop[row->frame]));
}

/* What the dynamic linker calls in the agent is its constructor. */
static bool starts_region(const OpenmpShapes *shapes, const StackRow *row)
{
    return shapes->stacks[row->id].entry == row->id && (owner_of(shapes, row->id)->traits & TRAIT_OPENS_REGION) &&
           !(owner_of(shapes, row->caller)->traits & TRAIT_DYNAMIC_LINKER);
}

static void find_places(OpenmpShapes *shapes, const Profile *profile)
{
    PROFILE_FOR_EACH (StackRow, row, profile, TABLE_STACK) {
        const OpenmpShape *caller = &shapes->stacks[row->caller];
        const OpenmpShape *shape = &shapes->stacks[row->id];
        const OpenmpFunction *function = openmp_code_owner(shapes->code, row->frame);
        shapes->stacks[row->id] = find_place(shapes, *row);
        ProfileId entry = shape->is_joint ? caller->entry : shape->entry;
        ProfileId site = entry ? profile_stack(profile, entry)->caller : 0;
        if (site && owner_of(shapes, site)->kind != CODE_LABEL &&
            (shape->is_joint || starts_region(shapes, row) || ends_region(shapes, row)))
            add_site(shapes, frame_of(shapes, site));
        if (shape->is_body && shape->in_worker && !caller->has_called_back)
            shapes->is_region[function->identity] = true;
    }
}

/* GOMP_parallel ends in a jump, so without the agent's frame the wait at a region's end shows only the instruction that
 * opened the region. If no stack has that instruction above GOMP_parallel, the function's name must do. */
static bool is_site(OpenmpShapes *shapes, StackRow entry)
{
    if (!entry.caller)
        return false;
    ProfileId frame = frame_of(shapes, entry.caller);
    ProfileId function = openmp_code_innermost(shapes->code, frame)->identity;
    if (g_hash_table_contains(shapes->sites, NUMBER_KEY(frame)))
        return true;
    if ((openmp_code_owner(shapes->code, entry.frame)->traits & TRAIT_API) || !shapes->is_region[function] ||
        shapes->stacks[entry.caller].body == function)
        return false;
    add_site(shapes, frame);
    return true;
}

static void note_body(OpenmpShapes *shapes, ProfileId entry, ProfileId frame)
{
    OpenmpSite *site = add_site(shapes, frame_of(shapes, profile_stack(shapes->code->profile, entry)->caller));
    if (!site->body_frame)
        site->body_frame = frame;
    site->several_bodies |=
        openmp_code_owner(shapes->code, site->body_frame)->identity != openmp_code_owner(shapes->code, frame)->identity;
}

static void enter_regions_of(OpenmpShape *shape, const OpenmpShape *other)
{
    shape->innermost_entry = other->innermost_entry;
    shape->outermost_entry = other->outermost_entry;
    shape->body = other->body;
    shape->lacks_opener = other->lacks_opener;
    shape->in_inner_team = other->in_inner_team;
}

static void find_regions(OpenmpShapes *shapes, StackRow row)
{
    const OpenmpShape *caller = &shapes->stacks[row.caller];
    OpenmpShape *shape = &shapes->stacks[row.id];
    if (shape->is_joint)
        return;
    enter_regions_of(shape, caller);
    shape->opens_region = is_in_runtime(shape) && caller->opens_region;
    if (shape->entry == row.id && shape->in_worker && !caller->in_worker) {
        enter_regions_of(shape, &shapes->stacks[shape->openers_entry]);
        shape->opens_region = true;
        shape->lacks_opener |= !shape->openers_entry;
        shape->in_inner_team |= shape->innermost_entry != shape->outermost_entry;
    } else if (shape->entry == row.id && (shape->opens_region = is_site(shapes, row))) {
        shape->innermost_entry = row.id;
        shape->outermost_entry = caller->outermost_entry ? caller->outermost_entry : row.id;
        shape->body = 0;
    } else if ((shape->is_body || shape->is_task) && caller->opens_region) {
        shape->body = openmp_code_owner(shapes->code, row.frame)->identity;
        if (shape->is_body && shape->innermost_entry)
            note_body(shapes, shape->innermost_entry, row.frame);
    }
}

OpenmpShapes *openmp_shapes_create(Pool *pool, const Profile *profile, const OpenmpCode *code)
{
    OpenmpShapes *shapes = POOL_NEW(pool, OpenmpShapes, 1);
    *shapes = (OpenmpShapes){
        .code = code,
        .stack_count = profile_count(profile, TABLE_STACK),
        .stacks = POOL_NEW(pool, OpenmpShape, profile_count(profile, TABLE_STACK) + 1),
        .sites = pool_table(pool, g_hash_table_new_full(number_key_hash, NULL, NULL, g_free)),
        .is_region = POOL_NEW(pool, bool, profile_count(profile, TABLE_FUNCTION) + 1),
    };
    find_places(shapes, profile);
    PROFILE_FOR_EACH (StackRow, row, profile, TABLE_STACK)
        find_regions(shapes, *row);
    openmp_shapes_find_waits(shapes, profile);
    return shapes;
}
