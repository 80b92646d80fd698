#include "gpu/ptx/register.h"

enum { EARLIER_WRITES = 4, MAX_STRETCHES_SEARCHED = 32 };

void register_clear(Register *target)
{
    g_free(target->earlier);
}

static void retire_last(Register *target, bool is_kept)
{
    if (!is_kept || target->earlier_count == EARLIER_WRITES) {
        Stretch forgotten = is_kept ? target->earlier[--target->earlier_count].stretch : target->last.stretch;
        target->newest_forgotten = MAX(target->newest_forgotten, forgotten);
    }
    if (!is_kept)
        return;
    if (!target->earlier)
        target->earlier = g_new(Write, EARLIER_WRITES);
    memmove(target->earlier + 1, target->earlier, target->earlier_count++ * sizeof(Write));
    target->earlier[0] = target->last;
}

void register_write(Register *target, Evaluator *evaluator, Write write, bool keeps_earlier)
{
    if (!target->is_written) {
        *target = (Register){write, write.value, target->earlier, .is_written = true};
        return;
    }
    if (write.stretch != target->last.stretch)
        retire_last(target, keeps_earlier);
    target->common = value_either(evaluator, &target->common, &write.value);
    target->last = write;
}

typedef struct {
    const Register *source;
    Evaluator *evaluator;
    const GArray *history;
    int stretches_left;
} Search;

/* The newest write in the highest stretch up to `stretch`, or NULL. */
static const Write *write_up_to(const Register *source, Stretch stretch)
{
    const Write *found = source->last.stretch <= stretch ? &source->last : NULL;
    for (const Write *write = source->earlier; write && write < source->earlier + source->earlier_count; write++)
        if (write->stretch <= stretch && (!found || write->stretch > found->stretch))
            found = write;
    return found;
}

/* A stretch has a higher number than all that lead to it, so only writes in stretches up to `stretch` can reach it. */
static Value search_back(Search *search, Stretch stretch)
{
    const Register *source = search->source;
    for (; search->stretches_left-- > 0; stretch = history_dominator(search->history, stretch)) {
        const Write *write = write_up_to(source, stretch);
        if (!write || write->stretch < source->newest_forgotten)
            break;
        if (history_always_precedes(search->history, write->stretch, stretch))
            return write->value;
        Stretch ways[2];
        if (write->stretch > history_dominator(search->history, stretch) &&
            history_ways_in(search->history, stretch, ways)) {
            Value a = search_back(search, ways[0]), b = search_back(search, ways[1]);
            return value_either(search->evaluator, &a, &b);
        }
    }
    return source->common;
}

Value register_read(const Register *source, Evaluator *evaluator, const GArray *history, Stretch stretch)
{
    if (!source->is_written)
        return value_unknown(evaluator, SPACE_NONE);
    if (source->last.stretch == stretch || history_always_precedes(history, source->last.stretch, stretch))
        return source->last.value;
    return search_back(&(Search){source, evaluator, history, MAX_STRETCHES_SEARCHED}, stretch);
}

static void unmark(Value *value, unsigned level)
{
    value->erratic &= ~(1U << level);
    if (value->level == level)
        value->stride = value->level = 0;
}

void register_unmark(Register *target, unsigned level)
{
    unmark(&target->last.value, level);
    unmark(&target->common, level);
    for (unsigned i = 0; i < target->earlier_count; i++)
        unmark(&target->earlier[i].value, level);
}
