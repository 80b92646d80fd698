#include "report/passes/kernel_causes.h"

#include "report/passes/stack_editor.h"

static Label label_of_cause(const char *cause)
{
    if (g_str_equal(cause, PAGE_FAULT_CAUSE))
        return (Label){.kind = LABEL_PAGE_FAULTS};
    return (Label){LABEL_SYSTEM_CALL, g_str_equal(cause, UNKNOWN_SYSTEM_CALL) ? NULL : cause};
}

static ProfileId with_cause(StackEditor *editor, const Profile *profile, ProfileId stack)
{
    const ModuleRow *module = profile_frame_module(profile, profile_stack(profile, stack)->frame);
    if (module->label.kind != LABEL_KERNEL || !module->path)
        return stack;
    return stack_editor_append(editor, stack, stack_editor_label_with(editor, label_of_cause(module->path), NULL));
}

void kernel_causes_add(Profile *profile)
{
    rewrite_sample_stacks(profile, with_cause);
}
