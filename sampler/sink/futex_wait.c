#include "sampler/sink/futex_wait.h"

#include <linux/futex.h>

#include "symbolizer/elf/data_symbols.h"

void futex_wait_restore_entry(const ProcessCode *code, UnwoundStack *stack)
{
    const UnwoundFrame *frames = (const UnwoundFrame *)(void *)stack->frames->data;
    guint count = MIN(stack->certain, stack->frames->len), caller = 1;
    while (caller < count && frames[caller].binary == frames[0].binary)
        caller++;
    if (caller >= count || !frames[0].binary)
        return;
    Binary *library = frames[0].binary;
    uint64_t entry = processor_called_from(code, frames[caller].pc);
    const Mapping *mapping = address_map_find(code->map, entry);
    if (!mapping || mapping->binary != library)
        return;
    uint64_t address = entry - mapping->bias;
    const IndexedRange *function = binary_function(library, address);
    /* A stub that binds the call lazily is no function of the library's. */
    if (!function || function->start != address || function == binary_function(library, frames[caller - 1].address))
        return;
    UnwoundFrame frame = {library, address, binary_point(library, address), .pc = entry};
    g_array_insert_val(stack->frames, caller, frame);
    stack->certain++;
}

/* A mutex that is held, with others waiting for it, has the value 2. */
static bool is_lock(FutexCall call)
{
    unsigned command = call.operation & FUTEX_CMD_MASK;
    return command == FUTEX_LOCK_PI || (command == FUTEX_WAIT && (uint32_t)call.value == 2);
}

/* 0 unless `address` is in the static data of a binary. Only code is in the map, but a binary's data follows its code.
 */
static ProfileId variable_frame(ProfileBuilder *builder, const AddressMap *map, uint64_t address)
{
    const Mapping *mapping = address_map_find_before(map, address);
    if (!mapping || !mapping->binary || !elf_has_variable_at(mapping->binary->elf, address - mapping->bias))
        return 0;
    return profile_builder_frame(builder, mapping->binary->module, address - mapping->bias);
}

ProfileId futex_wait_stack(ProfileBuilder *builder, const AddressMap *map, ProfileId plain, FutexCall call)
{
    ProfileId caller = profile_builder_stack_row(builder, plain).caller;
    ProfileId variable = variable_frame(builder, map, call.address);
    g_autofree char *facts = g_strconcat(is_lock(call) ? FUTEX_IS_LOCK : "", variable ? FUTEX_HAS_VARIABLE : "", NULL);
    ProfileId label = profile_builder_label_with(builder, (Label){LABEL_BLOCKED, FUTEX_CALL}, *facts ? facts : NULL);
    return profile_builder_stack(builder, variable ? profile_builder_stack(builder, caller, variable) : caller, label);
}
