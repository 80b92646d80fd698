#include "gpu/join/ranges.h"

/* Bounds a thread's history, at a few MB. */
enum { MAX_CHANGES = 1 << 18 };
/* An agent may send a launch only when its work has ended, so this much history is kept however old it is. */
enum { KEPT_CHANGES = 4096, KEPT_THREADS = 256 };

typedef struct {
    const Stream *stream;
    uint64_t id;
    RangeRow row;
    ProfileId label;
    bool in_domain;
} OpenRange;

/* From `time_ns` on, the thread is in the ranges whose labels make the stack `scope`. `steps` is that stack without the
 * ranges of named domains. */
typedef struct {
    uint64_t time_ns;
    ProfileId scope, steps;
} Change;

typedef struct {
    GPtrArray *open; /* In the order of their beginnings. */
    GArray *changes;
} Thread;

struct Ranges {
    ProfileBuilder *builder;
    void (*ended)(void *context, RangeRow row);
    void *context;
    GHashTable *threads;  /* row -> Thread */
    GHashTable *open;     /* set of OpenRange */
    GHashTable *labels;   /* twice the builder's string, plus one in a domain -> frame */
    GHashTable *leaders;  /* Stream -> the only thread that has begun ranges outside domains, or 0 if several have */
    GHashTable *enclosed; /* (scope, stack) -> stack */
    GHashTable *borrowed; /* scope -> a copy with RANGE_BORROWED labels, for other threads */
    GArray *frames;
};

static guint open_range_hash(gconstpointer range)
{
    return number_key_hash(NUMBER_KEY(((const OpenRange *)range)->id));
}

static gboolean open_range_equal(gconstpointer a, gconstpointer b)
{
    const OpenRange *left = a, *right = b;
    return left->stream == right->stream && left->id == right->id;
}

static void thread_destroy(gpointer data)
{
    Thread *thread = data;
    g_ptr_array_unref(thread->open);
    g_array_unref(thread->changes);
    g_free(thread);
}

Ranges *ranges_create(ProfileBuilder *builder, void (*ended)(void *context, RangeRow row), void *context)
{
    Ranges *ranges = g_new(Ranges, 1);
    *ranges = (Ranges){
        .builder = builder,
        .ended = ended,
        .context = context,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_destroy),
        .open = g_hash_table_new_full(open_range_hash, open_range_equal, g_free, NULL),
        .labels = g_hash_table_new(number_key_hash, NULL),
        .leaders = g_hash_table_new(NULL, NULL),
        .enclosed = g_hash_table_new(number_key_hash, NULL),
        .borrowed = g_hash_table_new(NULL, NULL),
        .frames = g_array_new(FALSE, FALSE, sizeof(ProfileId)),
    };
    return ranges;
}

void ranges_destroy(Ranges *ranges)
{
    g_hash_table_unref(ranges->threads);
    g_hash_table_unref(ranges->open);
    g_hash_table_unref(ranges->labels);
    g_hash_table_unref(ranges->leaders);
    g_hash_table_unref(ranges->enclosed);
    g_hash_table_unref(ranges->borrowed);
    g_array_unref(ranges->frames);
    g_free(ranges);
}

/* PyTorch numbers each call of an operator, which would give every call a row of its own. */
static const char *without_counters(Ranges *ranges, const char *name)
{
    const char *counters = strstr(name, ", seq = ");
    counters = counters ? counters : strstr(name, ", op_id = ");
    if (!counters)
        return name;
    g_autofree char *plain = g_strndup(name, counters - name);
    return profile_builder_string(ranges->builder, plain);
}

static const ModuleRow *module_of(const Ranges *ranges, ProfileId frame)
{
    return profile_builder_row(ranges->builder, TABLE_MODULE, profile_builder_frame_row(ranges->builder, frame).module);
}

static ProfileId label_of(Ranges *ranges, const char *name, bool in_domain)
{
    gpointer key = NUMBER_KEY(2 * (uintptr_t)name + in_domain);
    ProfileId label = GPOINTER_TO_UINT(g_hash_table_lookup(ranges->labels, key));
    if (label)
        return label;
    bool has_room = g_hash_table_size(ranges->labels) < RANGE_MAX_NAMES;
    label = profile_builder_label_with(ranges->builder, (Label){LABEL_RANGE, has_room ? name : "..."},
                                       in_domain ? RANGE_IN_DOMAIN : NULL);
    if (has_room)
        g_hash_table_insert(ranges->labels, key, NUMBER_KEY(label));
    else
        profile_builder_notice(ranges->builder, "Ranges have more than %d names, so the later ones share the row %s.",
                               RANGE_MAX_NAMES, module_of(ranges, label)->name);
    return label;
}

