#include "report/passes/python_frames.h"

#include "base/text/name_lists.h"
#include "base/text/text_hash.h"
#include "profile/known_libraries.h"
#include "report/code/lock_code.h"
#include "report/code/python_code.h"
#include "report/passes/stack_editor.h"

/* A frame with inlined functions has the last of their kinds. */
typedef enum {
    CODE_NATIVE,
    CODE_LIBC,
    CODE_UNSURE, /* With no source, in a program that has the interpreter linked in. */
    CODE_INTERPRETER,
    CODE_COLLECTOR,
    CODE_PYTHON,
    CODE_COMPREHENSION,
    CODE_IMPORTER,
    CODE_LOCK_WAIT,
} CodeKind;

enum { MOST_WAITING_FRAMES = 8 };

/* What a stack is within. */
enum { IN_PYTHON = 1, IN_IMPORT = 2, IN_NESTED_IMPORT = 4 };

typedef struct {
    Profile *profile;
    StackEditor *editor;
    uint8_t *kinds; /* By recorded frame. */
    ProfileId recorded_frames;
    ProfileId runtime, collector, import; /* The labels' frames. */
} Folding;

static bool is_collector(const char *name)
{
    return has_any_prefix(name, LIST("gc_collect", "PyGC_Collect", "_PyGC_Collect")) ||
           g_strv_contains(
               LIST("collect_with_callback", "collect_generations", label_kind_name(LABEL_GARBAGE_COLLECTOR)), name);
}

/* A program that has the interpreter linked in has code of its own too. */
static CodeKind kind_in_embedder(const Profile *profile, const FunctionRow *function)
{
    const char *file = function->line ? profile_function_file(profile, function->id) : NULL;
    if (file && !has_any_part(file, LIST("/Objects/", "/Python/", "/Modules/", "/Parser/", "/Include/")))
        return CODE_NATIVE;
    if (is_collector(function->name))
        return CODE_COLLECTOR;
    return file || has_any_prefix(function->name, LIST("Py", "_Py")) ? CODE_INTERPRETER : CODE_UNSURE;
}

static CodeKind kind_of_python(const Profile *profile, const FunctionRow *function)
{
    const char *file = profile_function_file(profile, function->id);
    if (file && python_file_is_importer(file))
        return CODE_IMPORTER;
    return g_strv_contains(LIST("<listcomp>", "<setcomp>", "<dictcomp>"), python_own_name(function->name))
               ? CODE_COMPREHENSION
               : CODE_PYTHON;
}

static CodeKind kind_of_function(const Profile *profile, const FunctionRow *function, GHashTable *interpreters)
{
    const ModuleRow *module = profile_module(profile, function->module);
    if (module->kind == MODULE_PYTHON)
        return kind_of_python(profile, function);
    if (module->kind != MODULE_ELF)
        return lock_of_label(module->label).kind ? CODE_LOCK_WAIT : CODE_NATIVE;
    LibraryKind library = library_kind(module->name);
    if (!module->path || !g_hash_table_contains(interpreters, module->path))
        return library == LIBRARY_LIBC ? CODE_LIBC : CODE_NATIVE;
    if (library != LIBRARY_PYTHON)
        return kind_in_embedder(profile, function);
    return is_collector(function->name) || g_str_equal(function->name, "collect") /* 3.9's */ ? CODE_COLLECTOR
                                                                                              : CODE_INTERPRETER;
}

/* By frame; NULL if the profile has no Python code. */
static uint8_t *find_kinds(Pool *pool, const Profile *profile)
{
    GHashTable *interpreters = pool_text_table(pool);
    PROFILE_FOR_EACH (ModuleRow, module, profile, TABLE_MODULE)
        if (module->kind == MODULE_PYTHON)
            g_hash_table_add(interpreters, (gpointer)(module->path ? module->path : ""));
    if (g_hash_table_size(interpreters) == 0)
        return NULL;
    uint8_t *functions = POOL_NEW(pool, uint8_t, (size_t)profile_count(profile, TABLE_FUNCTION) + 1);
    uint8_t *frames = POOL_NEW(pool, uint8_t, (size_t)profile_count(profile, TABLE_FRAME) + 1);
    PROFILE_FOR_EACH (FunctionRow, function, profile, TABLE_FUNCTION)
        functions[function->id] = kind_of_function(profile, function, interpreters);
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION) {
        bool is_native = functions[profile_frame_outermost(profile, location->frame)->function] <= CODE_LIBC;
        if (!is_native || location == profile_frame_outermost(profile, location->frame))
            frames[location->frame] = MAX(frames[location->frame], functions[location->function]);
    }
    return frames;
}

