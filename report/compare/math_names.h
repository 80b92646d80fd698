/* The many forms of a math function: sin@plt, __sin_fma and _ZGVdN4v_sin_avx2 are all sin. */
#pragma once
#include "report/tree/function_table.h"

/* The name by which programs call `function`, which the caller frees; NULL if it is not a math function. */
char *math_function_name(const Function *function);
