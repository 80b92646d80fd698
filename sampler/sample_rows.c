#include "sampler/sample_rows.h"

/* An instruction's bytes are kept once it has this many samples. */
enum { HOT_INSTRUCTION_SAMPLES = 2 };
enum { REMEMBERED_CALLS = 1 << 14, PATIENCE_US = 300000 };

/* One call of a function, as far as two looks at a stack can tell. */
typedef struct {
    const void *function;
    uint64_t anchor;
    uint32_t pid;
} Call;

typedef struct {
    Call call;
    ProfileId callers;
} RememberedCall;

typedef struct {
    SampleRow row;
    Call outermost;
    int64_t deadline_us;
    guint count;
    ProfileId frames[]; /* Outermost first. */
} WaitingSample;

struct SampleRows {
    ProfileBuilder *builder;
    RememberedCall *remembered; /* A newer call takes an older one's slot. */
    bool copies_run_short;      /* Until they do, nothing is remembered. */
    GQueue waiting;
    GArray *frames, *stacks; /* Ids for the sample at hand, outermost first. */
};

SampleRows *sample_rows_create(ProfileBuilder *builder)
{
    SampleRows *rows = g_new0(SampleRows, 1);
    rows->builder = builder;
    rows->remembered = g_new0(RememberedCall, REMEMBERED_CALLS);
    rows->frames = g_array_new(FALSE, FALSE, sizeof(ProfileId));
    rows->stacks = g_array_new(FALSE, FALSE, sizeof(ProfileId));
    return rows;
}

static Call call_at(const UnwoundStack *stack, guint position, uint32_t pid)
{
    const UnwoundFrame *frame = &g_array_index(stack->frames, UnwoundFrame, position);
    const void *function = frame->binary ? binary_function(frame->binary, frame->address) : NULL;
    return (Call){function ? function : frame->point, frame->anchor, pid};
}

static RememberedCall *slot_of(const SampleRows *rows, Call call)
{
    uint64_t key = call.anchor ^ (uintptr_t)call.function << 20 ^ call.pid;
    return &rows->remembered[number_key_hash(NUMBER_KEY(key)) % REMEMBERED_CALLS];
}

static ProfileId remembered_callers(const SampleRows *rows, Call call)
{
    const RememberedCall *slot = slot_of(rows, call);
    bool same = slot->call.function == call.function && slot->call.anchor == call.anchor && slot->call.pid == call.pid;
    return same ? slot->callers : 0;
}

/* Of every frame, since the next copy may end at any. */
static void remember_callers(SampleRows *rows, const UnwoundStack *stack, uint32_t pid)
{
    guint length = stack->frames->len;
    for (guint position = 0; position + 1 < length; position++) {
        Call call = call_at(stack, position, pid);
        ProfileId callers = g_array_index(rows->stacks, ProfileId, length - 2 - position);
        if (remembered_callers(rows, call) == callers)
            return;
        *slot_of(rows, call) = (RememberedCall){call, callers};
    }
}

static ProfileId intern_under(SampleRows *rows, ProfileId stack, const ProfileId *frames, guint count)
{
    g_array_set_size(rows->stacks, count);
    for (guint i = 0; i < count; i++)
        g_array_index(rows->stacks, ProfileId, i) = stack = profile_builder_stack(rows->builder, stack, frames[i]);
    return stack;
}

static void add_under(SampleRows *rows, SampleRow row, ProfileId callers, const ProfileId *frames, guint count)
{
    row.stack = intern_under(rows, callers, frames, count);
    profile_builder_add(rows->builder, TABLE_SAMPLE, &row);
}

static ProfileId truncated_root(const SampleRows *rows)
{
    return profile_builder_stack(rows->builder, 0, profile_builder_label(rows->builder, LABEL_TRUNCATED));
}

