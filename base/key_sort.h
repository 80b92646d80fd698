/* A stable sort in linear time, for arrays with an element for each sample or symbol. To sort by two keys, sort by the
 * secondary key first. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef uint64_t (*SortKey)(const void *element, const void *data);

void key_sort(GArray *array, SortKey key, const void *data);

/* Not stable: `compare` orders the elements that share a key. `key` is given no data. */
void key_sort_breaking_ties(GArray *array, SortKey key, GCompareFunc compare);

/* `key` is given the address of each pointer. */
void key_sort_pointers(GPtrArray *array, SortKey key, const void *data);

/* Sorts pointers to `Type` by a uint64_t member, largest first. */
#define SORT_LARGEST_FIRST(array, Type, member) key_sort_by_member(array, offsetof(Type, member))
void key_sort_by_member(GPtrArray *array, size_t offset);