static ProfileId scope_of(Ranges *ranges, const Thread *thread, bool with_domains)
{
    ProfileId scope = 0, outer = 0;
    for (guint i = 0; i < thread->open->len; i++) {
        const OpenRange *range = thread->open->pdata[i];
        if (range->label != outer && (with_domains || !range->in_domain)) {
            scope = profile_builder_stack(ranges->builder, scope, range->label);
            outer = range->label;
        }
    }
    return scope;
}

static void note_change(Ranges *ranges, Thread *thread, uint64_t time_ns)
{
    GArray *changes = thread->changes;
    /* A range may be ended by another thread, whose record comes late. */
    Change change = {MAX(time_ns, changes->len ? g_array_index(changes, Change, changes->len - 1).time_ns : 0),
                     scope_of(ranges, thread, true), scope_of(ranges, thread, false)};
    if (changes->len == MAX_CHANGES)
        g_array_remove_range(changes, 0, MAX_CHANGES / 2);
    g_array_append_val(changes, change);
}

static void note_leader(Ranges *ranges, const Stream *stream, ProfileId thread)
{
    gpointer leader;
    bool is_alone =
        !g_hash_table_lookup_extended(ranges->leaders, stream, NULL, &leader) || leader == NUMBER_KEY(thread);
    g_hash_table_insert(ranges->leaders, (gpointer)stream, is_alone ? NUMBER_KEY(thread) : NULL);
}

static void end_range(Ranges *ranges, OpenRange *range, uint64_t time_ns)
{
    Thread *thread = g_hash_table_lookup(ranges->threads, NUMBER_KEY(range->row.thread));
    g_ptr_array_remove(thread->open, range);
    note_change(ranges, thread, time_ns);
    range->row.end_ns = MAX(time_ns, range->row.start_ns);
    ranges->ended(ranges->context, range->row);
}

bool ranges_begin(Ranges *ranges, const Stream *stream, const RangeRecord *record)
{
    OpenRange range = {
        .stream = stream,
        .id = record->id,
        .in_domain = record->in_domain,
        .row = {.thread = stream_thread(stream, record->tid, record->time_ns),
                .name = stream_text(stream, record->name),
                .start_ns = record->time_ns},
    };
    Thread *thread = g_hash_table_lookup(ranges->threads, NUMBER_KEY(range.row.thread));
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(Change))};
        g_hash_table_insert(ranges->threads, NUMBER_KEY(range.row.thread), thread);
    }
    if (thread->open->len == RANGE_MAX_DEPTH)
        return false;
    if (!g_hash_table_contains(ranges->open, &range)) {
        range.label = label_of(ranges, without_counters(ranges, range.row.name), range.in_domain);
        if (!range.in_domain)
            note_leader(ranges, stream, range.row.thread);
        OpenRange *kept = g_memdup2(&range, sizeof range);
        g_hash_table_add(ranges->open, kept);
        g_ptr_array_add(thread->open, kept);
        note_change(ranges, thread, record->time_ns);
    }
    return true;
}

void ranges_end(Ranges *ranges, const Stream *stream, const RangeRecord *record)
{
    OpenRange *range = g_hash_table_lookup(ranges->open, &(OpenRange){.stream = stream, .id = record->id});
    if (range) {
        end_range(ranges, range, record->time_ns);
        g_hash_table_remove(ranges->open, range);
    }
}

void ranges_end_all(Ranges *ranges, const Stream *stream, uint64_t time_ns)
{
    GHashTableIter iterator;
    gpointer range;
    g_hash_table_remove(ranges->leaders, stream);
    g_hash_table_iter_init(&iterator, ranges->open);
    while (g_hash_table_iter_next(&iterator, &range, NULL)) {
        if (((const OpenRange *)range)->stream == stream) {
            end_range(ranges, range, time_ns);
            g_hash_table_iter_remove(&iterator);
        }
    }
}

bool ranges_have_begun(const Ranges *ranges)
{
    return g_hash_table_size(ranges->labels) > 0;
}

