#include "report/passes/cycle_ways.h"

typedef struct {
    ProfileId caller, callee, frame;
    guint next; /* Another call of that caller's, or 0. */
} Call;

/* What the present search knows of a function. */
typedef struct {
    guint level; /* 1 where the search began; 0 until it is reached. */
    guint call;  /* The last call of its shortest way. */
    guint way;   /* Once needed. */
} Mark;

struct CycleWays {
    GArray *calls, *ways; /* From 1. */
    guint *first_calls;   /* By function, like the arrays below. */
    Mark *marks;
    ProfileId *reached, *pending;
    guint reached_count, followed_count;
};

CycleWays *cycle_ways_create(Pool *pool, guint functions)
{
    CycleWays *ways = POOL_NEW(pool, CycleWays, 1);
    *ways = (CycleWays){
        .calls = pool_array(pool, sizeof(Call), 1),
        .ways = pool_array(pool, sizeof(CycleWay), 1),
        .first_calls = POOL_NEW(pool, guint, functions),
        .marks = POOL_NEW(pool, Mark, functions),
        .reached = POOL_NEW(pool, ProfileId, functions),
        .pending = POOL_NEW(pool, ProfileId, functions),
    };
    return ways;
}

void cycle_ways_add_call(CycleWays *ways, ProfileId caller, ProfileId callee, ProfileId frame)
{
    Call call = {caller, callee, frame, ways->first_calls[caller]};
    ways->first_calls[caller] = g_array_append_val(ways->calls, call)->len - 1;
}

static const Call *call_at(const CycleWays *ways, guint number)
{
    return &g_array_index(ways->calls, Call, number);
}

static void begin_search(CycleWays *ways, ProfileId from)
{
    for (guint i = 0; i < ways->reached_count; i++)
        ways->marks[ways->reached[i]] = (Mark){0};
    ways->marks[from].level = 1;
    ways->reached[0] = from;
    ways->reached_count = 1;
    ways->followed_count = 0;
}

/* Breadth first, until every call that could end a shortest way to `to` has been seen. */
static void continue_search(CycleWays *ways, ProfileId to)
{
    for (; ways->followed_count < ways->reached_count; ways->followed_count++) {
        ProfileId caller = ways->reached[ways->followed_count];
        guint level = ways->marks[caller].level + 1;
        if (ways->marks[to].level && ways->marks[to].level < level)
            return;
        for (guint call = ways->first_calls[caller]; call; call = call_at(ways, call)->next) {
            Mark *mark = &ways->marks[call_at(ways, call)->callee];
            if (!mark->level)
                ways->reached[ways->reached_count++] = call_at(ways, call)->callee;
            if (!mark->level || (mark->level == level && call < mark->call))
                *mark = (Mark){level, call, 0};
        }
    }
}

guint cycle_ways_find(CycleWays *ways, ProfileId from, ProfileId to)
{
    if (ways->marks[from].level != 1)
        begin_search(ways, from);
    continue_search(ways, to);
    guint count = 0;
    for (ProfileId at = to; at != from && !ways->marks[at].way; at = call_at(ways, ways->marks[at].call)->caller)
        ways->pending[count++] = at;
    while (count-- > 0) {
        Mark *mark = &ways->marks[ways->pending[count]];
        const Call *call = call_at(ways, mark->call);
        CycleWay way = {call->frame, ways->marks[call->caller].way, mark->level - 1};
        mark->way = g_array_append_val(ways->ways, way)->len - 1;
    }
    return ways->marks[to].way;
}

CycleWay cycle_ways_get(const CycleWays *ways, guint number)
{
    return g_array_index(ways->ways, CycleWay, number);
}
