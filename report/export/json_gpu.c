#include <math.h>

#include "report/export/json.h"
#include "report/gpu/figures.h"

static json_t *positive_or_null(double number)
{
    return number > 0 ? json_real(number) : json_null();
}

static json_t *api_call_json(const void *item)
{
    const ApiUse *use = item;
    return json_pack("{ss ss sI so sf so so sI so sb}", "name", use->name, "api", GPU_API_NAMES[api_of_call(use->name)],
                     "calls", (json_int_t)use->count, "seconds", seconds(use->total_ns), "mean_seconds",
                     api_use_mean_ns(use) / 1e9, "median_seconds", positive_or_null(api_use_median_ns(use) / 1e9),
                     "max_seconds", positive_or_null(api_use_max_ns(use) / 1e9), "set_up_calls",
                     (json_int_t)use->set_up_count, "set_up_seconds", seconds(use->set_up_ns), "blocking",
                     use->blocking);
}

json_t *api_calls_json(const Analysis *analysis)
{
    return array_of(analysis->summary.api_calls, api_call_json);
}

json_t *stalls_json(const GPtrArray *stalls)
{
    uint64_t samples = stalls_samples(stalls, NULL);
    json_t *object = json_object();
    for (guint i = 0; stalls && i < stalls->len; i++)
        json_object_set_new(object, stall_at(stalls, i)->reason,
                            json_real((double)stall_at(stalls, i)->samples / samples));
    return object;
}

static json_t *site_json(const void *item)
{
    const StallSite *site = item;
    return json_pack("{ss so so so sI so}", "function", site->function, "file", text_or_null(site->file), "line",
                     count_or_null(site->line), "text", text_or_null(site->text), "pc_samples",
                     (json_int_t)site->samples, "stalls", stalls_json(site->stalls));
}

static void add_stalls(json_t *object, const TaskDetail *detail)
{
    json_object_set_new(object, "stalls", stalls_json(detail->stalls));
    if (detail->stalls_estimated)
        json_object_set_new(object, "stalls_estimated", json_true());
    json_object_set_new(object, "pc_samples", json_integer(detail->samples));
    json_object_set_new(object, "lines", array_of(detail->sites, site_json));
}

static void add_kernel_stalls(json_t *object, const TaskDetail *detail)
{
    double yield = sample_yield(&detail->yield);
    add_stalls(object, detail);
    json_object_set_new(object, "sample_yield", finite_or_null(yield));
    json_object_set_new(object, "no_sample_share",
                        isfinite(yield) || detail->yield.missing > 0
                            ? json_real(sample_yield_missing_share(&detail->yield))
                            : json_null());
}

static json_t *with_durations(json_t *object, const Runs *runs)
{
    json_object_update_new(object,
                           json_pack("{so so so}", "min_seconds", runs->max_ns ? seconds(runs->min_ns) : json_null(),
                                     "mean_seconds", positive_or_null(runs_mean_ns(runs) / 1e9), "max_seconds",
                                     positive_or_null(runs->max_ns / 1e9)));
    return object;
}

static json_t *with_runs(json_t *object, const Runs *runs)
{
    json_object_set_new(object, "calls", json_integer(runs->count));
    json_object_set_new(object, "seconds", seconds(runs->total_ns));
    return with_durations(object, runs);
}

static json_t *with_bytes(json_t *object, uint64_t bytes, uint64_t ns)
{
    json_object_set_new(object, "bytes", json_integer(bytes));
    json_object_set_new(object, "gbytes_per_second", positive_or_null(gbytes_per_second(bytes, ns)));
    return object;
}

static json_t *dimensions_json(uint32_t x, uint32_t y, uint32_t z)
{
    return x ? json_pack("[III]", (json_int_t)x, (json_int_t)y, (json_int_t)z) : json_null();
}

static json_t *shape_json(const ShapeUse *use)
{
    const ShapeRow *shape = &use->shape;
    const Occupancy *occupancy = &use->occupancy;
    return json_pack("{so so so sI so so}", "grid", dimensions_json(shape->grid_x, shape->grid_y, shape->grid_z),
                     "block", dimensions_json(shape->block_x, shape->block_y, shape->block_z), "registers",
                     count_or_null(shape->registers), "shared_bytes", (json_int_t)shape->shared_bytes, "occupancy",
                     positive_or_null(occupancy_share(occupancy)), "occupancy_limit",
                     text_or_null(occupancy_limit_name(occupancy->limit)));
}

