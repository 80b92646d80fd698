/* The things for which one thread waits on another, and the functions that wait for each. Such a wait is the label
 * <blocked in futex: KIND NAME>, where the name is that of a static variable and may be missing. */
#pragma once
#include "profile/labels.h"

typedef enum {
    LOCK_NONE,
    LOCK_MUTEX,
    LOCK_RWLOCK,
    LOCK_INTERNAL, /* One of the C library's own, as in malloc, printf or rand. */
    LOCK_GIL,      /* Python's global interpreter lock. */
    LOCK_CONDITION,
    LOCK_SEMAPHORE,
    LOCK_BARRIER,
    LOCK_JOIN,
    LOCK_ONCE,
    LOCK_FUTURE,
    LOCK_KINDS
} LockKind;

/* What a thread waits for if it blocks within the function of that name. */
LockKind lock_kind_of_function(const char *name);

/* One word. */
const char *lock_kind_name(LockKind kind);

/* Whether those who wait for it are kept out by a holder, rather than having nothing to do. */
static inline bool lock_kind_excludes(LockKind kind)
{
    return kind == LOCK_MUTEX || kind == LOCK_RWLOCK || kind == LOCK_INTERNAL || kind == LOCK_GIL;
}

typedef struct {
    LockKind kind;
    const char *name; /* NULL if it is not known. */
} Lock;

/* The argument of the lock's label. The caller frees it. */
char *lock_label_argument(Lock lock);

/* Its kind is LOCK_NONE for any other label. The name borrows from the label. */
Lock lock_of_label(Label label);
