#include "tests/report/made_gpu.h"

const DeviceRow MADE_HOPPER = {.uuid = "hopper",
                               .name = "Made-up GPU",
                               .api = API_CUDA,
                               .capability = 90,
                               .processors = 132,
                               .clock_khz = 1980000,
                               .warp_threads = 32,
                               .max_warps = 64,
                               .max_blocks = 32,
                               .registers = 65536,
                               .shared_bytes = 228 * 1024,
                               .memory_kb_per_s = 3000000000};
const DeviceRow MADE_OPENCL_GPU = {.uuid = "gpu", .name = "Made-up GPU", .api = API_OPENCL, .processors = 60};
const DeviceRow MADE_OPENCL_CPU = {
    .uuid = "cpu", .name = "Made-up CPU", .api = API_OPENCL, .is_cpu = 1, .processors = 8};

OperationTotalRow made_work(MadeWork work)
{
    ProfileBuilder *builder = made_builder();
    TaskRow task = {.kind = work.shape.from_memory || work.shape.to_memory ? TASK_COPY : TASK_KERNEL,
                    .symbol = work.name,
                    .name = work.name};
    OperationTotalRow row = {
        .task = profile_builder_intern(builder, TABLE_TASK, &task),
        .thread = work.thread,
        .stack = made_stack(work.stack ? work.stack : "main@app@10;cuLaunchKernel@libcuda.so.1"),
        .device = profile_builder_intern(builder, TABLE_DEVICE, work.device ? work.device : &MADE_HOPPER),
        .shape = profile_builder_intern(builder, TABLE_SHAPE, &work.shape),
        .count = work.count,
        .total_ns = work.count * work.each_ns,
        .min_ns = work.each_ns,
        .max_ns = work.each_ns,
        .bytes = work.count * work.each_bytes,
    };
    row.id = profile_builder_add(builder, TABLE_OPERATION_TOTAL, &row);
    ((DeviceRow *)profile_builder_edit(builder, TABLE_DEVICE, row.device))->busy_ns += row.total_ns;
    return row;
}

void made_calls(const char *name, bool blocking, uint64_t count, uint64_t total_ns)
{
    profile_builder_add(made_builder(), TABLE_CALL_TOTAL,
                        &(CallTotalRow){0, 0, name, blocking, count, total_ns, .max_ns = 0});
}

char *made_text(const Analysis *analysis, void (*write)(const Analysis *, FILE *))
{
    g_autofree char *text = made_output(analysis, write);
    g_autoptr(GRegex) spaces = g_regex_new(" +", 0, 0, NULL);
    return g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
}

json_t *made_json(const Analysis *analysis)
{
    g_autofree char *text = made_output(analysis, write_json);
    return json_loads(text, 0, NULL);
}
