/* Matching a name against a list, of which no member may be empty: has_any_prefix(name, LIST("libc.so", "libm.so")). */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline bool has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && (text[0] != (*prefixes)[0] || !g_str_has_prefix(text, *prefixes)))
        prefixes++;
    return *prefixes != NULL;
}

static inline bool has_any_part(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}
