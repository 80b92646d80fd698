#include "sampler/unwind/code_path.h"

bool value_equals(Value a, Value b)
{
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

Value value_plus(Value value, int64_t offset)
{
    int32_t sum;
    if ((value.kind != SUM && value.kind != CONSTANT) || __builtin_add_overflow(value.offset, offset, &sum))
        return NO_VALUE;
    return (Value){value.kind, value.base, sum};
}

Value path_load(const Path *path, Value address)
{
    for (unsigned i = path->spill_count; i-- > 0;)
        if (value_equals(path->spills[i].address, address))
            return path->spills[i].value;
    return address.kind == SUM ? (Value){LOADED, address.base, address.offset} : NO_VALUE;
}

void path_store(Path *path, Value address, Value value)
{
    unsigned slot = 0;
    while (slot < path->spill_count && !value_equals(path->spills[slot].address, address))
        slot++;
    /* The first are kept, since a prologue's saves come first. */
    if (address.kind != SUM || slot == MAX_SPILLS)
        return;
    path->spills[slot].address = address;
    path->spills[slot].value = value;
    path->spill_count = MAX(path->spill_count, slot + 1);
}
