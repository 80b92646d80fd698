/* The folding of one whole stack for runtime_frames.c, where a frame's fate depends on its callees. */
#pragma once
#include "report/code/code_role.h"
#include "report/passes/stack_editor.h"

typedef enum {
    PATH_OF_SAMPLE,
    PATH_OF_CALLER, /* It ends at the program's function that called the runtime. */
} PathKind;

typedef struct RuntimePath RuntimePath;

/* It borrows all that it is created with. `stacks` are StackRows that are no longer in the profile. */
RuntimePath *runtime_path_create(Pool *pool, const Profile *profile, const GArray *stacks, const CodeRoles *roles,
                                 StackEditor *editor);

/* Adds to the profile what is left of `stack`, an id in `stacks`, and returns the new stack; 0 if nothing is left. */
ProfileId runtime_path_fold(RuntimePath *path, ProfileId stack, PathKind kind);
