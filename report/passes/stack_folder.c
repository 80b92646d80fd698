#include "report/passes/stack_folder.h"

/* More than any sampler records; a bound on the work that a hostile file can cause. */
enum { MAX_PATH_FUNCTIONS = 1 << 16 };

typedef struct {
    ProfileId first_location;
    guint locations;
} Frame;

struct StackFolder {
    const Profile *profile;
    FunctionTable *table;
    CodeRoles *roles;
    Function **functions;      /* by function id */
    bool *has_lines, *hidden;  /* by function id */
    Frame *frames;             /* by id */
    Function **extensions;     /* by location id, but with each frame's outermost first; once needed */
    StackTraits *traits;       /* by stack id */
    ProfileId *room;           /* For the longest path. */
    const ProfileId *expanded; /* Function ids, outermost first, at the end of `room`. */
    guint length;
};

static bool *find_hidden(const Profile *profile, FunctionTable *functions, Filter *filter)
{
    bool *hidden = g_new0(bool, profile_count(profile, TABLE_FUNCTION) + 1);
    PROFILE_FOR_EACH (FunctionRow, function, profile, TABLE_FUNCTION) {
        const ModuleRow *module = profile_row(profile, TABLE_MODULE, function->module);
        hidden[function->id] = module->kind == MODULE_LABEL && g_strcmp0(module->path, RANGE_IN_DOMAIN) == 0 &&
                               !filter_names_range(filter, function_table_host(functions, profile, function->id));
    }
    return hidden;
}

StackFolder *stack_folder_create(const Profile *profile, FunctionTable *functions, Filter *filter)
{
    StackFolder *folder = g_new(StackFolder, 1);
    *folder = (StackFolder){
        .profile = profile,
        .table = functions,
        .roles = code_roles_create(profile),
        .functions = g_new0(Function *, profile_count(profile, TABLE_FUNCTION) + 1),
        .has_lines = g_new0(bool, profile_count(profile, TABLE_FUNCTION) + 1),
        .hidden = find_hidden(profile, functions, filter),
        .frames = g_new0(Frame, profile_count(profile, TABLE_FRAME) + 1),
        .extensions = g_new0(Function *, profile_count(profile, TABLE_LOCATION) + 1),
        .room = g_new(ProfileId, MAX_PATH_FUNCTIONS),
    };
    folder->traits = stack_traits_find(profile, folder->roles);
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION) {
        Frame *frame = &folder->frames[location->frame];
        if (frame->locations++ == 0)
            frame->first_location = location->id;
        folder->has_lines[location->function] |= location->line > 0;
    }
    return folder;
}

void stack_folder_destroy(StackFolder *folder)
{
    if (!folder)
        return;
    code_roles_destroy(folder->roles);
    g_free(folder->functions);
    g_free(folder->has_lines);
    g_free(folder->hidden);
    g_free(folder->frames);
    g_free(folder->extensions);
    g_free(folder->traits);
    g_free(folder->room);
    g_free(folder);
}

const CodeRoles *stack_folder_roles(const StackFolder *folder)
{
    return folder->roles;
}

const LocationRow *stack_folder_location(const StackFolder *folder, ProfileId frame)
{
    return profile_row(folder->profile, TABLE_LOCATION, folder->frames[frame].first_location);
}

LocationSpan stack_folder_locations(const StackFolder *folder, ProfileId frame)
{
    return (LocationSpan){stack_folder_location(folder, frame), folder->frames[frame].locations};
}

StackTraits stack_folder_traits(const StackFolder *folder, ProfileId stack)
{
    return folder->traits[stack];
}

/* Reports spend much of their time in such look-ups, so these two skip profile_row's check. */
static const StackRow *stack_at(const StackFolder *folder, ProfileId id)
{
    return &g_array_index(folder->profile->tables[TABLE_STACK], StackRow, id - 1);
}

