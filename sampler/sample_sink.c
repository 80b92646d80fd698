#include "sampler/sample_sink.h"

/* An instruction's bytes are kept once it has this many samples. */
enum { HOT_INSTRUCTION_SAMPLES = 2 };

struct SampleSink {
    SamplerOutput output;
    ProcessTable *processes;
    uint64_t round;
    GArray *frames; /* With `quality`, the stack that was last unwound. */
    StackQuality quality;
};

SampleSink *sample_sink_create(SamplerOutput output)
{
    SampleSink *sink = g_new0(SampleSink, 1);
    sink->output = output;
    sink->processes = process_table_create();
    sink->frames = g_array_new(FALSE, FALSE, sizeof(UnwoundFrame));
    return sink;
}

void sample_sink_destroy(SampleSink *sink)
{
    if (!sink)
        return;
    process_table_destroy(sink->processes);
    g_array_unref(sink->frames);
    g_free(sink);
}

ProfileBuilder *sample_sink_builder(const SampleSink *sink)
{
    return sink->output.builder;
}

ProcessTable *sample_sink_processes(const SampleSink *sink)
{
    return sink->processes;
}

void sample_sink_start_thread(SampleSink *sink, ThreadMoment thread, uint32_t parent_pid, uint32_t parent_tid)
{
    process_table_fork(sink->processes, thread.pid, thread.tid, parent_pid);
    thread_table_start(sink->output.threads, thread.pid, thread.tid, parent_pid, parent_tid, thread.time_ns);
}

void sample_sink_name_thread(SampleSink *sink, ThreadMoment thread, const char *name)
{
    thread_table_name(sink->output.threads, thread.pid, thread.tid, name, thread.time_ns);
}

void sample_sink_end_thread(SampleSink *sink, ThreadMoment thread)
{
    thread_table_end_thread(sink->output.threads, thread.pid, thread.tid, thread.time_ns);
    if (process_table_exit_thread(sink->processes, thread.pid, thread.tid))
        thread_table_end_process(sink->output.threads, thread.pid, thread.time_ns);
}

void sample_sink_exec(SampleSink *sink, uint32_t pid)
{
    process_table_exec(sink->processes, pid);
}

void sample_sink_map(SampleSink *sink, const MappedFile *file, uint64_t start, uint64_t size, uint64_t file_offset)
{
    Mapping mapping = {.start = start, .end = start + size};
    bool is_file = file->path[0] == '/' && file->path[1] != '/';
    /* A 32-bit process has a vdso of its own kind. */
    if (is_file || (g_str_equal(file->path, "[vdso]") && start > UINT32_MAX)) {
        mapping.binary = binary_cache_get(sink->output.binaries, file);
        mapping.bias = binary_bias(mapping.binary, start, size, file_offset);
    }
    address_map_add(process_table_get(sink->processes, file->pid)->map, mapping);
}

void sample_sink_next_round(SampleSink *sink)
{
    sink->round++;
}

StackQuality sample_sink_unwind(SampleSink *sink, const RawSample *sample)
{
    g_array_set_size(sink->frames, 0);
    if (!sample->registers)
        return sink->quality = STACK_TRUNCATED;
    if (sample->is_32_bit)
        profile_builder_notice(sink->output.builder, "32-bit code has no callers in this profile.");

    Process *process = process_table_get(sink->processes, sample->thread.pid);
    StackMemory memory = {.start = sample->registers->values[REGISTER_SP],
                          .copy = sample->stack,
                          .copy_size = sample->stack_size,
                          .copy_capacity = sample->stack_capacity,
                          .live = process->pages,
                          .held = sample->held,
                          .round = sink->round += sample->held};
    return sink->quality = unwind_stack(process->map, *sample->registers, &memory, sink->frames);
}

static void count_leaf(ProfileBuilder *builder, const UnwoundFrame *leaf)
{
    if (++leaf->point->samples != HOT_INSTRUCTION_SAMPLES)
        return;
    for (size_t size = MAX_INSTRUCTION_BYTES; size > 0; size--) {
        const uint8_t *code = binary_code(leaf->binary, leaf->address, size);
        if (code) {
            g_autofree char *hex = hex_from_bytes(code, size);
            profile_builder_intern(builder, TABLE_INSTRUCTION, &(InstructionRow){0, leaf->point->frame, hex});
            return;
        }
    }
}

static ProfileId push_label(ProfileBuilder *builder, ProfileId stack, const char *label)
{
    return profile_builder_stack(builder, stack, profile_builder_label(builder, label));
}

static ProfileId intern_stack(SampleSink *sink, bool in_kernel)
{
    ProfileBuilder *builder = sink->output.builder;
    GArray *frames = sink->frames;
    /* During exec and exit, a thread has no user stack to cut. */
    if (in_kernel && frames->len == 0)
        return push_label(builder, 0, LABEL_KERNEL);

    ProfileId stack = sink->quality == STACK_TRUNCATED ? push_label(builder, 0, LABEL_TRUNCATED) : 0;
    for (guint i = frames->len; i-- > 0;) {
        const UnwoundFrame *frame = &g_array_index(frames, UnwoundFrame, i);
        if (!frame->point->frame)
            frame->point->frame = profile_builder_frame(builder, frame->binary->module, frame->address);
        stack = profile_builder_stack(builder, stack, frame->point->frame);
    }
    if (in_kernel || frames->len == 0)
        return push_label(builder, stack, in_kernel ? LABEL_KERNEL : LABEL_UNKNOWN);
    count_leaf(builder, &g_array_index(frames, UnwoundFrame, 0));
    return stack;
}

void sample_sink_add(SampleSink *sink, const RawSample *sample, uint64_t weight_ns)
{
    const SamplerOutput *output = &sink->output;
    ThreadMoment thread = sample->thread;
    bool waiting = output->is_waiting && output->is_waiting(output->context, thread.tid, thread.time_ns);
    SampleRow row = {
        .time_ns = thread.time_ns,
        .thread = thread_table_thread(output->threads, thread.pid, thread.tid, thread.time_ns),
        .stack = intern_stack(sink, sample->in_kernel),
        .weight_ns = weight_ns,
        .flags = (sink->quality == STACK_ESTIMATED ? SAMPLE_ESTIMATED : 0) | (waiting ? SAMPLE_IN_GPU_WAIT : 0),
    };
    profile_builder_add(output->builder, TABLE_SAMPLE, &row);
}
