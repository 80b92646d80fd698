#include "report/gpu/task_shapes.h"

#include "base/key_sort.h"
#include "base/text/text_hash.h"

/* Slowest first. */
static const char *const MEMORY_KINDS[] = {"pageable", "managed", "pinned", MEMORY_NAME_IN_PLACE, "device"};

Runs runs_of(const OperationTotalRow *total, uint64_t whole_ns)
{
    return (Runs){total->count, total->total_ns, total->bytes, total->min_ns, total->max_ns, whole_ns};
}

void runs_add(Runs *sum, const Runs *more)
{
    if (more->count)
        sum->min_ns = sum->count ? MIN(sum->min_ns, more->min_ns) : more->min_ns;
    sum->max_ns = MAX(sum->max_ns, more->max_ns);
    sum->count += more->count;
    sum->total_ns += more->total_ns;
    sum->whole_ns += more->whole_ns;
    sum->bytes += more->bytes;
}

double runs_mean_ns(const Runs *runs)
{
    return runs->count ? (double)runs->whole_ns / runs->count : 0;
}

double gbytes_per_second(uint64_t bytes, uint64_t ns)
{
    return ns ? (double)bytes / ns : 0;
}

static const char *memory_kind(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(MEMORY_KINDS); i++)
        if (g_strcmp0(name, MEMORY_KINDS[i]) == 0)
            return MEMORY_KINDS[i];
    return NULL;
}

const char *shape_host_memory(const ShapeRow *shape)
{
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(MEMORY_KINDS); i++)
        if (g_strcmp0(shape->from_memory, MEMORY_KINDS[i]) == 0 || g_strcmp0(shape->to_memory, MEMORY_KINDS[i]) == 0)
            return MEMORY_KINDS[i];
    return NULL;
}

uint64_t shape_moving_ns(const ShapeRow *shape, const Runs *runs)
{
    return g_strcmp0(shape->from_memory, MEMORY_NAME_IN_PLACE) == 0 ? 0 : runs->total_ns;
}

void task_shapes_init(TaskShapes *shapes, Pool *pool)
{
    *shapes = (TaskShapes){.uses = pool_owning_pointers(pool),
                           .by_key = pool_table(pool, g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL))};
}

static char *key_of(const ShapeUse *use)
{
    const ShapeRow *shape = &use->shape;
    return g_strdup_printf("%u %u %u %u %u %u %u %u %u %p %p %u %u %u", shape->grid_x, shape->grid_y, shape->grid_z,
                           shape->block_x, shape->block_y, shape->block_z, shape->registers, shape->shared_bytes,
                           shape->local_bytes, (const void *)shape->from_memory, (const void *)shape->to_memory,
                           use->occupancy.warps, use->occupancy.max_warps, use->occupancy.limit);
}

void task_shapes_add(TaskShapes *shapes, const DeviceRow *device, const ShapeRow *shape, const Runs *runs)
{
    ShapeUse given = {.shape = *shape, .occupancy = occupancy_of(device, shape)};
    given.shape.from_memory = memory_kind(shape->from_memory);
    given.shape.to_memory = memory_kind(shape->to_memory);
    g_autofree char *key = key_of(&given);
    ShapeUse *use = g_hash_table_lookup(shapes->by_key, key);
    if (!use) {
        g_ptr_array_add(shapes->uses, use = g_memdup2(&given, sizeof given));
        g_hash_table_insert(shapes->by_key, g_steal_pointer(&key), use);
    }
    runs_add(&use->runs, runs);
    runs_add(&shapes->all, runs);
}

void task_shapes_finish(TaskShapes *shapes)
{
    SORT_LARGEST_FIRST(shapes->uses, ShapeUse, runs.total_ns);
}