static ProfileId function_at(const StackFolder *folder, ProfileId location)
{
    return g_array_index(folder->profile->tables[TABLE_LOCATION], LocationRow, location - 1).function;
}

static Function *row_of(StackFolder *folder, ProfileId function)
{
    if (!folder->functions[function]) {
        folder->functions[function] = function_table_host(folder->table, folder->profile, function);
        /* Assembly has lines but no declaration. */
        folder->functions[function]->has_lines |= folder->has_lines[function];
    }
    return folder->functions[function];
}

ProfileId stack_folder_base(const StackFolder *folder, ProfileId stack)
{
    return folder->traits[stack] & STACK_EXTENDS_CALLER ? stack_at(folder, stack)->caller : 0;
}

FunctionSpan stack_folder_extension(StackFolder *folder, ProfileId stack)
{
    Frame frame = folder->frames[stack_at(folder, stack)->frame];
    Function **functions = folder->extensions + frame.first_location;
    for (guint i = 0; i < frame.locations && !functions[i]; i++)
        functions[i] = row_of(folder, function_at(folder, frame.first_location + frame.locations - 1 - i));
    return (FunctionSpan){functions, frame.locations};
}

static ProfileId id_at(const StackFolder *folder, guint position)
{
    return position < folder->length ? folder->expanded[position] : 0;
}

static CodeRole role_at(const StackFolder *folder, guint position)
{
    return code_role(folder->roles, id_at(folder, position), id_at(folder, position + 1));
}

/* Fills `expanded`, and returns the position of the first function worth showing. */
static guint expand(StackFolder *folder, ProfileId stack)
{
    guint start = MAX_PATH_FUNCTIONS;
    for (; stack && start > 0; stack = stack_at(folder, stack)->caller) {
        Frame frame = folder->frames[stack_at(folder, stack)->frame];
        for (guint i = 0; start > 0 && i < frame.locations; i++) {
            ProfileId function = function_at(folder, frame.first_location + i);
            if (!folder->hidden[function] || start == MAX_PATH_FUNCTIONS)
                folder->room[--start] = function;
        }
    }
    folder->expanded = folder->room + start;
    folder->length = MAX_PATH_FUNCTIONS - start;

    guint ranges = 0;
    while (ranges + 1 < folder->length && code_role_is_range(folder->roles, id_at(folder, ranges)))
        ranges++;
    guint first = ranges;
    while (first + 1 < folder->length && role_at(folder, first) == ROLE_START_UP)
        first++;
    /* The ranges stay, as the callers of what is left. */
    memmove(folder->room + start + first - ranges, folder->expanded, ranges * sizeof *folder->room);
    return first - ranges;
}

static void append(StackFolder *folder, guint position, GPtrArray *path)
{
    g_ptr_array_add(path, row_of(folder, id_at(folder, position)));
}

static void append_label(StackFolder *folder, Label label, GPtrArray *path)
{
    Function *function = function_table_label_with(folder->table, label);
    if (path->len == 0 || path->pdata[path->len - 1] != function)
        g_ptr_array_add(path, function);
}

/* The first position at or after `from` whose role is among `roles`; the length if there is none. */
static guint find_role(const StackFolder *folder, guint from, unsigned roles)
{
    while (from < folder->length && !(role_at(folder, from) & roles))
        from++;
    return from;
}

static bool is_opencl_at(const StackFolder *folder, guint position)
{
    return code_role_is_opencl(folder->roles, id_at(folder, position));
}

static LabelKind runtime_at(const StackFolder *folder, guint position)
{
    return is_opencl_at(folder, position) ? LABEL_OPENCL_RUNTIME : LABEL_CUDA_RUNTIME;
}