static void retry(SampleRows *rows, int64_t now_us)
{
    for (guint left = rows->waiting.length; left > 0; left--) {
        WaitingSample *sample = g_queue_pop_head(&rows->waiting);
        ProfileId callers = remembered_callers(rows, sample->outermost);
        if (!callers && now_us < sample->deadline_us) {
            g_queue_push_tail(&rows->waiting, sample);
            continue;
        }
        sample->row.flags |= callers ? SAMPLE_ESTIMATED : 0;
        add_under(rows, sample->row, callers ? callers : truncated_root(rows), sample->frames, sample->count);
        g_free(sample);
    }
}

void sample_rows_retry(SampleRows *rows)
{
    retry(rows, g_get_monotonic_time());
}

void sample_rows_destroy(SampleRows *rows)
{
    if (!rows)
        return;
    retry(rows, INT64_MAX);
    g_free(rows->remembered);
    g_array_unref(rows->frames);
    g_array_unref(rows->stacks);
    g_free(rows);
}

static void count_leaf(ProfileBuilder *builder, const UnwoundFrame *leaf)
{
    if (++leaf->point->samples != HOT_INSTRUCTION_SAMPLES || !leaf->binary)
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

static void list_frames(SampleRows *rows, const UnwoundStack *stack, const char *label)
{
    g_array_set_size(rows->frames, 0);
    for (guint i = stack->frames->len; i-- > 0;) {
        const UnwoundFrame *frame = &g_array_index(stack->frames, UnwoundFrame, i);
        if (!frame->point->frame)
            frame->point->frame = profile_builder_frame(rows->builder, frame->binary->module, frame->address);
        g_array_append_val(rows->frames, frame->point->frame);
    }
    if (label || stack->frames->len == 0) {
        ProfileId frame = profile_builder_label(rows->builder, label ? label : LABEL_UNKNOWN);
        g_array_append_val(rows->frames, frame);
    } else {
        count_leaf(rows->builder, &g_array_index(stack->frames, UnwoundFrame, 0));
    }
}

static void add_or_wait(SampleRows *rows, SampleRow row, Call outermost)
{
    const ProfileId *frames = (const ProfileId *)(void *)rows->frames->data;
    guint count = rows->frames->len;
    ProfileId callers = remembered_callers(rows, outermost);
    if (callers) {
        row.flags |= SAMPLE_ESTIMATED;
        add_under(rows, row, callers, frames, count);
        return;
    }
    WaitingSample *sample = g_malloc(sizeof *sample + count * sizeof *frames);
    *sample = (WaitingSample){row, outermost, g_get_monotonic_time() + PATIENCE_US, count};
    memcpy(sample->frames, frames, count * sizeof *frames);
    g_queue_push_tail(&rows->waiting, sample);
}

ProfileId sample_rows_stack(SampleRows *rows, const UnwoundStack *stack, const char *label)
{
    list_frames(rows, stack, label);
    /* During exec and exit, a thread has no user stack to cut. */
    bool stackless = stack->frames->len == 0 && g_strcmp0(label, LABEL_KERNEL) == 0;
    return intern_under(rows, stack->quality == STACK_TRUNCATED && !stackless ? truncated_root(rows) : 0,
                        (const ProfileId *)(void *)rows->frames->data, rows->frames->len);
}

void sample_rows_add(SampleRows *rows, SampleRow row, uint32_t pid, const UnwoundStack *stack, const char *label)
{
    rows->copies_run_short |= stack->quality == STACK_ESTIMATED || stack->quality == STACK_MOVED_ON;
    if (stack->quality == STACK_MOVED_ON) {
        list_frames(rows, stack, label);
        add_or_wait(rows, row, call_at(stack, stack->certain - 1, pid));
        return;
    }
    row.stack = sample_rows_stack(rows, stack, label);
    row.flags |= stack->quality == STACK_ESTIMATED ? SAMPLE_ESTIMATED : 0;
    profile_builder_add(rows->builder, TABLE_SAMPLE, &row);
    if (rows->copies_run_short && stack->quality != STACK_TRUNCATED)
        remember_callers(rows, stack, pid);
}
