#include <jansson.h>

#include "report/writers.h"

static json_t *seconds(uint64_t ns)
{
    return json_real(ns / 1e9);
}

static json_t *count_or_null(uint64_t count)
{
    return count ? json_integer(count) : json_null();
}

static json_t *text_or_null(const char *text)
{
    return text ? json_string(text) : json_null();
}

static json_t *array_of(const GPtrArray *items, json_t *(*convert)(const void *item))
{
    json_t *array = json_array();
    for (guint i = 0; i < items->len; i++)
        json_array_append_new(array, convert(items->pdata[i]));
    return array;
}

static json_t *notice_json(const void *text)
{
    return json_string(text);
}

static json_t *device_json(const void *item)
{
    const DeviceUse *device = item;
    return json_pack("{ss so}", "name", device->name, "busy_seconds", seconds(device->busy_ns));
}

static json_t *api_call_json(const void *item)
{
    const ApiUse *use = item;
    return json_pack("{ss sI so sb}", "name", use->name, "calls", (json_int_t)use->count, "seconds",
                     seconds(use->total_ns), "blocking", use->blocking);
}

static json_t *summary_json(const Summary *summary)
{
    json_t *object = json_object();
    bool has_blocked = summary->blocked_profiles || summary->blocked_ns;
    bool exited = ending_is_exit(summary->ending);
    json_object_set_new(object, "command", json_string(summary->command));
    json_object_set_new(object, "profiles", json_integer(summary->profiles));
    json_object_set_new(object, "complete", json_boolean(summary->complete));
    json_object_set_new(object, "exit_status", exited ? json_integer(summary->exit_status) : json_null());
    json_object_set_new(object, "exit_signal", count_or_null(summary->exit_signal));
    json_object_set_new(object, "wall_seconds", seconds(summary->wall_ns));
    json_object_set_new(object, "cpu_seconds", seconds(summary->cpu_ns));
    json_object_set_new(object, "gpu_seconds", seconds(summary->gpu_ns));
    json_object_set_new(object, "gpu_busy_seconds", seconds(summary->gpu_busy_ns));
    json_object_set_new(object, "gpu_wait_seconds", seconds(summary->gpu_wait_ns));
    json_object_set_new(object, "blocked_seconds", has_blocked ? seconds(summary->blocked_ns) : json_null());
    json_object_set_new(object, "blocked_gpu_wait_seconds",
                        has_blocked ? seconds(summary->blocked_gpu_wait_ns) : json_null());
    json_object_set_new(object, "spinning_seconds", seconds(summary->spinning_ns));
    json_object_set_new(object, "parallelism", json_real(summary_parallelism(summary)));
    json_object_set_new(object, "processes", json_integer(summary->thread_use.processes));
    json_object_set_new(object, "threads", json_integer(summary->thread_use.threads));
    json_object_set_new(object, "threads_at_once", json_integer(summary_threads_at_once(summary)));
    json_object_set_new(object, "sampler",
                        text_or_null(summary->perf_profiles == summary->profiles     ? "perf"
                                     : summary->ptrace_profiles == summary->profiles ? "ptrace"
                                                                                     : NULL));
    json_object_set_new(object, "frequency_hz", count_or_null(summary->frequency_hz));
    json_object_set_new(object, "samples", json_integer(summary->samples));
    json_object_set_new(object, "lost_samples", json_integer(summary->lost_samples));
    json_object_set_new(object, "truncated_samples", json_integer(summary->truncated_samples));
    json_object_set_new(object, "estimated_samples", json_integer(summary->estimated_samples));
    json_object_set_new(object, "lost_gpu_records", json_integer(summary->lost_gpu_records));
    json_object_set_new(object, "untimed_operations", json_integer(summary->untimed_operations));
    json_object_set_new(object, "devices", array_of(summary->devices, device_json));
    json_object_set_new(object, "notices", array_of(summary->notices, notice_json));
    return object;
}

