/* Keys of hash tables and trees that are 64-bit numbers, or two ids, held in the pointer itself. */
#pragma once
#include <glib.h>
#include <stdint.h>

#define NUMBER_KEY(number) ((gpointer)(uintptr_t)(number))
#define PAIR_KEY(high, low) NUMBER_KEY((uint64_t)(high) << 32 | (low))

static inline guint number_key_hash(gconstpointer key)
{
    return ((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

static inline int number_key_compare(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Folds one more value into a hash. */
static inline uint64_t key_mix(uint64_t key, uint64_t value)
{
    return ((key ^ key >> 29) + value) * UINT64_C(0x9e3779b97f4a7c15);
}
