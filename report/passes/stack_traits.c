#include "report/passes/stack_traits.h"

/* A frame is unusual if it may be start-up code or a range, or make its caller start-up code. A stack is settled once
 * two others follow each other, since no callee then changes where its path begins. */
enum { IN_GPU_CODE = STACK_FIRST_PRIVATE_TRAIT, ENDS_UNUSUALLY = 2 * IN_GPU_CODE, SETTLED = 2 * ENDS_UNUSUALLY };

enum { ROOT_TRAITS = STACK_STARTS_TRUNCATED | STACK_STARTS_IN_KERNEL };
enum { INHERITED_TRAITS = ROOT_TRAITS | STACK_IN_OPENMP_WAIT | IN_GPU_CODE | SETTLED };

static StackTraits function_traits(const CodeRoles *roles, ProfileId function)
{
    CodeRole role = code_role(roles, function, 0);
    bool unusual =
        role == ROLE_START_UP || code_role_starts_main(roles, function) || code_role_is_range(roles, function);
    return (role & ROLES_OF_GPU ? IN_GPU_CODE : 0) | (unusual ? ENDS_UNUSUALLY : 0);
}

static StackTraits module_traits(const ModuleRow *module)
{
    if (module->kind != MODULE_LABEL)
        return 0;
    if (module->label.kind == LABEL_KERNEL)
        return STACK_STARTS_IN_KERNEL | (module->path ? STACK_ENDS_IN_SYSTEM_CALL : 0);
    if (module->label.kind == LABEL_OPENMP_WAIT)
        return STACK_IN_OPENMP_WAIT;
    return module->label.kind == LABEL_TRUNCATED ? STACK_STARTS_TRUNCATED : 0;
}

/* By frame id: those of a stack of that frame alone. */
static StackTraits *frame_traits(const Profile *profile, const CodeRoles *roles)
{
    StackTraits *traits = g_new0(StackTraits, profile_count(profile, TABLE_FRAME) + 1);
    PROFILE_FOR_EACH (FrameRow, frame, profile, TABLE_FRAME)
        traits[frame->id] = module_traits(profile_row(profile, TABLE_MODULE, frame->module));
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION)
        traits[location->frame] |= function_traits(roles, location->function);
    return traits;
}

StackTraits *stack_traits_find(const Profile *profile, const CodeRoles *roles)
{
    g_autofree StackTraits *of_frames = frame_traits(profile, roles);
    StackTraits *traits = g_new0(StackTraits, profile_count(profile, TABLE_STACK) + 1);
    PROFILE_FOR_EACH (StackRow, stack, profile, TABLE_STACK) {
        StackTraits own = of_frames[stack->frame], callers = traits[stack->caller];
        if (stack->caller) {
            own = (own & ~ROOT_TRAITS) | (callers & INHERITED_TRAITS);
            own |= (own | callers) & ENDS_UNUSUALLY ? 0 : SETTLED;
            own |= (callers & SETTLED) && !(own & IN_GPU_CODE) ? STACK_EXTENDS_CALLER : 0;
        }
        traits[stack->id] = own;
    }
    return traits;
}
