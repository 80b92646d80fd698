/* The self time that the filter keeps, by instruction. It keeps no pointer into a profile. */
#pragma once
#include "report/code/hot_bytes.h"
#include "report/passes/stack_folder.h"
#include "report/views/line_times.h"

/* An instruction, or for gmon.out any address within one. */
typedef struct {
    uint64_t address;
    uint64_t self_ns;
    GPtrArray *stalls; /* NULL if none. */
    GBytes *bytes;     /* Those from its address on, if the profile kept any. */
    char *file;        /* Fit to show; NULL if not known. */
    uint32_t line;
    bool precedes_gap; /* The next one that is listed does not follow it in the code. */
    char *text;        /* As a disassembler gives it, fit to show; NULL until then. */
} TimedInstruction;

/* The machine code of one function in one binary, with all that is inlined in it. */
typedef struct {
    const Function *function;       /* For GPU code, the kernel that ran it. */
    char *module, *path, *build_id; /* As in the profile; the last two may be NULL. */
    uint32_t capability;            /* Of the GPU, as 90; 0 for the host, or if it is not known. */
    bool is_host_code;              /* As a kernel's is too, where the device is the CPU. */
    Machine machine;                /* Of the host. */
    uint64_t self_ns;
    GTree *instructions; /* address -> TimedInstruction: the sampled ones, and any that a disassembler adds. */
    GPtrArray *inlined;  /* The other Functions whose self time is here. */
    GPtrArray *remarks;  /* Lines for the reader, fit to show. */
} Routine;

typedef struct {
    GPtrArray *routines; /* By self time, once finished. */

    /* private */
    GHashTable *by_key, *hex_by_frame;
    uint32_t capability;
    Machine machine;
} InstructionTimes;

InstructionTimes *instruction_times_create(void);
void instruction_times_destroy(InstructionTimes *times);

void instruction_times_begin_profile(InstructionTimes *times, const Profile *profile);

/* `leaf` is the row whose self time it is. Nothing is added unless that is the innermost function of `frame`. */
void instruction_times_add_host(InstructionTimes *times, const Profile *profile, FunctionTable *table,
                                const StackFolder *folder, ProfileId frame, Function *leaf, uint64_t ns);
void instruction_times_add_gpu(InstructionTimes *times, const Profile *profile, const StackFolder *folder,
                               const Function *kernel, const PcSampleRow *row);

/* Once the Functions have their times. */
void instruction_times_finish(InstructionTimes *times);

/* It is added if need be. */
TimedInstruction *routine_instruction(Routine *routine, uint64_t address);

/* By address, borrowed from the routine. The caller frees the array. */
GPtrArray *routine_list(const Routine *routine);

G_GNUC_PRINTF(2, 3) void routine_remark(Routine *routine, const char *format, ...);
