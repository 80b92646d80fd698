/* Recognises the instructions with which compilers jump through a table. Private to base/isa.
 *
 * A table's address may be put in its register long before the jump, as before a loop. So a register is taken to hold
 * the address that was last put in it, in the order of the code. That can be wrong, so the targets must be checked. */
#pragma once
#include "base/isa/effects.h"
#include "base/isa/flow_code.h"

/* Entry i is at address + i * width, and leads to base + (entry << shift). */
typedef struct {
    uint64_t address, base;
    uint8_t width; /* In bytes; 0 if there is no table. */
    uint8_t shift;
    bool is_signed;
} JumpTable;

/* Begins as zeros. Each array is by register. */
typedef struct {
    uint64_t pages[ISA_REGISTERS + 1], addresses[ISA_REGISTERS + 1];
    JumpTable entries[ISA_REGISTERS + 1]; /* The table that the register's value came from. */
} TableScan;

/* How many instructions before its jump a table is read, and its index checked, at the most. */
enum { TABLE_REACH = 12 };

/* Takes a function's instructions in turn. `is_near` says that an indirect jump is within TABLE_REACH; others cost
 * little. For an indirect jump, returns its table. */
JumpTable jump_table_scan(Machine machine, TableScan *scan, const FlowInstruction *next, bool is_near);

/* How many entries a table has, if `compare` and `branch` are what keeps its index in range; else 0. */
uint64_t jump_table_bound(Machine machine, const FlowInstruction *compare, const FlowInstruction *branch);

/* False if the entry cannot be read. */
bool jump_table_target(const FlowCode *code, const JumpTable *table, uint64_t position, uint64_t *target);