/* Where the runtime that is entered at `position` calls the program back; the length if it does not. */
static guint find_callback(const StackFolder *folder, guint position)
{
    guint length = folder->length, callback = find_role(folder, position, ROLE_PROGRAM);
    if (callback == length)
        return length;
    if (is_opencl_at(folder, position))
        return role_at(folder, callback - 1) == ROLE_RUNTIME &&
                       code_role_is_of_launcher(folder->roles, id_at(folder, callback))
                   ? callback
                   : length;
    /* CUDA's threads run a stream's host functions, which may not call it. */
    return role_at(folder, position) == ROLE_RUNTIME && role_at(folder, callback - 1) == ROLE_RUNTIME &&
                   find_role(folder, callback, ROLES_OF_GPU) == length
               ? callback
               : length;
}

/* Stands for the frames from `position` up to `end`. */
static void append_gpu_call(StackFolder *folder, guint position, guint end, GPtrArray *path)
{
    guint call = position;
    while (call < end && role_at(folder, call) != ROLE_API)
        call++;
    CodeRole role = role_at(folder, position);
    if (role == ROLE_LIBRARY) {
        append(folder, position, path);
    } else if (role != ROLE_PROFILER && role != ROLE_RUNTIME && call < end) {
        g_autofree char *name = code_role_api_name(folder->roles, id_at(folder, call));
        append_label(folder, (Label){is_opencl_at(folder, call) ? LABEL_OPENCL_CALL : LABEL_CUDA_CALL, name}, path);
    } else if (role != ROLE_PROFILER) {
        append_label(folder, (Label){.kind = runtime_at(folder, position)}, path);
    }
}

/* Appends the path up to the last entry into a GPU's runtime, and returns where that is; the length if there is none.
 */
static guint append_program(StackFolder *folder, ProfileId stack, GPtrArray *path)
{
    g_ptr_array_set_size(path, 0);
    for (guint position = expand(folder, stack);;) {
        guint entry = find_role(folder, position, ROLES_OF_GPU), end = entry;
        while (entry < folder->length && end > position && role_at(folder, end - 1) == ROLE_BINDING)
            end--;
        for (; position < end; position++)
            append(folder, position, path);
        position = find_callback(folder, entry);
        if (position == folder->length)
            return entry;
        append_gpu_call(folder, entry, position, path);
    }
}

void stack_folder_caller(StackFolder *folder, ProfileId stack, GPtrArray *path)
{
    guint entry = append_program(folder, stack, path);
    if (entry < folder->length && role_at(folder, entry) == ROLE_LIBRARY)
        append(folder, entry, path);
    if (path->len == 0)
        append_label(folder, (Label){.kind = LABEL_UNKNOWN_CALLER}, path);
}

/* Some drivers compile a kernel on a thread of their own, when it is first launched. */
static bool compiles_in_background(const StackFolder *folder, guint entry)
{
    if (!is_opencl_at(folder, entry) || role_at(folder, entry) != ROLE_RUNTIME)
        return false;
    while (entry < folder->length && !code_role_is_compiler(folder->roles, id_at(folder, entry)))
        entry++;
    return entry < folder->length;
}

void stack_folder_sample(StackFolder *folder, ProfileId stack, GPtrArray *path)
{
    guint entry = append_program(folder, stack, path), length = folder->length;
    if (entry == length)
        return;
    if (compiles_in_background(folder, entry))
        append_label(folder, (Label){.kind = LABEL_OPENCL_COMPILER}, path);
    else
        append_gpu_call(folder, entry, length, path);
    if (find_role(folder, entry, ROLE_PROFILER) < length)
        append_label(folder, (Label){.kind = LABEL_GPU_PROFILING}, path);
    else if (role_at(folder, length - 1) == ROLE_KERNEL)
        append(folder, length - 1, path);
}

bool stack_folder_is_gpu_helper(LabelKind kind)
{
    return kind == LABEL_CUDA_RUNTIME || kind == LABEL_OPENCL_RUNTIME || kind == LABEL_OPENCL_COMPILER ||
           kind == LABEL_GPU_PROFILING;
}
