#include <criterion/criterion.h>

#include "tests/report/made_profile.h"

Test(pytorch_frames, name_an_operator_without_its_overload)
{
    static const char *const names[][2] = {
        {"add__Tensor", "add_"},
        {"empty_memory_format", "empty"},
        {"to_dtype_layout", "to"},
        {"sum_dim_IntList", "sum"},
        {"softmax_int_out", "softmax"},
        {"mean_dim", "mean"},
        {"take_along_dim_out", "take_along_dim"},
        {"_softmax_backward_data", "_softmax_backward_data"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *stack = g_strdup_printf("main;at::_ops::%s::call@libtorch_cpu.so", names[i][0]);
        made_sample(stack, 1, 0);
    }
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *line = g_strdup_printf("main;aten::%s 1000\n", names[i][1]);
        EXPECT_IN(folded, line);
    }
}
