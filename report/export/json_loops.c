#include <inttypes.h>

#include "report/export/json.h"

static json_t *address_json(const Loop *loop, uint64_t address)
{
    return loop->at.file ? json_null() : json_sprintf("0x%" PRIx64, address);
}

json_t *loop_json(const Analysis *analysis, const void *item)
{
    const Loop *loop = item;
    const Metric *shown = analysis->metrics->shown;
    LoopRow code = loop_code_is_telling(loop) ? loop->code : (LoopRow){0};
    json_t *object = json_pack(
        "{ss ss? so so so so si so so si so sb sb}", "function", loop->at.function->name, "file", loop->at.file,
        "first_line", count_or_null(loop->at.line), "last_line", count_or_null(loop->last_line), "address",
        address_json(loop, loop->address), "end_address", address_json(loop, loop->end_address), "depth", loop->depth,
        "seconds", seconds(loop->cost[LOOP_TIME].total), "self_seconds", seconds(loop->cost[LOOP_TIME].self),
        "vector_bits", code.vector_bits, "stride_bytes", count_or_null(code.stride_bytes), "divisions",
        code.flags & LOOP_DIVIDES, "square_roots", code.flags & LOOP_TAKES_ROOTS);
    if (!analysis_shows_time(analysis))
        json_object_set_new(object, "metrics",
                            json_pack("{s{so so}}", shown->name, "self", value_json(shown, loop->cost[LOOP_SHOWN].self),
                                      "total", value_json(shown, loop->cost[LOOP_SHOWN].total)));
    return object;
}
