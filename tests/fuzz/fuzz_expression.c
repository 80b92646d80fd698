#include "sampler/unwind/expression.h"
#include "tests/fuzz/support.h"

enum { OPERATION_BYTES = 1 + sizeof(Dwarf_Word), STACK_START = 0x1000 };

/* The input is both the operations, each an atom and its operand, and the stack that they read. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t count = size / OPERATION_BYTES;
    g_autofree Dwarf_Op *operations = g_new0(Dwarf_Op, count);
    for (size_t i = 0; i < count; i++) {
        operations[i].atom = data[i * OPERATION_BYTES];
        memcpy(&operations[i].number, data + i * OPERATION_BYTES + 1, sizeof(Dwarf_Word));
    }
    Registers registers = {.values = {[REGISTER_FP] = STACK_START + 16, [REGISTER_SP] = STACK_START}};
    StackMemory memory = {.start = STACK_START, .copy = data, .copy_size = size, .copy_capacity = size};
    uint64_t result;
    expression_evaluate(operations, count, &registers, STACK_START + 8, &memory, &result);
    return 0;
}
