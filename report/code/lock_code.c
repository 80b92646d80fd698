#include "report/code/lock_code.h"

#include "base/text/name_lists.h"
#include "profile/rows.h"

/* Parts of names, since glibc's have several prefixes. libstdc++ and libc++ wait through these, and Rust on its own. */
static const struct {
    const char *name;
    const char *const *functions;
} KINDS[LOCK_KINDS] = {
    [LOCK_MUTEX] = {"mutex", LIST("pthread_mutex_", "mtx_lock", "mtx_timedlock", "Mutex::lock_contended")},
    [LOCK_RWLOCK] = {"rwlock", LIST("pthread_rwlock_", "RwLock::read_contended", "RwLock::write_contended")},
    [LOCK_INTERNAL] = {"lock", LIST("lll_lock_wait_private")},
    [LOCK_GIL] = {"GIL", (const char *const[]){NULL}}, /* Known by its variables and its callers. */
    [LOCK_CONDITION] = {"condition", LIST("pthread_cond_", "cnd_wait", "cnd_timedwait", "Condvar::wait")},
    [LOCK_SEMAPHORE] = {"semaphore", LIST("sem_wait", "sem_timedwait", "sem_clockwait")},
    [LOCK_BARRIER] = {"barrier", LIST("pthread_barrier_wait")},
    [LOCK_JOIN] = {"join", LIST("pthread_join", "pthread_timedjoin", "pthread_clockjoin", "thrd_join")},
    [LOCK_ONCE] = {"once", LIST("pthread_once", "__cxa_guard_acquire")},
    [LOCK_FUTURE] = {"future", LIST("__atomic_futex_unsigned_base::_M_futex_wait")},
};

LockKind lock_kind_of_function(const char *name)
{
    for (LockKind kind = LOCK_NONE + 1; kind < LOCK_KINDS; kind++)
        if (has_any_part(name, KINDS[kind].functions))
            return kind;
    return LOCK_NONE;
}

const char *lock_kind_name(LockKind kind)
{
    return KINDS[kind].name;
}

#define PREFIX FUTEX_CALL ": "

char *lock_label_argument(Lock lock)
{
    return g_strconcat(PREFIX, KINDS[lock.kind].name, lock.name ? " " : NULL, lock.name, NULL);
}

Lock lock_of_label(Label label)
{
    if (label.kind != LABEL_BLOCKED || !label.argument || !g_str_has_prefix(label.argument, PREFIX))
        return (Lock){0};
    const char *text = label.argument + strlen(PREFIX), *end = strchrnul(text, ' ');
    for (LockKind kind = LOCK_NONE + 1; kind < LOCK_KINDS; kind++)
        if (g_str_has_prefix(text, KINDS[kind].name) && text + strlen(KINDS[kind].name) == end)
            return (Lock){kind, *end ? end + 1 : NULL};
    return (Lock){0};
}
