/* Turns a profile's stacks into call paths as the report shows them: inlined functions in, and the C library's
 * start-up code, launch stubs and the insides of CUDA and OpenCL out. */
#pragma once
#include "report/passes/stack_traits.h"
#include "report/tree/filter.h"

typedef struct StackFolder StackFolder;

/* Libraries open NVTX ranges unasked, in domains of their own. As roots those would split the program's call tree, so
 * paths have only the ones that `filter` names. */
StackFolder *stack_folder_create(const Profile *profile, FunctionTable *functions, Filter *filter);
void stack_folder_destroy(StackFolder *folder);

/* Of the profile's functions; borrowed. */
const CodeRoles *stack_folder_roles(const StackFolder *folder);

/* These replace the contents of `path` with Functions, outermost first. */

/* Where a host sample was. Time inside a CUDA or OpenCL call is that call's own. */
void stack_folder_sample(StackFolder *folder, ProfileId stack, GPtrArray *path);

/* The program's function that made a launch or a wait; `stack` may be 0. */
void stack_folder_caller(StackFolder *folder, ProfileId stack, GPtrArray *path);

/* The caller of `stack`, if a sample's path there is that at the caller with one Function added for each location of
 * the frame; otherwise 0. Such a path has nothing of a GPU's. */
ProfileId stack_folder_base(const StackFolder *folder, ProfileId stack);
/* Those Functions, which last as long as the folder. */
FunctionSpan stack_folder_extension(StackFolder *folder, ProfileId stack);

LocationSpan stack_folder_locations(const StackFolder *folder, ProfileId frame);

/* The first of those. */
const LocationRow *stack_folder_location(const StackFolder *folder, ProfileId frame);

StackTraits stack_folder_traits(const StackFolder *folder, ProfileId stack);

/* Whether a path that begins with that label is in a thread of a GPU's runtime or of gpprof's agent. */
bool stack_folder_is_gpu_helper(LabelKind kind);
