/* The view by instruction, of a tree whose granularity is BY_INSTRUCTION, in the metric that is shown. */
#pragma once
#include "report/tree/call_tree.h"
#include "report/views/stall_list.h"

/* An instruction, or for gmon.out any address within one. */
typedef struct {
    uint64_t address;
    uint64_t self;
    GPtrArray *stalls; /* NULL if none. */
    GBytes *bytes;     /* The code from its address on, if the profile kept any. */
    char *file;        /* Fit to show; NULL if not known. */
    uint32_t line;
    bool precedes_gap; /* The next listed instruction does not follow it in the code. */
    char *text;        /* As a disassembler gives it, fit to show; NULL until then. */
} SampledInstruction;

/* The machine code of one function in one binary, with all that is inlined in it. */
typedef struct {
    const Function *function;             /* For GPU code, the kernel that ran it. */
    const char *module, *path, *build_id; /* As in a CodeAddress. */
    uint32_t capability;                  /* Of the GPU, as 90; 0 for the host, or if it is not known. */
    bool is_host_code;                    /* Also true of a kernel whose device is the CPU. */
    Machine machine;                      /* Of the host. */
    uint64_t self;
    GTree *instructions; /* address -> SampledInstruction: the sampled ones, and any that a disassembler adds. */
    GPtrArray *inlined;  /* The other Functions whose self cost is here. */
    GPtrArray *remarks;  /* Lines for the reader, fit to show. */
} Routine;

typedef struct {
    GPtrArray *routines; /* By self cost, once finished. */

    /* private */
    Pool *pool;
    GHashTable *by_key;
} Instructions;

Instructions *instructions_create(Pool *pool);

/* These add what they do not find. `capability` is as in a Routine. */
Routine *instructions_routine(Instructions *instructions, const Function *function, const CodeAddress *code,
                              uint32_t capability);
SampledInstruction *routine_instruction_at(Routine *routine, const Location *location);

/* Adds the host's instructions, and sorts the routines. */
void instructions_finish(Instructions *instructions, const CallTree *tree);

/* It is added if need be. */
SampledInstruction *routine_instruction(Routine *routine, uint64_t address);

/* By address, borrowed from the routine. The caller frees the array. */
GPtrArray *routine_list(const Routine *routine);

G_GNUC_PRINTF(2, 3) void routine_remark(Routine *routine, const char *format, ...);
