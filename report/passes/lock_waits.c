#include "report/passes/lock_waits.h"

#include "profile/known_libraries.h"
#include "report/code/lock_code.h"
#include "report/passes/stack_editor.h"

/* How far from the system call a library's waiting function may be, and its entry point. */
enum { MOST_WAITING_FRAMES = 6, MOST_LIBRARY_FRAMES = 16 };

/* The innermost function that is known decides. The search ends with the module that makes the call, since its callers
 * may be running under another such function, as under pthread_once. */
static LockKind kind_of_stack(const Profile *profile, ProfileId stack)
{
    ProfileId module = 0;
    for (int depth = 0; stack && depth < MOST_WAITING_FRAMES; depth++) {
        const StackRow *row = profile_stack(profile, stack);
        const FunctionRow *function = profile_function(profile, profile_frame_outermost(profile, row->frame)->function);
        if (module && function->module != module)
            break;
        LockKind kind = lock_kind_of_function(function->name);
        if (kind)
            return kind;
        module = g_str_equal(function->name, "syscall") ? 0 : function->module;
        stack = row->caller;
    }
    return LOCK_NONE;
}

/* The C library's own variables mean nothing to the user, so its lock is named after the function that was called. */
static const char *entry_name(const Profile *profile, ProfileId stack)
{
    ProfileId entry = 0;
    for (int depth = 0; stack && depth < MOST_LIBRARY_FRAMES; depth++) {
        const StackRow *row = profile_stack(profile, stack);
        if (library_kind(profile_frame_module(profile, row->frame)->name) != LIBRARY_LIBC)
            return entry && !profile_function_is_nameless(profile, entry) ? profile_function(profile, entry)->name
                                                                          : NULL;
        entry = profile_frame_outermost(profile, row->frame)->function;
        stack = row->caller;
    }
    return NULL;
}

/* The GIL is two conditions and their mutexes, and Python's other locks are semaphores. Even a stripped interpreter
 * names the variable that holds the main GIL. A subinterpreter's is on the heap. */
static bool is_gil(const Profile *profile, ProfileId stack, Lock lock)
{
    if (lock.kind != LOCK_CONDITION && lock.kind != LOCK_MUTEX)
        return false;
    if (lock.name)
        return g_str_has_prefix(lock.name, "_PyRuntime");
    for (int depth = 0; stack && depth < MOST_LIBRARY_FRAMES; depth++) {
        const StackRow *row = profile_stack(profile, stack);
        LibraryKind library = library_kind(profile_frame_module(profile, row->frame)->name);
        if (library != LIBRARY_LIBC)
            return library == LIBRARY_PYTHON;
        stack = row->caller;
    }
    return false;
}

static ProfileId name_wait(StackEditor *editor, const Profile *profile, ProfileId stack)
{
    StackRow leaf = *profile_stack(profile, stack);
    const ModuleRow *module = profile_frame_module(profile, leaf.frame);
    if (module->label.kind != LABEL_BLOCKED || g_strcmp0(module->label.argument, FUTEX_CALL) != 0)
        return stack;
    const char *facts = module->path ? module->path : "";
    Lock lock = {0};
    if (strstr(facts, FUTEX_HAS_VARIABLE) && leaf.caller) {
        const StackRow *variable = profile_stack(profile, leaf.caller);
        ProfileId function = profile_frame_outermost(profile, variable->frame)->function;
        lock.name = profile_function_is_nameless(profile, function) ? NULL : profile_function(profile, function)->name;
        leaf.caller = variable->caller;
    }
    lock.kind = kind_of_stack(profile, leaf.caller);
    if (lock.kind == LOCK_INTERNAL)
        lock.name = entry_name(profile, leaf.caller);
    /* A wait for a condition ends by taking the mutex again. */
    if (lock.kind == LOCK_CONDITION && strstr(facts, FUTEX_IS_LOCK))
        lock.kind = LOCK_MUTEX;
    if (is_gil(profile, leaf.caller, lock))
        lock = (Lock){LOCK_GIL, NULL};
    g_autofree char *argument = lock.kind ? lock_label_argument(lock) : g_strdup(FUTEX_CALL);
    return stack_editor_push(editor, leaf.caller,
                             stack_editor_label_with(editor, (Label){LABEL_BLOCKED, argument}, NULL));
}

void lock_waits_name(Profile *profile)
{
    if (profile_run(profile)->blocked_sampled)
        rewrite_sample_stacks(profile, name_wait);
}
