/* What can be said of each of a profile's stacks from its own frame and the traits of its caller. */
#pragma once
#include "report/code/code_role.h"

typedef uint16_t StackTraits;

enum {
    STACK_STARTS_TRUNCATED = 1,
    STACK_STARTS_IN_KERNEL = 2,
    STACK_IN_OPENMP_WAIT = 4,
    STACK_ENDS_IN_SYSTEM_CALL = 8,
    STACK_EXTENDS_CALLER = 16, /* Folding treats the caller's frames as it does without this one, and keeps this one. */
    STACK_FIRST_PRIVATE_TRAIT = 32,
};

/* By stack id. The caller frees them. */
StackTraits *stack_traits_find(const Profile *profile, const CodeRoles *roles);
