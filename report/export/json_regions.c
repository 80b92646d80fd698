#include "report/export/json.h"

static json_t *region_json(const void *item)
{
    const Region *region = item;
    return json_pack("{ss ss ss? so so so so so so}", "name", region->name, "function", region->at.function->name,
                     "file", region->at.file, "line", count_or_null(region->at.line), "threads",
                     count_or_null(region->threads), "seconds", seconds(region->work_ns), "busiest_seconds",
                     seconds(region->elapsed_ns), "wait_seconds", seconds(region->wait_ns), "imbalance",
                     finite_or_null(region_imbalance(region)));
}

json_t *regions_json(const Regions *regions)
{
    if (regions->list->len == 0)
        return NULL;
    return json_pack("{so so so so}", "regions", array_of(regions->list, region_json), "serial_seconds",
                     seconds(regions->serial_ns), "serial_share",
                     finite_or_null(regions_share(regions, regions->serial_ns)), "unknown_seconds",
                     seconds(regions->unknown_ns));
}