static json_t *stalls_json(const GPtrArray *stalls, uint64_t samples)
{
    json_t *object = json_object();
    for (guint i = 0; i < stalls->len; i++) {
        const Stall *stall = stalls->pdata[i];
        json_object_set_new(object, stall->reason, json_real((double)stall->samples / samples));
    }
    return object;
}

static json_t *site_json(const void *item)
{
    const StallSite *site = item;
    return json_pack("{ss so so so sI so}", "function", site->function, "file", text_or_null(site->file), "line",
                     count_or_null(site->line), "text", text_or_null(site->text), "pc_samples",
                     (json_int_t)site->samples, "stalls", stalls_json(site->stalls, site->samples));
}

static void add_stalls(json_t *object, const TaskDetail *detail)
{
    json_object_set_new(object, "stalls", stalls_json(detail->stalls, detail->samples));
    json_object_set_new(object, "pc_samples", json_integer(detail->samples));
    json_object_set_new(object, "lines", array_of(detail->sites, site_json));
}

static json_t *shape_json(const ShapeRow *shape)
{
    return json_pack("{s[III] s[III] sI sI}", "grid", (json_int_t)shape->grid_x, (json_int_t)shape->grid_y,
                     (json_int_t)shape->grid_z, "block", (json_int_t)shape->block_x, (json_int_t)shape->block_y,
                     (json_int_t)shape->block_z, "registers", (json_int_t)shape->registers, "shared_bytes",
                     (json_int_t)shape->shared_bytes);
}

static json_t *function_json(const void *item)
{
    const Function *function = item;
    json_t *object =
        json_pack("{ss ss so so so so so s{}}", "name", function->name, "side", function->on_gpu ? "gpu" : "host",
                  "module", text_or_null(function->module), "file", text_or_null(function->file), "self_seconds",
                  seconds(function->self_ns), "total_seconds", seconds(function->total_ns), "calls",
                  count_or_null(function->calls), "stalls");
    if (function->detail && function->detail->is_kernel) {
        add_stalls(object, function->detail);
        json_object_set_new(object, "shape", shape_json(&function->detail->shape));
    } else if (function->detail) {
        json_object_set_new(object, "bytes", json_integer(function->detail->bytes));
    }
    return object;
}

static json_t *arc_json(const void *item)
{
    const Arc *arc = item;
    return json_pack("{ss ss so so}", "caller", arc->caller->name, "callee", arc->callee->name, "seconds",
                     seconds(arc->total_ns), "calls", count_or_null(arc->calls));
}

static json_t *blocked_call_json(const void *item)
{
    const BlockedCall *call = item;
    return json_pack("{so so so so}", "name", text_or_null(call->call), "seconds", seconds(call->row->self_ns),
                     "caller", text_or_null(call->caller ? call->caller->name : NULL), "caller_seconds",
                     seconds(call->caller_ns));
}

void write_json(const Analysis *analysis, FILE *out)
{
    g_autoptr(GPtrArray) arcs = g_ptr_array_new();
    for (guint i = 0; i < analysis->functions->len; i++)
        g_ptr_array_extend(arcs, ((const Function *)analysis->functions->pdata[i])->callees, NULL, NULL);

    json_auto_t *root = json_pack("{so so so so}", "summary", summary_json(&analysis->summary), "functions",
                                  array_of(analysis->functions, function_json), "arcs", array_of(arcs, arc_json),
                                  "gpu_calls", array_of(analysis->summary.api_calls, api_call_json));
    json_object_set_new(json_object_get(root, "summary"), "sampling_error", json_real(analysis->sampling_error));
    json_object_set_new(root, "blocked_calls", array_of(analysis->blocked_calls, blocked_call_json));
    if (analysis->shared_code->samples) {
        json_object_set_new(root, "shared_device_code", json_object());
        add_stalls(json_object_get(root, "shared_device_code"), analysis->shared_code);
    }
    json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
}
