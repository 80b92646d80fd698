#include "base/text/text_hash.h"

/* Folding in the product's upper half spreads each bit over all, so no word can cancel a difference in the word
 * before. */
static guint64 mix(guint64 value)
{
    unsigned __int128 product = (unsigned __int128)value * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return (guint64)product ^ (guint64)(product >> 64);
}

guint text_hash(gconstpointer text)
{
    static guint64 seed;
    while (!seed)
        seed = (guint64)g_random_int() << 32 | g_random_int();
    size_t length = strlen(text);
    guint64 hash = seed, word = 0;
    for (; length >= sizeof word; length -= sizeof word, text = (const char *)text + sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; length > 0;)
        word = word << 8 | ((const unsigned char *)text)[--length];
    return mix(hash ^ word);
}
