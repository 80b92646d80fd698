/* The rows of a report: source functions and GPU tasks, merged over modules and profiles. Its text is fit to show. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

#define GPU_PREFIX "[gpu] "

typedef struct Function {
    char *name; /* Unique once the table is finished. */
    char *signature, *module, *file;
    bool on_gpu, has_lines;
    bool blocked; /* A label whose time is off the CPU. */

    /* From the call graph. Recursion counts once. */
    unsigned index; /* From 1, by total time. */
    unsigned depth; /* The least at which it appears. */
    uint64_t self_ns, total_ns, gpu_ns;
    uint64_t calls; /* Exact, or 0 if not counted. */
    GPtrArray *callers, *callees;

    struct TaskDetail *detail; /* For a GPU task. */
} Function;

typedef struct FunctionTable FunctionTable;

FunctionTable *function_table_create(void);
void function_table_destroy(FunctionTable *table);

/* The results live as long as the table. */
Function *function_table_host(FunctionTable *table, const Profile *profile, ProfileId function);
Function *function_table_task(FunctionTable *table, const TaskRow *task);
Function *function_table_label(FunctionTable *table, const char *name);

/* Returns the rows that are in the call graph or have a detail, borrowed. Names that several of them have gain
 * parameters, module or file. */
GPtrArray *function_table_finish(FunctionTable *table);
