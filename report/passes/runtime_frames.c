#include "report/passes/runtime_frames.h"

#include "profile/schema.h"
#include "report/passes/runtime_path.h"

/* Folding a whole stack takes time in proportion to its depth. Most stacks need none of that: they only add a frame
 * of the program's to their caller. */
enum {
    IN_GPU_CODE = 1,
    ENDS_UNUSUALLY = 2, /* Its frame may be start-up code or a range, or make its caller start-up code. */
    SETTLED = 4,        /* Two usual frames follow each other in it, so no callee changes where its path begins. */
};

typedef struct {
    Profile *profile;
    GArray *stacks; /* As recorded. The profile's table is built anew. */
    StackEditor *editor;
    RuntimePath *path;
    /* By the id of a recorded stack: */
    uint8_t *traits;
    ProfileId *of_samples, *of_callers; /* Folded, once needed. */
    ProfileId *pending;
} Folder;

static uint8_t *find_traits(const Profile *profile, const CodeRoles *roles)
{
    g_autofree uint8_t *of_frames = g_new0(uint8_t, profile_count(profile, TABLE_FRAME) + 1);
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION) {
        ProfileId function = location->function;
        CodeRole role = code_role(roles, function, 0);
        bool unusual =
            role == ROLE_START_UP || code_role_starts_main(roles, function) || code_role_is_range(roles, function);
        of_frames[location->frame] |= (role & ROLES_OF_GPU ? IN_GPU_CODE : 0) | (unusual ? ENDS_UNUSUALLY : 0);
    }
    uint8_t *traits = g_new0(uint8_t, profile_count(profile, TABLE_STACK) + 1);
    traits[0] = ENDS_UNUSUALLY;
    PROFILE_FOR_EACH (StackRow, stack, profile, TABLE_STACK) {
        uint8_t own = of_frames[stack->frame], callers = traits[stack->caller];
        traits[stack->id] = own | (callers & ~ENDS_UNUSUALLY) | ((own | callers) & ENDS_UNUSUALLY ? 0 : SETTLED);
    }
    return traits;
}

static StackRow recorded(const Folder *folder, ProfileId stack)
{
    return g_array_index(folder->stacks, StackRow, stack - 1);
}

static bool extends_caller(const Folder *folder, ProfileId stack)
{
    return !(folder->traits[stack] & IN_GPU_CODE) && folder->traits[recorded(folder, stack).caller] & SETTLED;
}

static ProfileId fold_sample(Folder *folder, ProfileId stack)
{
    guint count = 0;
    for (; stack && !folder->of_samples[stack] && extends_caller(folder, stack); stack = recorded(folder, stack).caller)
        folder->pending[count++] = stack;
    if (!folder->of_samples[stack])
        folder->of_samples[stack] = runtime_path_fold(folder->path, stack, PATH_OF_SAMPLE);
    ProfileId folded = folder->of_samples[stack];
    while (count-- > 0) {
        stack = folder->pending[count];
        folded = folder->of_samples[stack] = stack_editor_append(folder->editor, folded, recorded(folder, stack).frame);
    }
    return folded;
}

static ProfileId push_label(const Folder *folder, ProfileId stack, LabelKind kind)
{
    return stack_editor_push(folder->editor, stack, stack_editor_label(folder->editor, kind));
}

static ProfileId fold_caller(Folder *folder, ProfileId stack)
{
    if (!folder->of_callers[stack]) {
        ProfileId folded = folder->traits[stack] & IN_GPU_CODE ? runtime_path_fold(folder->path, stack, PATH_OF_CALLER)
                                                               : fold_sample(folder, stack);
        folder->of_callers[stack] = folded ? folded : push_label(folder, 0, LABEL_UNKNOWN_CALLER);
    }
    return folder->of_callers[stack];
}

static ProfileId fold_running(Folder *folder, ProfileId stack, uint32_t flags)
{
    return flags & SAMPLE_IN_GPU_WAIT ? push_label(folder, fold_caller(folder, stack), LABEL_GPU_WAIT)
                                      : fold_sample(folder, stack);
}

/* A label that takes the place of <kernel> takes its system call too. */
static ProfileId keep_system_call(const Folder *folder, ProfileId stack, ProfileId folded)
{
    const ModuleRow *kernel = profile_frame_module(folder->profile, recorded(folder, stack).frame);
    if (kernel->label.kind != LABEL_KERNEL || !kernel->path)
        return folded;
    StackRow leaf = stack_editor_row(folder->editor, folded);
    Label label = profile_frame_module(folder->profile, leaf.frame)->label;
    if (label.kind == LABEL_KERNEL || !label_may_have_system_call(label.kind))
        return folded;
    return stack_editor_push(folder->editor, leaf.caller, stack_editor_label_with(folder->editor, label, kernel->path));
}

/* The label is taken off and put back, since folding may drop a stack's inner end. */
static ProfileId fold_blocked(Folder *folder, const SampleRow *sample)
{
    StackRow leaf = recorded(folder, sample->stack);
    if (profile_frame_module(folder->profile, leaf.frame)->label.kind != LABEL_BLOCKED)
        return push_label(folder, fold_running(folder, sample->stack, sample->flags), LABEL_BLOCKED);
    return stack_editor_push(folder->editor, fold_running(folder, leaf.caller, sample->flags), leaf.frame);
}

static void fold_callers_in(Folder *folder, ProfileTable table)
{
    for (const Column *column = SCHEMA[table].columns; column->name; column++) {
        if (column->type != COLUMN_REFERENCE || column->target != TABLE_STACK)
            continue;
        for (ProfileId id = 1; id <= profile_count(folder->profile, table); id++) {
            ProfileId *stack = &COLUMN_VALUE(ProfileId, profile_row(folder->profile, table, id), column);
            *stack = fold_caller(folder, *stack);
        }
    }
}

void runtime_frames_fold(Profile *profile)
{
    size_t count = (size_t)profile_count(profile, TABLE_STACK) + 1;
    CodeRoles *roles = code_roles_create(profile);
    g_autofree uint8_t *traits = find_traits(profile, roles);
    g_autofree ProfileId *of_samples = g_new0(ProfileId, count), *of_callers = g_new0(ProfileId, count);
    g_autofree ProfileId *pending = g_new(ProfileId, count);
    g_autoptr(GArray) stacks = profile->tables[TABLE_STACK];
    profile->tables[TABLE_STACK] = g_array_sized_new(FALSE, TRUE, sizeof(StackRow), count);
    Folder folder = {profile, stacks, stack_editor_create(profile), NULL, traits, of_samples, of_callers, pending};
    folder.path = runtime_path_create(profile, stacks, roles, folder.editor);

    SampleRow *samples = (void *)profile->tables[TABLE_SAMPLE]->data;
    bool has_system_calls = profile_run(profile)->blocked_sampled;
    for (guint i = 0; i < profile_count(profile, TABLE_SAMPLE); i++) {
        SampleRow *sample = &samples[i];
        ProfileId folded = sample->flags & SAMPLE_BLOCKED ? fold_blocked(&folder, sample)
                                                          : fold_running(&folder, sample->stack, sample->flags);
        sample->stack = has_system_calls ? keep_system_call(&folder, sample->stack, folded) : folded;
    }
    for (int table = 0; table < TABLE_COUNT; table++)
        if (table != TABLE_STACK && table != TABLE_SAMPLE)
            fold_callers_in(&folder, table);

    runtime_path_destroy(folder.path);
    stack_editor_destroy(folder.editor);
    code_roles_destroy(roles);
}
