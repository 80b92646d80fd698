#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/passes/deep_stacks.h"

/* Folding walks the whole stack of each wait that is in a GPU's runtime. */
Test(deep_stacks, the_stacks_of_waits_count_against_the_budget)
{
    enum { DEPTH = 20000 };
    g_autoptr(ProfileBuilder) builder = profile_builder_create();
    ProfileId module = profile_builder_intern(builder, TABLE_MODULE, &(ModuleRow){.name = "app"});
    ProfileId function = profile_builder_add(builder, TABLE_FUNCTION, &(FunctionRow){.module = module, .name = "f"});
    ProfileId frame = profile_builder_frame(builder, module, 1);
    profile_builder_add(builder, TABLE_LOCATION, &(LocationRow){.frame = frame, .function = function});
    g_autoptr(Profile) profile = profile_builder_take_batch(builder);
    for (ProfileId id = 1; id <= DEPTH; id++) {
        g_array_append_val(profile->tables[TABLE_STACK], ((StackRow){id, id - 1, frame}));
        g_array_append_val(profile->tables[TABLE_WAIT], ((WaitRow){.id = id, .stack = id}));
    }
    deep_stacks_shorten(profile);

    unsigned depth = 0, elided = 0;
    const WaitRow *deepest = profile_row(profile, TABLE_WAIT, DEPTH);
    for (ProfileId id = deepest->stack; id; id = profile_stack(profile, id)->caller) {
        depth++;
        elided += profile_frame_module(profile, profile_stack(profile, id)->frame)->label.kind == LABEL_ELIDED;
    }
    cr_expect_lt(depth, DEPTH / 4);
    cr_expect_eq(elided, 1);
}