static json_t *launches_json(const void *item)
{
    const ShapeUse *use = item;
    return with_runs(shape_json(use), &use->runs);
}

static json_t *transfers_json(const void *item)
{
    const ShapeUse *use = item;
    json_t *object =
        json_pack("{so so}", "from", text_or_null(use->shape.from_memory), "to", text_or_null(use->shape.to_memory));
    return with_bytes(with_runs(object, &use->runs), use->runs.bytes, shape_moving_ns(&use->shape, &use->runs));
}

void json_add_task(json_t *function, const TaskDetail *detail)
{
    const GPtrArray *uses = detail->shapes.uses;
    /* A kernel may have left samples but no operation. */
    if (uses->len == 0) {
        add_kernel_stalls(function, detail);
        return;
    }
    with_durations(function, &detail->shapes.all);
    if (detail->is_kernel) {
        add_kernel_stalls(function, detail);
        json_object_set_new(function, "shape", shape_json(uses->pdata[0]));
        json_object_set_new(function, "shapes", array_of(uses, launches_json));
    } else {
        with_bytes(function, detail->shapes.all.bytes, shape_moving_ns(&detail->shape, &detail->shapes.all));
        json_object_set_new(function, "memory", array_of(uses, transfers_json));
    }
}

static json_t *migration_json(const void *item)
{
    const Migration *migration = item;
    return json_pack("{ss sI so so so}", "kind", migration->kind, "count", (json_int_t)migration->count, "seconds",
                     positive_or_null(migration->total_ns / 1e9), "bytes", count_or_null(migration->bytes),
                     "gbytes_per_second", positive_or_null(gbytes_per_second(migration->bytes, migration->total_ns)));
}

static json_t *roofline_json(const void *item)
{
    const RooflineKernel *kernel = item;
    return json_pack("{ss so sb sb so so so so so so so so}", "name", kernel->function->name, "seconds",
                     seconds(kernel->ns), "exact", !kernel->doubt, "uneven", kernel->is_uneven, "intensity",
                     finite_or_null(kernel->intensity), "gflops", finite_or_null(kernel->reached.gflops),
                     "gbytes_per_second", finite_or_null(kernel->reached.gbytes_per_second), "peak_gflops",
                     finite_or_null(kernel->peak.gflops), "peak_gbytes_per_second",
                     finite_or_null(kernel->peak.gbytes_per_second), "bound", text_or_null(kernel->bound),
                     "share_of_peak", finite_or_null(kernel->share_of_peak), "note",
                     text_or_null(kernel->doubt ? kernel->doubt : roofline_excess(kernel)));
}

void json_add_roofline(json_t *root, const Analysis *analysis)
{
    if (analysis->roofline->kernels->len > 0)
        json_object_set_new(root, "roofline", array_of(analysis->roofline->kernels, roofline_json));
}

static json_t *finding_json(const void *item)
{
    const Finding *finding = item;
    const SourceLocation *at = &finding->at;
    json_t *overlaps = json_array();
    for (unsigned i = 0; finding->overlaps >> i; i++)
        if (finding->overlaps & 1U << i)
            json_array_append_new(overlaps, json_integer(i));
    return json_pack("{ss so ss ss ss so so so so}", "kind", finding->kind, "seconds", seconds(finding->ns), "title",
                     finding->title, "evidence", finding->evidence, "remedy", finding->remedy, "function",
                     text_or_null(at->function ? at->function->name : NULL), "file", text_or_null(at->file), "line",
                     count_or_null(at->line), "overlaps", overlaps);
}

void json_add_advice(json_t *root, const Advice *advice)
{
    if (advice->findings)
        json_object_set_new(root, "advice", array_of(advice->findings, finding_json));
}

void json_add_gpu_tables(json_t *root, const Analysis *analysis)
{
    if (analysis->migrations->list->len > 0)
        json_object_set_new(root, "migrations", array_of(analysis->migrations->list, migration_json));
    const PcSamplingRow *counts = &analysis->pc_sampling;
    if (counts->total || counts->overflows)
        json_object_set_new(root, "pc_sampling",
                            json_pack("{sI sI sI sI}", "total", (json_int_t)counts->total, "dropped",
                                      (json_int_t)counts->dropped, "non_user", (json_int_t)counts->non_user,
                                      "overflows", (json_int_t)counts->overflows));
    if (analysis->shared_code->samples) {
        json_object_set_new(root, "shared_device_code", json_object());
        add_stalls(json_object_get(root, "shared_device_code"), analysis->shared_code);
    }
}
