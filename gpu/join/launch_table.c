#include "gpu/join/launch_table.h"

#include <glib.h>

enum { GENERATION_LAUNCHES = 1 << 13, SLOTS = 2 * GENERATION_LAUNCHES };

typedef struct {
    Launch launches[GENERATION_LAUNCHES];
    uint32_t correlations[GENERATION_LAUNCHES];
    bool answered[GENERATION_LAUNCHES];
    uint16_t slots[SLOTS]; /* Hashed by correlation: 0, or 1 + an index into the arrays above. */
    uint32_t least, greatest, count, unanswered;
} Generation;

struct LaunchTable {
    GPtrArray *generations; /* The newest is last. */
};

LaunchTable *launch_table_create(void)
{
    LaunchTable *table = g_new(LaunchTable, 1);
    table->generations = g_ptr_array_new_with_free_func(g_free);
    return table;
}

void launch_table_destroy(LaunchTable *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->generations);
    g_free(table);
}

/* The slot that holds `correlation`, or the empty slot where it belongs. */
static uint16_t *slot_of(Generation *generation, uint32_t correlation)
{
    uint32_t at = correlation * UINT32_C(2654435769) / (UINT32_MAX / SLOTS + 1);
    while (generation->slots[at] && generation->correlations[generation->slots[at] - 1] != correlation)
        at = (at + 1) % SLOTS;
    return &generation->slots[at];
}

static Generation *begin_generation(GPtrArray *generations)
{
    for (guint i = 0; i + LAUNCH_TABLE_KEPT_ANSWERED / GENERATION_LAUNCHES < generations->len;) {
        if (((const Generation *)generations->pdata[i])->unanswered == 0)
            g_ptr_array_remove_index(generations, i);
        else
            i++;
    }
    if (generations->len > LAUNCH_TABLE_KEPT / GENERATION_LAUNCHES)
        g_ptr_array_remove_index(generations, 0);
    Generation *generation = g_new0(Generation, 1);
    generation->least = UINT32_MAX;
    g_ptr_array_add(generations, generation);
    return generation;
}

void launch_table_add(LaunchTable *table, uint32_t correlation, Launch launch)
{
    GPtrArray *generations = table->generations;
    Generation *newest = generations->len > 0 ? generations->pdata[generations->len - 1] : NULL;
    if (!newest || newest->count == GENERATION_LAUNCHES)
        newest = begin_generation(generations);
    uint16_t *slot = slot_of(newest, correlation);
    newest->launches[newest->count] = launch;
    newest->correlations[newest->count] = correlation;
    *slot = ++newest->count;
    newest->unanswered++;
    newest->least = MIN(newest->least, correlation);
    newest->greatest = MAX(newest->greatest, correlation);
}

Launch launch_table_find(LaunchTable *table, uint32_t correlation, bool more_may_come)
{
    for (guint i = table->generations->len; i-- > 0;) {
        Generation *generation = table->generations->pdata[i];
        if (correlation < generation->least || correlation > generation->greatest)
            continue;
        uint16_t position = *slot_of(generation, correlation);
        if (!position)
            continue;
        if (!more_may_come && !generation->answered[position - 1]) {
            generation->answered[position - 1] = true;
            generation->unanswered--;
        }
        return generation->launches[position - 1];
    }
    return (Launch){0};
}