static CodeKind kind_of_frame(const Folding *folding, ProfileId frame)
{
    return frame <= folding->recorded_frames ? folding->kinds[frame] : CODE_NATIVE;
}

static StackRow folded(const Folding *folding, ProfileId stack)
{
    return stack ? *profile_stack(folding->profile, stack) : (StackRow){0};
}

static StackRow under_label(StackRow row, StackRow caller, ProfileId label)
{
    return caller.frame == label ? caller : (StackRow){.caller = row.caller, .frame = label};
}

static StackRow join_comprehension(const Folding *folding, StackRow row, StackRow caller)
{
    const Profile *profile = folding->profile;
    if (!caller.frame || profile_frame_module(profile, caller.frame)->kind != MODULE_PYTHON)
        return row;
    const LocationRow *outer = profile_frame_outermost(profile, caller.frame);
    if (outer->source != profile_frame_outermost(profile, row.frame)->source)
        return row;
    return (StackRow){.caller = caller.caller,
                      .frame = stack_editor_moved_into(folding->editor, row.frame, outer->function)};
}

/* The C library's frames say no more than a lock's label does. */
static StackRow without_libc_callers(const Folding *folding, StackRow row)
{
    for (int depth = 0; depth < MOST_WAITING_FRAMES; depth++) {
        StackRow caller = folded(folding, row.caller);
        if (!caller.caller || kind_of_frame(folding, caller.frame) != CODE_LIBC)
            break;
        row.caller = caller.caller;
    }
    return row;
}

/* Returns the caller and frame that `row` is to have. `within` is that of its caller, which is already folded, and
 * becomes its own. */
static StackRow fold(const Folding *folding, StackRow row, uint8_t *within)
{
    StackRow caller = folded(folding, row.caller);
    uint8_t above = *within;
    switch (kind_of_frame(folding, row.frame)) {
    case CODE_UNSURE:
        return above & IN_PYTHON ? caller : row;
    case CODE_INTERPRETER:
        /* A root is start-up code, which a later pass must recognise. */
        if (!row.caller)
            return row;
        *within |= IN_PYTHON;
        return above & IN_PYTHON ? caller : under_label(row, caller, folding->runtime);
    case CODE_COLLECTOR:
        *within |= IN_PYTHON;
        return under_label(row, caller, folding->collector);
    case CODE_IMPORTER:
        *within |=
            IN_PYTHON | IN_IMPORT | (above & IN_IMPORT && caller.frame != folding->import ? IN_NESTED_IMPORT : 0);
        return under_label(row, caller, folding->import);
    case CODE_COMPREHENSION:
        *within |= IN_PYTHON;
        return join_comprehension(folding, row, caller);
    case CODE_PYTHON:
        *within |= IN_PYTHON;
        /* Only the outermost <import> stays above a module's code, and so has the total of them all. */
        if (caller.frame == folding->runtime || (caller.frame == folding->import && above & IN_NESTED_IMPORT))
            row.caller = caller.caller;
        return row;
    case CODE_LOCK_WAIT:
        return without_libc_callers(folding, row);
    default:
        return row;
    }
}

void python_frames_fold(Profile *profile)
{
    g_autoptr(Pool) pool = pool_create();
    Folding folding = {profile, NULL, find_kinds(pool, profile),
                       .recorded_frames = profile_count(profile, TABLE_FRAME)};
    if (!folding.kinds)
        return;
    folding.editor = stack_editor_create(pool, profile);
    folding.runtime = stack_editor_label(folding.editor, LABEL_PYTHON_RUNTIME);
    folding.collector = stack_editor_label(folding.editor, LABEL_GARBAGE_COLLECTOR);
    folding.import = stack_editor_label(folding.editor, LABEL_IMPORT);
    uint8_t *within = POOL_NEW(pool, uint8_t, (size_t)profile_count(profile, TABLE_STACK) + 1);
    for (ProfileId id = 1; id <= profile_count(profile, TABLE_STACK); id++) {
        StackRow *stack = profile_row(profile, TABLE_STACK, id);
        within[id] = within[stack->caller];
        *stack = fold(&folding, *stack, &within[id]);
        stack->id = id;
    }
}
