#include "report/text_hash.h"

guint text_hash(gconstpointer text)
{
    static guint64 seed;
    while (!seed)
        seed = (guint64)g_random_int() << 32 | g_random_int();
    guint64 hash = seed;
    for (const unsigned char *c = text; *c; c++) {
        hash = (hash ^ *c) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}
