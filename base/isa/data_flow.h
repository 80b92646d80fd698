/* How an instruction moves data, as far as that tells what a loop does: the memory that it touches, the arithmetic that
 * addresses are made of, and the registers that it reads and writes. effects.h, which serves unwinding, has neither
 * products nor the accesses of vector code. Registers have DWARF's numbers. */
#pragma once
#include "base/isa/effects.h"
#include "base/isa/work.h"

/* Places besides the general registers. */
enum {
    ISA_MEMORY = ISA_OWN_PAGE + 1, /* The value at the instruction's address. */
    ISA_SECOND_MEMORY,             /* The value after that one, for a pair. */
    ISA_COMPARISON,                /* What the next branch holds against zero. */
    ISA_PLACES
};

/* base + index * factor * scale + offset. A factor of ISA_NO_REGISTER is 1. */
typedef struct {
    uint8_t base, index, factor;
    uint8_t index_bits; /* If not 0, the index and the factor are signed numbers of that many bits. */
    int64_t scale, offset;
} IsaFormula;

typedef struct {
    uint8_t place, bits; /* A register's other bits are cleared. */
    IsaFormula value;
} IsaUpdate;

enum { MAX_UPDATES = 3, ISA_FIRST_VECTOR_BIT = ISA_REGISTERS };

typedef struct {
    IsaWork work;
    bool divides, takes_root;
    bool is_floating;      /* It is floating-point arithmetic. */
    uint8_t element_bytes; /* Of the numbers in its vectors or its pair; 0 if it does not say. */

    /* Pushes, pops, calls and prefetches count as no access. */
    bool loads, stores;
    bool has_address; /* False for an access that no formula describes, such as a gather. */
    uint16_t bytes;   /* Of the whole access. */
    IsaFormula address;

    /* Each reads its places as they were before the instruction. What is written but has no update is unknown. */
    IsaUpdate updates[MAX_UPDATES];
    unsigned update_count;
    bool compares; /* It writes ISA_COMPARISON. */

    /* A bit for each general register, and from ISA_FIRST_VECTOR_BIT for each vector register. Where the decoder is not
     * sure, `reads` has too many. A call writes all that the calling convention lets it. */
    uint64_t reads, writes;
    uint64_t addends; /* The vector registers that it only copies, or adds to its result. */
} IsaDataFlow;

/* As isa_decode_work. */
bool isa_decode_data_flow(Machine machine, const uint8_t *code, size_t size, VectorWidth scalable_width,
                          IsaInstruction *instruction, IsaDataFlow *data);

/* Whether the instruction's access is to one slot of the stack or to a static variable. */
static inline bool isa_access_is_fixed(Machine machine, const IsaDataFlow *data)
{
    uint8_t stack_pointer = machine == MACHINE_X86_64 ? 7 : 31;
    return data->has_address && data->address.index == ISA_NO_REGISTER &&
           (data->address.base == stack_pointer || data->address.base == ISA_OWN_ADDRESS);
}

static inline IsaFormula isa_formula(uint8_t base, uint8_t index, int64_t scale, int64_t offset)
{
    return (IsaFormula){.base = base, .index = index, .factor = ISA_NO_REGISTER, .scale = scale, .offset = offset};
}

/* For the decoders. An update of ISA_NO_REGISTER is dropped. */
static inline void isa_add_update(IsaDataFlow *data, uint8_t place, unsigned bits, IsaFormula value)
{
    if (place != ISA_NO_REGISTER)
        data->updates[data->update_count++] = (IsaUpdate){place, (uint8_t)bits, value};
}