/* How many of the changes had come by that time. */
static guint count_until(const GArray *changes, uint64_t time_ns)
{
    guint low = 0, high = changes->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(changes, Change, middle).time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void append_frames(Ranges *ranges, ProfileId stack)
{
    for (StackRow row; stack; stack = row.caller) {
        row = profile_builder_stack_row(ranges->builder, stack);
        g_array_append_val(ranges->frames, row.frame);
    }
}

/* A label at the root, such as <truncated>, tells what kind of stack it is, so it stays there. */
static ProfileId enclose(Ranges *ranges, ProfileId scope, ProfileId stack)
{
    GArray *frames = g_array_set_size(ranges->frames, 0);
    append_frames(ranges, stack);
    ProfileId root = g_array_index(frames, ProfileId, frames->len - 1), result = 0;
    const ModuleRow *module = module_of(ranges, root);
    if (module->label.kind && module->label.kind != LABEL_RANGE) {
        if (frames->len == 1)
            return stack;
        result = profile_builder_stack(ranges->builder, 0, root);
        g_array_set_size(frames, frames->len - 1);
    }
    append_frames(ranges, scope);
    for (guint i = frames->len; i-- > 0;)
        result = profile_builder_stack(ranges->builder, result, g_array_index(frames, ProfileId, i));
    return result;
}

static Change state_at(const Ranges *ranges, ProfileId thread, uint64_t time_ns)
{
    const Thread *history = g_hash_table_lookup(ranges->threads, NUMBER_KEY(thread));
    guint changes = history ? count_until(history->changes, time_ns) : 0;
    return changes ? g_array_index(history->changes, Change, changes - 1) : (Change){0};
}

static ProfileId enclose_once(Ranges *ranges, ProfileId scope, ProfileId stack)
{
    if (!scope || !stack)
        return stack;
    ProfileId result = GPOINTER_TO_UINT(g_hash_table_lookup(ranges->enclosed, PAIR_KEY(scope, stack)));
    if (!result) {
        result = enclose(ranges, scope, stack);
        g_hash_table_insert(ranges->enclosed, PAIR_KEY(scope, stack), NUMBER_KEY(result));
    }
    return result;
}

ProfileId ranges_enclose(Ranges *ranges, ProfileId thread, uint64_t time_ns, ProfileId stack)
{
    return enclose_once(ranges, state_at(ranges, thread, time_ns).scope, stack);
}

static ProfileId borrow(Ranges *ranges, ProfileId scope)
{
    ProfileId result = GPOINTER_TO_UINT(g_hash_table_lookup(ranges->borrowed, NUMBER_KEY(scope)));
    if (result || !scope)
        return result;
    StackRow row = profile_builder_stack_row(ranges->builder, scope);
    ProfileId label = profile_builder_label_with(ranges->builder, module_of(ranges, row.frame)->label, RANGE_BORROWED);
    result = profile_builder_stack(ranges->builder, borrow(ranges, row.caller), label);
    g_hash_table_insert(ranges->borrowed, NUMBER_KEY(scope), NUMBER_KEY(result));
    return result;
}

ProfileId ranges_enclose_call(Ranges *ranges, const Stream *stream, ProfileId thread, uint64_t time_ns, ProfileId stack)
{
    ProfileId leader = GPOINTER_TO_UINT(g_hash_table_lookup(ranges->leaders, stream));
    stack = ranges_enclose(ranges, thread, time_ns, stack);
    return leader && leader != thread
               ? enclose_once(ranges, borrow(ranges, state_at(ranges, leader, time_ns).steps), stack)
               : stack;
}

static gboolean is_over(gpointer id, gpointer data, gpointer before_ns)
{
    (void)id;
    const Thread *thread = data;
    return thread->open->len == 0 && count_until(thread->changes, *(const uint64_t *)before_ns) == thread->changes->len;
}

static void forget_changes(gpointer id, gpointer data, gpointer before_ns)
{
    (void)id;
    GArray *changes = ((const Thread *)data)->changes;
    guint past = count_until(changes, *(const uint64_t *)before_ns);
    if (past > changes->len / 2 + KEPT_CHANGES)
        g_array_remove_range(changes, 0, past - KEPT_CHANGES);
}

void ranges_forget(Ranges *ranges, uint64_t before_ns)
{
    if (g_hash_table_size(ranges->threads) > KEPT_THREADS)
        g_hash_table_foreach_remove(ranges->threads, is_over, &before_ns);
    g_hash_table_foreach(ranges->threads, forget_changes, &before_ns);
}
