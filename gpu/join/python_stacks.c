#include "gpu/join/python_stacks.h"

#include "symbolizer/python/interpreter_file.h"
#include "symbolizer/python/places.h"

struct PythonStacks {
    Stream *stream;
    PythonCodes *codes;
    const Binary *interpreter; /* NULL until it is needed. */
    InterpreterFile file;
};

PythonStacks *python_stacks_create(Stream *stream)
{
    PythonStacks *stacks = g_new0(PythonStacks, 1);
    stacks->stream = stream;
    stacks->codes = python_codes_create(stream->output->builder, binary_cache_namer(stream->output->binaries));
    return stacks;
}

void python_stacks_destroy(PythonStacks *stacks)
{
    python_codes_destroy(stacks->codes);
    g_free(stacks);
}

void python_stacks_add_code(PythonStacks *stacks, const void *record, size_t size)
{
    python_codes_read(stacks->codes, stacks->stream->map, record, size, NULL);
}

/* Innermost first, and without the label of a stack that is cut, for which it returns false. */
static bool list_frames(const ProfileBuilder *builder, ProfileId stack, GArray *frames)
{
    while (stack && frames->len < LAUNCH_STACK_MAX_FRAMES) {
        const StackRow *row = profile_builder_row(builder, TABLE_STACK, stack);
        const FrameRow *frame = profile_builder_row(builder, TABLE_FRAME, row->frame);
        if (((const ModuleRow *)profile_builder_row(builder, TABLE_MODULE, frame->module))->label.kind ==
            LABEL_TRUNCATED)
            return false;
        g_array_append_vals(frames, frame, 1);
        stack = row->caller;
    }
    return !stack;
}

static bool is_evaluator(PythonStacks *stacks, uint64_t evaluator, const FrameRow *frame)
{
    const Mapping *mapping = address_map_find(stacks->stream->map, evaluator);
    if (!mapping || mapping->binary->module != frame->module)
        return false;
    if (stacks->interpreter != mapping->binary)
        interpreter_file_read(stacks->interpreter = mapping->binary, &stacks->file);
    return interpreter_file_evaluates_at(&stacks->file, frame->address);
}

/* Takes off the native frames that are beyond a cut in the calls. */
static void place_calls(PythonStacks *stacks, const PythonStackRecord *record, GArray *frames, GArray *calls,
                        bool are_frames_whole, bool are_calls_whole)
{
    const PythonStack *python = (const PythonStack *)(record->starts + record->count);
    bool counts = record->count < frames->len || !g_array_index(calls, PythonCall, 0).anchor;
    g_autoptr(GArray) natives = g_array_new(FALSE, FALSE, sizeof(NativeCall));
    for (guint i = 0; i < frames->len; i++) {
        NativeCall native = {UINT64_MAX, is_evaluator(stacks, python->evaluator, &g_array_index(frames, FrameRow, i))};
        /* Counting needs only ends that rise, above PYTHON_ANCHOR_CUT_OFF. */
        if (counts)
            native.end = i + 3;
        else if (i + 1 < frames->len)
            native.end = record->starts[record->count - frames->len + i + 1];
        g_array_append_val(natives, native);
    }
    if (counts)
        python_calls_anchor_by_count(calls, natives, are_frames_whole && are_calls_whole);
    g_array_set_size(frames, python_calls_place(calls, natives, are_calls_whole));
}

void python_stacks_add(PythonStacks *stacks, const PythonStackRecord *record, size_t tail_size)
{
    Stream *stream = stacks->stream;
    ProfileBuilder *builder = stream->output->builder;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(FrameRow));
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(PythonCall));
    bool are_frames_whole = list_frames(builder, stream_stack(stream, record->native), frames);
    bool are_calls_whole = python_codes_read(stacks->codes, stream->map, record->starts + record->count,
                                             tail_size - record->count * sizeof *record->starts, calls);
    if (calls->len)
        place_calls(stacks, record, frames, calls, are_frames_whole, are_calls_whole);

    ProfileId stack = stream_stack(stream, record->outer);
    if (!(are_frames_whole && are_calls_whole) && !stack)
        stack = profile_builder_stack(builder, 0, profile_builder_label(builder, LABEL_TRUNCATED));
    for (guint depth = frames->len, left = calls->len; depth > 0 || left > 0;) {
        bool is_python = left > 0 && g_array_index(calls, PythonCall, left - 1).depth >= depth;
        stack = profile_builder_stack(builder, stack,
                                      is_python ? g_array_index(calls, PythonCall, --left).frame
                                                : g_array_index(frames, FrameRow, --depth).id);
    }
    g_hash_table_insert(stream->stacks, NUMBER_KEY(record->key), NUMBER_KEY(stack));
}
