#include "tests/report/made_profile.h"

#include "profile/builder.h"
#include "report/analyser.h"

#define MILLISECOND UINT64_C(1000000)

static ProfileBuilder *builder;
static ProfileId process, thread;
static uint64_t now_ns;

ProfileBuilder *made_builder(void)
{
    if (!builder) {
        builder = profile_builder_create();
        *profile_builder_run(builder) = (RunRow){.id = 1, .command = "./app", .complete = 1, .frequency_hz = 1000};
        process = thread = now_ns = 0;
    }
    return builder;
}

static ProfileId make_frame(const char *name, const char *module_name, ProfileId source, unsigned line)
{
    bool is_label = name[0] == '<' && g_str_has_suffix(name, ">");
    ModuleRow module = {.kind = is_label ? MODULE_LABEL : MODULE_ELF, .name = is_label ? name : module_name};
    g_autofree char *argument = NULL;
    module.label.kind = is_label ? label_parse(name, &argument) : LABEL_NONE;
    module.label.argument = profile_builder_string(made_builder(), argument);
    bool has_cause = !g_str_equal(module_name, "app");
    module.path = module.label.kind != LABEL_KERNEL ? module.name : has_cause ? module_name : NULL;
    FunctionRow function = {.module = profile_builder_intern(made_builder(), TABLE_MODULE, &module), .name = name};
    LocationRow location = {
        .function = profile_builder_intern(builder, TABLE_FUNCTION, &function), .source = source, .line = line};
    location.frame = profile_builder_frame(builder, function.module, (uint64_t)location.function << 32 | line);
    if (location.frame > profile_builder_count(builder, TABLE_LOCATION))
        profile_builder_add(builder, TABLE_LOCATION, &location);
    return location.frame;
}

ProfileId made_stack(const char *frames)
{
    g_auto(GStrv) names = g_strsplit(frames, ";", 0);
    ProfileId stack = 0;
    for (char **name = names; *name; name++) {
        g_auto(GStrv) parts = g_strsplit(*name, "@", 3);
        unsigned line = parts[1] && parts[2] ? strtoul(parts[2], NULL, 10) : 0;
        stack =
            profile_builder_stack(made_builder(), stack, make_frame(parts[0], parts[1] ? parts[1] : "app", 0, line));
    }
    return stack;
}

ProfileId made_thread(uint32_t pid, uint32_t tid, const char *name)
{
    if (pid == tid)
        process = profile_builder_add(made_builder(), TABLE_PROCESS, &(ProcessRow){.pid = pid, .name = name});
    return thread =
               profile_builder_add(builder, TABLE_THREAD, &(ThreadRow){.process = process, .tid = tid, .name = name});
}

void made_sample(const char *frames, unsigned milliseconds, unsigned flags)
{
    SampleRow row = {.stack = made_stack(frames), .flags = flags, .weight_ns = milliseconds * MILLISECOND};
    row.thread = thread;
    row.time_ns = (now_ns += row.weight_ns) - 1;
    profile_builder_add(builder, TABLE_SAMPLE, &row);
}

void made_samples(const char *frames, unsigned milliseconds, unsigned flags)
{
    while (milliseconds-- > 0)
        made_sample(frames, 1, flags);
}

ProfileId made_operations(const char *frames, TaskKind kind, const char *name, unsigned count, unsigned milliseconds)
{
    ShapeRow shape = {.grid_x = 256, .grid_y = 256, .block_x = 16, .block_y = 16, .registers = 32};
    OperationTotalRow row = {
        .task =
            profile_builder_intern(made_builder(), TABLE_TASK, &(TaskRow){.kind = kind, .symbol = name, .name = name}),
        .thread = thread,
        .stack = made_stack(frames),
        .device = profile_builder_intern(
            builder, TABLE_DEVICE,
            &(DeviceRow){.uuid = "1", .name = "Made-up GPU", .processors = 4, .clock_khz = 1000000}),
        .shape = profile_builder_intern(builder, TABLE_SHAPE, &shape),
        .count = count,
        .total_ns = milliseconds * MILLISECOND,
        .bytes = kind == TASK_KERNEL ? 0 : count * UINT64_C(4000000),
    };
    profile_builder_add(builder, TABLE_OPERATION_TOTAL, &row);
    ((DeviceRow *)profile_builder_edit(builder, TABLE_DEVICE, row.device))->busy_ns += row.total_ns;
    return row.task;
}

void made_stall(ProfileId task, unsigned line, const char *text, const char *reason, unsigned count)
{
    ProfileId source = profile_builder_intern(builder, TABLE_SOURCE, &(SourceRow){.path = "/src/heat.cu"});
    const TaskRow *kernel = profile_builder_row(builder, TABLE_TASK, task);
    profile_builder_intern(builder, TABLE_SOURCE_LINE, &(SourceLineRow){0, source, line, text});
    profile_builder_add(
        builder, TABLE_PC_SAMPLE,
        &(PcSampleRow){
            .task = task, .frame = make_frame(kernel->name, "cubin", source, line), .reason = reason, .count = count});
}

void made_yield(ProfileBuilder *of, double yield)
{
    enum { PERIOD_LOG2 = 20 };
    for (ProfileId id = 1; id <= profile_builder_count(of, TABLE_PC_SAMPLE); id++) {
        const PcSampleRow *samples = profile_builder_row(of, TABLE_PC_SAMPLE, id);
        const DeviceRow *device = profile_builder_row(of, TABLE_DEVICE, 1);
        uint64_t ns = samples->count / yield * (1 << PERIOD_LOG2) / (device->clock_khz / 1e6) / device->processors;
        profile_builder_intern(of, TABLE_PC_SAMPLING, &(PcSamplingRow){.device = 1, .period_log2 = PERIOD_LOG2});
        profile_builder_add(of, TABLE_DEVICE_SHARE, &(DeviceShareRow){0, 0, 1, samples->task, ns, ns, ns});
    }
}

void made_add_to(Analysis *analysis)
{
    g_autoptr(ProfileBuilder) finished = g_steal_pointer(&builder);
    g_autoptr(Profile) profile = profile_builder_take_batch(finished);
    analysis_add(analysis, profile);
}

char *made_report(Sides sides, void (*write)(const Analysis *, FILE *))
{
    g_autoptr(Analysis) analysis = analysis_create(sides);
    made_add_to(analysis);
    analysis_finish(analysis);
    return made_output(analysis, write);
}

char *made_output(const Analysis *analysis, void (*write)(const Analysis *, FILE *))
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write(analysis, out);
    fclose(out);
    return text;
}
