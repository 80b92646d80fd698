#include "base/isa/loop_stride.h"

#include "base/pointer_array.h"

enum { CACHE_LINE_BYTES = 64, MAX_UNROLLING = 64, WIDEST_VECTOR_TURNS = 16 };
static const uint64_t MAX_STEP = UINT64_C(1) << 40;

/* An access that moves. */
typedef struct {
    int64_t step;
    uint64_t start;
    bool stores;
    const IsaDataFlow *data;
} Stream;

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static int compare_streams(const void *a, const void *b)
{
    const Stream *left = a, *right = b;
    if (left->step != right->step)
        return left->step < right->step ? -1 : 1;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return left->stores - right->stores;
}

static bool has_stream_at(const GArray *streams, int64_t step, uint64_t start, bool stores)
{
    return bsearch(&(Stream){.step = step, .start = start, .stores = stores}, streams->data, streams->len,
                   sizeof(Stream), compare_streams);
}

/* A loop that is unrolled n times has n loads or stores for each of its source's, which divide a step evenly. */
static uint64_t copies_of(const GArray *streams, const Stream *stream)
{
    uint64_t step = magnitude(stream->step);
    for (uint64_t copies = MIN(streams->len, MAX_UNROLLING); copies > 1; copies--) {
        uint64_t found = 1, gap = step / copies;
        for (int side = -1; step % copies == 0 && side <= 1; side += 2)
            for (uint64_t i = 1;
                 found < copies && has_stream_at(streams, stream->step, stream->start + side * i * gap, stream->stores);
                 i++)
                found++;
        if (found == copies)
            return copies;
    }
    return 1;
}

/* The bytes that the loop uses within a cache line's length of the stream, on either side. */
static uint64_t bytes_used_near(const GArray *streams, const Stream *stream)
{
    const Stream *first = (const Stream *)(void *)streams->data, *at = stream;
    while (at > first && at[-1].step == stream->step && stream->start - at[-1].start < CACHE_LINE_BYTES)
        at--;
    uint64_t used = 0, end = 0;
    for (; at < first + streams->len && at->step == stream->step && at->start < stream->start + CACHE_LINE_BYTES;
         at++) {
        uint64_t from = MAX(end, at->start);
        end = MAX(end, at->start + at->data->bytes);
        used += end - from;
    }
    return used;
}

/* Whether an access comes to where the store was in one of the last few turns. */
static bool reads_earlier_turn(const GArray *streams, const Stream *store)
{
    for (uint64_t turns = 1; turns <= WIDEST_VECTOR_TURNS; turns++) {
        uint64_t start = store->start - turns * (uint64_t)store->step;
        if (has_stream_at(streams, store->step, start, false) || has_stream_at(streams, store->step, start, true))
            return true;
    }
    return false;
}

/* Whether the registers that a turn gets from the one before are only counts and sums. */
static bool carries_only_sums(const LoopBody *body, const LoopTrial *trial, bool *has_sums)
{
    uint64_t written = 0, carried = 0;
    ELEMENT_FOR_EACH (IsaDataFlow, data, body->flows) {
        carried |= data->reads & ~written;
        written |= data->writes;
    }
    carried &= written;
    for (unsigned i = 0; i < ISA_REGISTERS; i++)
        if (carried >> i & 1 && !trial->registers[i].has_step)
            return false;
    uint64_t sums = carried >> ISA_FIRST_VECTOR_BIT << ISA_FIRST_VECTOR_BIT, holders = sums;
    ELEMENT_FOR_EACH (IsaDataFlow, data, body->flows) {
        uint64_t used = data->reads & holders;
        if (used & ~data->addends || used & (used - 1))
            return false;
        holders = used ? holders | data->writes : holders & ~data->writes;
    }
    bool are_kept = (sums & ~holders) == 0;
    *has_sums = sums && are_kept;
    return are_kept;
}

static uint64_t machine_turns_left(const LoopBody *body, const LoopTrial *trial)
{
    uint64_t least = 0;
    for (const Progression *test = trial->tests; test < trial->tests + body->flows->len; test++) {
        if (!test->has_start || !test->step || ((int64_t)test->start < 0) == (test->step < 0))
            continue;
        uint64_t turns = magnitude((int64_t)test->start) / magnitude(test->step);
        least = least ? MIN(least, turns) : turns;
    }
    return MIN(least, UINT32_MAX);
}

/* Returns whether every access has a known step. `stores_in_place` says that one stores at the same address each turn.
 */
static bool list_streams(const LoopBody *body, const LoopTrial *trial, GArray *streams, bool *stores_in_place)
{
    bool all_known = true;
    for (guint i = 0; i < body->flows->len; i++) {
        const IsaDataFlow *data = &g_array_index(body->flows, IsaDataFlow, i);
        Progression address = trial->addresses[i];
        if (!data->loads && !data->stores)
            continue;
        if (isa_access_is_fixed(body->machine, data) || (address.has_step && !address.step))
            *stores_in_place |= data->stores;
        else if (address.has_step && data->bytes && magnitude(address.step) < MAX_STEP)
            g_array_append_vals(streams, &(Stream){address.step, address.start, data->stores, data}, 1);
        else
            all_known = false;
    }
    g_array_sort(streams, compare_streams);
    return all_known;
}

LoopStride loop_stride(const LoopBody *body, const LoopMoment *moment)
{
    LoopStride stride = {0};
    if (!body->flows)
        return stride;
    g_autoptr(LoopTrial) trial = loop_trial_run(body, moment);
    g_autoptr(GArray) streams = g_array_new(FALSE, FALSE, sizeof(Stream));
    const LoopWork *work = &body->work;
    bool is_dependent = false, all_known = list_streams(body, trial, streams, &is_dependent), all_adjacent = true;
    bool is_plain = body->blocks->len == 1 && !work->calls && !work->vector_bits && work->floating;
    uint64_t elements_per_turn = 1, packed_step = 0;
    bool has_unknown_element = false;
    ELEMENT_FOR_EACH (Stream, stream, streams) {
        uint64_t gap = magnitude(stream->step) / copies_of(streams, stream), bytes = stream->data->bytes;
        all_adjacent &= gap == bytes;
        is_dependent |= is_plain && stream->data->stores && reads_earlier_turn(streams, stream);
        /* Vectors that move at different paces have elements of different sizes, though none is above a word. */
        if (gap <= bytes && (bytes > sizeof(uint64_t) || work->vector_bits || stream->data->element_bytes)) {
            has_unknown_element |= !work->element_bytes || (packed_step && packed_step != magnitude(stream->step));
            packed_step = magnitude(stream->step);
            gap = MIN(gap, work->element_bytes ? work->element_bytes : sizeof(uint64_t));
        }
        bool is_sparse = gap >= CACHE_LINE_BYTES && bytes_used_near(streams, stream) <= CACHE_LINE_BYTES / 4;
        if (gap > stride.bytes || (gap == stride.bytes && is_sparse)) {
            stride = (LoopStride){gap, .is_sparse = is_sparse};
            elements_per_turn = magnitude(stream->step) / gap;
        }
    }
    if ((!all_known && stride.bytes < CACHE_LINE_BYTES) || (has_unknown_element && stride.bytes <= sizeof(uint64_t)))
        stride.bytes = 0;
    stride.turns_left = machine_turns_left(body, trial) * MIN(elements_per_turn, UINT16_MAX);
    stride.could_be_vectorised = is_plain && stride.bytes && all_known && all_adjacent && !is_dependent &&
                                 carries_only_sums(body, trial, &stride.has_sums);
    return stride;
}
