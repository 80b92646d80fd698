#include "sampler/sink/recursion.h"

#include "base/number_table.h"

/* A function is identified by the last position that it has in the path. */
typedef struct {
    PathFrame from;
    uint64_t callee;
    guint from_position, to_position;
} Call;

typedef struct {
    guint first_call, next_call, end_call; /* The calls from `next_call` on have yet to be made. */
    guint search, reached_by;              /* The last search that reached this function, and by which call. */
} Place;

struct Recursion {
    GHashTable *last_positions, *listed;
    GArray *lasts, *places; /* By position. */
    GArray *calls, *queue;
    guint search;
};

Recursion *recursion_create(void)
{
    Recursion *recursion = g_new0(Recursion, 1);
    recursion->last_positions = g_hash_table_new(number_key_hash, NULL);
    recursion->listed = g_hash_table_new(number_key_hash, NULL);
    recursion->lasts = g_array_new(FALSE, FALSE, sizeof(guint));
    recursion->places = g_array_new(FALSE, TRUE, sizeof(Place));
    recursion->calls = g_array_new(FALSE, FALSE, sizeof(Call));
    recursion->queue = g_array_new(FALSE, FALSE, sizeof(guint));
    return recursion;
}

void recursion_destroy(Recursion *recursion)
{
    g_hash_table_unref(recursion->last_positions);
    g_hash_table_unref(recursion->listed);
    g_array_unref(recursion->lasts);
    g_array_unref(recursion->places);
    g_array_unref(recursion->calls);
    g_array_unref(recursion->queue);
    g_free(recursion);
}

static Place *place_at(const Recursion *recursion, guint position)
{
    return &g_array_index(recursion->places, Place, position);
}

static const Call *call_at(const Recursion *recursion, guint number)
{
    return &g_array_index(recursion->calls, Call, number);
}

static int compare_calls(gconstpointer a, gconstpointer b)
{
    const Call *left = a, *right = b;
    if (left->from.function != right->from.function)
        return left->from.function < right->from.function ? -1 : 1;
    if (left->from.frame != right->from.frame)
        return left->from.frame < right->from.frame ? -1 : 1;
    return (left->callee > right->callee) - (left->callee < right->callee);
}

/* Lists each distinct call from `first` to `last` once. */
static void list_calls(Recursion *recursion, const PathFrame *path, guint first, guint last)
{
    const guint *lasts = &g_array_index(recursion->lasts, guint, 0);
    GArray *calls = g_array_set_size(recursion->calls, 0);
    g_hash_table_remove_all(recursion->listed);
    for (guint i = first; i < last; i++) {
        Call call = {path[i], path[i + 1].function, lasts[i], lasts[i + 1]};
        if (g_hash_table_add(recursion->listed, PAIR_KEY(call.from.frame, call.from_position << 16 | call.to_position)))
            g_array_append_val(calls, call);
    }
    g_array_sort(calls, compare_calls);
    for (guint i = 0; i < calls->len; i++) {
        Place *place = place_at(recursion, call_at(recursion, i)->from_position);
        if (!place->end_call)
            place->first_call = place->next_call = i;
        place->end_call = i + 1;
    }
}

/* Appends the fewest calls that lead from `start` to `*goal`, or if `goal` is NULL to a function that has calls yet to
 * make, and returns the end position. There is always a way, since each function of a recursion leads to every
 * other. */
static guint append_way(Recursion *recursion, guint start, const guint *goal, GArray *folded)
{
    GArray *queue = g_array_set_size(recursion->queue, 0);
    guint end = start, length = 0;
    place_at(recursion, start)->search = ++recursion->search;
    for (guint next = 0;; end = g_array_index(queue, guint, next++)) {
        const Place *place = place_at(recursion, end);
        if (goal ? end == *goal : place->next_call < place->end_call)
            break;
        for (guint i = place->first_call; i < place->end_call; i++) {
            Place *callee = place_at(recursion, call_at(recursion, i)->to_position);
            if (callee->search == recursion->search)
                continue;
            callee->search = recursion->search;
            callee->reached_by = i;
            g_array_append_val(queue, call_at(recursion, i)->to_position);
        }
    }
    for (guint at = end; at != start; length++) {
        const Call *call = call_at(recursion, place_at(recursion, at)->reached_by);
        g_array_insert_val(folded, folded->len - length, call->from);
        at = call->from_position;
    }
    return end;
}

/* Appends the folded form of the frames from `first` to just before `last`. */
static void append_recursion(Recursion *recursion, const PathFrame *path, guint first, guint last, GArray *folded)
{
    guint at = g_array_index(recursion->lasts, guint, first), start = folded->len, longest = start + last - first;
    list_calls(recursion, path, first, last);
    for (guint left = recursion->calls->len; left > 0 && folded->len <= longest; left--) {
        at = append_way(recursion, at, NULL, folded);
        const Call *call = call_at(recursion, place_at(recursion, at)->next_call++);
        g_array_append_val(folded, call->from);
        at = call->to_position;
    }
    append_way(recursion, at, &last, folded);
    if (folded->len > longest)
        g_array_append_vals(g_array_set_size(folded, start), path + first, last - first);
}

bool recursion_fold(Recursion *recursion, const GArray *path, GArray *folded)
{
    g_assert(path->len <= 1 << 16);
    const PathFrame *frames = &g_array_index(path, PathFrame, 0);
    guint *lasts = &g_array_index(g_array_set_size(recursion->lasts, path->len), guint, 0);
    g_hash_table_remove_all(recursion->last_positions);
    for (guint i = path->len; i-- > 0;) {
        gpointer function = NUMBER_KEY(frames[i].function);
        guint after = number_table_get(recursion->last_positions, function);
        lasts[i] = (after ? after : number_table_add(recursion->last_positions, function, i + 1)) - 1;
    }
    g_array_set_size(g_array_set_size(recursion->places, 0), path->len);
    g_array_set_size(folded, 0);
    for (guint first = 0, last; first < path->len; first = last + 1) {
        last = lasts[first];
        for (guint i = first; i < last; i++)
            last = MAX(last, lasts[i]);
        if (last > first)
            append_recursion(recursion, frames, first, last, folded);
        g_array_append_val(folded, frames[last]);
    }
    return g_hash_table_size(recursion->last_positions) < path->len;
}
