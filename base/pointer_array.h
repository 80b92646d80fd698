/* Loops over GLib's arrays, and the appending of formatted text. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Runs its body with `item` as each `Type *` of `array`, which must not change meanwhile. */
#define ARRAY_FOR_EACH(Type, item, array)                                                                              \
    for (Type * (item), **item##_at = (Type **)(array)->pdata;                                                         \
         item##_at && item##_at < (Type **)(array)->pdata + (array)->len && ((item) = *item##_at, true); item##_at++)

/* As ARRAY_FOR_EACH for a GArray, with `item` as the address of each element. */
#define ELEMENT_FOR_EACH(Type, item, array)                                                                            \
    for (const Type *(item) = (const Type *)(void *)(array)->data;                                                     \
         (item) && (item) < (const Type *)(void *)(array)->data + (array)->len; (item)++)

/* Appends a new string, which the array must be set to free. */
G_GNUC_PRINTF(2, 3) static inline void texts_add(GPtrArray *texts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(texts, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
