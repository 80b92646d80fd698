#include <criterion/criterion.h>

#include "base/key_sort.h"

typedef struct {
    uint64_t key, order;
} Element;

static uint64_t key_of(const void *element, G_GNUC_UNUSED const void *unused)
{
    return ((const Element *)element)->key;
}

static int compare_keys(gconstpointer a, gconstpointer b)
{
    return (key_of(a, NULL) > key_of(b, NULL)) - (key_of(a, NULL) < key_of(b, NULL));
}

Test(key_sort, agrees_with_a_stable_merge_sort_whichever_bits_vary)
{
    static const uint64_t masks[] = {0, 1, 0x7ff0, UINT64_C(0xc000000100000003), UINT64_MAX};
    static const guint counts[] = {0, 1, 100, 5000};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(masks) * G_N_ELEMENTS(counts); i++) {
        g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(Element));
        for (guint order = 0; order < counts[i % G_N_ELEMENTS(counts)]; order++) {
            uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
            g_array_append_val(sorted, ((Element){bits | ~masks[i / G_N_ELEMENTS(counts)], order}));
        }
        g_autoptr(GArray) expected = g_array_copy(sorted);
        g_array_sort(expected, compare_keys);
        key_sort(sorted, key_of, NULL);
        for (guint j = 0; j < sorted->len; j++)
            cr_assert_eq(g_array_index(sorted, Element, j).order, g_array_index(expected, Element, j).order);
    }
}

static int compare_keys_then_latest_first(gconstpointer a, gconstpointer b)
{
    int by_key = compare_keys(a, b);
    return by_key ? by_key : (int)(((const Element *)b)->order - ((const Element *)a)->order);
}

Test(key_sort, breaks_ties_at_the_start_in_the_middle_and_at_the_end)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int keys = 1; keys <= 10000; keys *= 10) {
        g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(Element));
        for (guint order = 0; order < 1000; order++)
            g_array_append_val(sorted, ((Element){g_rand_int_range(random, 0, keys), order}));
        g_autoptr(GArray) expected = g_array_copy(sorted);
        g_array_sort(expected, compare_keys_then_latest_first);
        key_sort_breaking_ties(sorted, key_of, compare_keys_then_latest_first);
        cr_assert_arr_eq(sorted->data, expected->data, sorted->len * sizeof(Element), "%d keys", keys);
    }
}

Test(key_sort, largest_first_keeps_the_order_of_ties)
{
    Element elements[] = {{0, 5}, {1, UINT64_MAX}, {2, 0}, {3, 5}};
    g_autoptr(GPtrArray) array = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(elements); i++)
        g_ptr_array_add(array, &elements[i]);
    SORT_LARGEST_FIRST(array, Element, order);
    const Element *expected[] = {&elements[1], &elements[0], &elements[3], &elements[2]};
    cr_expect_arr_eq(array->pdata, expected, sizeof expected);
}
