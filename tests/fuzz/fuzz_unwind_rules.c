#include "sampler/unwind/unwinder.h"
#include "symbolizer/function_flow.h"
#include "tests/fuzz/support.h"

enum { STACK_START = 0x7000000, STACK_WORDS = 64 };

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, G_GNUC_UNUSED size_t capacity, unsigned seed)
{
    return input_mutate_in_place(data, size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Binary) binary = binary_open(input_as_fd(data, size));
    g_autoptr(GArray) addresses = input_code_addresses(data, size, false);
    if (!binary->elf || addresses->len == 0)
        return 0;
    text_touch(binary_soname(binary));
    AddressMap *map = address_map_create();
    address_map_add(map, (Mapping){.end = STACK_START, .binary = binary});

    /* Return addresses and frame pointers in turn. */
    uint64_t stack[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = i % 2 ? g_array_index(addresses, uint64_t, i * 7 % addresses->len) : STACK_START + 8 * (i + 4);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(UnwoundFrame));
    for (guint i = 0; i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i);
        g_autoptr(FlowGraph) graph G_GNUC_UNUSED = function_flow_create(binary, address);
        Registers registers = {
            .values = {[REGISTER_FP] = STACK_START + 16, [REGISTER_SP] = STACK_START, [REGISTER_PC] = address}};
        StackMemory memory = {.start = STACK_START,
                              .copy = (const uint8_t *)stack,
                              .copy_size = sizeof stack,
                              .copy_capacity = sizeof stack};
        unwind_stack(&(ProcessCode){.map = map}, registers, &memory, &(UnwoundStack){.frames = frames});
    }
    address_map_destroy(map);
    return 0;
}
