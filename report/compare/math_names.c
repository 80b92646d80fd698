/* The many forms of a math function: sin@plt, __sin_fma and _ZGVdN4v_sin_avx2 are all sin. */
#include "profile/known_libraries.h"
#include "report/compare/side_row.h"

/* A wrapper or the vector ABI's prefix; the name; Intel's lane count; and the variant for one processor. */
static const char FORMS[] =
    "^(?:_ZGV[a-z][NM](?:[0-9]+|x)[a-zA-Z0-9]*_)?_*(?:ieee754_|svml_|libm_|new_|math_)?"
    "((?:a?(?:sin|cos|tan)h?|atan2|sincos|exp(?:2|10|m1)?|log(?:2|10|1p)?|pow|sqrt|cbrt|hypot|erfc?|[lt]gamma|fmod|"
    "floor|ceil|trunc|l{0,2}round|l{0,2}rint|nearbyint|fmin|fmax|fma|c(?:abs|exp|log|pow|sqrt))[fl]?)"
    "(?:(?<=[a-z])(?:2|4|8|16)(?=_|$))?"
    "(?:_(?:finite|compat|fma[34]?|avx(?:2|512)?|sse[0-9_]+|skx|knl|wrapper|c|[a-z][0-9]|ha|ep))*(?:@plt)?$";

char *math_function_name(const Function *function)
{
    static GRegex *forms;
    if (!forms)
        forms = g_regex_new(FORMS, G_REGEX_OPTIMIZE, 0, NULL);

    /* A program may have its own `log`. A static library's `log` has no lines, or has leading underscores. */
    const char *name = function->signature;
    if (!function->module ||
        (function->has_lines && name[0] != '_' && !(library_kind(function->module) & LIBRARIES_OF_MATH)))
        return NULL;
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(forms, name, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}
