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
    g_autoptr(Pool) pool = pool_create();
    StackEditor *editor = stack_editor_create(pool, profile);
    ProfileId *divided = POOL_NEW(pool, ProfileId, (size_t)profile_count(profile, TABLE_STACK) + 1);
    SampleRow *samples = (void *)profile->tables[TABLE_SAMPLE]->data;
    for (guint i = 0; i < profile_count(profile, TABLE_SAMPLE); i++) {
        ProfileId stack = samples[i].stack;
        if (stack && !divided[stack])
            divided[stack] = with_cause(editor, profile, stack);
        samples[i].stack = divided[stack];
    }
}
