#include "base/key_sort.h"

#include <stdbool.h>
#include <stdlib.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW_ELEMENTS = 128 };

typedef struct __attribute__((packed)) {
    uint64_t key;
    guint position;
} Entry;

static void sort_by_digit(const Entry *from, Entry *to, guint count, int shift)
{
    guint starts[DIGITS + 1] = {0};
    for (guint i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (guint i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

static int compare_entries(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

/* Takes ownership of `entries`. Only the bits that are `varying` need sorting by. */
static Entry *sort_entries(Entry *entries, guint count, uint64_t varying)
{
    if (count <= FEW_ELEMENTS) {
        qsort(entries, count, sizeof *entries, compare_entries);
        return entries;
    }
    g_autofree Entry *spare = g_new(Entry, count);
    while (varying) {
        int shift = __builtin_ctzll(varying);
        Entry *sorted = spare;
        sort_by_digit(entries, sorted, count, shift);
        spare = entries;
        entries = sorted;
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    return entries;
}

static void sort_elements(char *elements, guint count, size_t size, SortKey key, const void *data)
{
    g_autofree Entry *entries = g_new(Entry, count);
    uint64_t varying = 0;
    bool in_order = true;
    for (guint i = 0; i < count; i++) {
        entries[i] = (Entry){key(elements + i * size, data), i};
        varying |= entries[i].key ^ entries[0].key;
        in_order &= i == 0 || entries[i].key >= entries[i - 1].key;
    }
    if (in_order)
        return;
    entries = sort_entries(entries, count, varying);
    g_autofree char *unsorted = g_memdup2(elements, count * size);
    for (guint i = 0; i < count; i++)
        memcpy(elements + i * size, unsorted + entries[i].position * size, size);
}

void key_sort(GArray *array, SortKey key, const void *data)
{
    sort_elements(array->data, array->len, g_array_get_element_size(array), key, data);
}

void key_sort_breaking_ties(GArray *array, SortKey key, GCompareFunc compare)
{
    key_sort(array, key, NULL);
    size_t size = g_array_get_element_size(array);
    for (guint first = 0, end; first < array->len; first = end) {
        uint64_t shared = key(array->data + first * size, NULL);
        for (end = first + 1; end < array->len && key(array->data + end * size, NULL) == shared;)
            end++;
        if (end - first > 1)
            qsort(array->data + first * size, end - first, size, compare);
    }
}

void key_sort_pointers(GPtrArray *array, SortKey key, const void *data)
{
    sort_elements((char *)array->pdata, array->len, sizeof(gpointer), key, data);
}

static uint64_t inverted_member(const void *element, const void *offset)
{
    return ~G_STRUCT_MEMBER(uint64_t, *(char *const *)element, *(const size_t *)offset);
}

void key_sort_by_member(GPtrArray *array, size_t offset)
{
    key_sort_pointers(array, inverted_member, &offset);
}
