/* The rows of a report: source functions and GPU tasks, merged over modules and profiles. Its text is fit to show. */
#pragma once
#include <stdbool.h>

#include "report/code/code_owner.h"
#include "report/tree/metrics.h"

#define GPU_PREFIX "[gpu] "

#define NOT_IN_GRAPH G_MAXUINT

typedef struct Function {
    char *name;       /* Unique once the table is finished. */
    char *plain_name; /* Without what tells namesakes apart. */
    char *signature;
    const char *symbol;  /* The first linkage name seen, or NULL. */
    char *module, *file; /* Where it is in several modules, the first. */
    const char *module_path, *language;
    const char *code, *options; /* As in a TaskRow. */
    bool on_gpu, in_python, has_lines;
    bool nameless; /* Code with no symbol, named after its module. */
    Label label;   /* LABEL_NONE for code and GPU tasks. */

    /* Once the table is finished: it is Python, or came ready built with a Python program's packages. */
    bool needs_no_build;

    guint number; /* Its position in function_table_all. */

    /* From the call graph: */
    unsigned index;           /* From 1, by total cost. */
    unsigned depth;           /* The least at which it appears, or NOT_IN_GRAPH. */
    Cost *cost;               /* By metric. */
    uint64_t calls;           /* Exact, or 0 if not counted. It includes the function's calls of itself. */
    uint64_t recursive_calls; /* Its calls of itself: the r of gprof's n+r. */
    GPtrArray *callers, *callees;

    struct TaskDetail *detail; /* For a GPU task. */
} Function;

/* One of the function's names, without any GPU_PREFIX. */
static inline const char *function_untagged(const Function *function, const char *name)
{
    return name + (function->on_gpu ? strlen(GPU_PREFIX) : 0);
}

/* The name to show where a file and line follow, which say all that a Python function's name may have gained. */
static inline const char *function_name_before_place(const Function *function)
{
    return function->in_python ? function->plain_name : function->name;
}

/* `file` is the function's, or that of one of its lines. */
static inline CodeOwner function_owner(const Function *function, const char *file)
{
    return code_owner(
        (CodeOrigin){function_untagged(function, function->name), file, function->module, function->module_path});
}

static inline void split_add(Split *split, const Function *row, uint64_t self)
{
    split->all += self;
    *(row->on_gpu ? &split->gpu : row->label.kind == LABEL_BLOCKED ? &split->blocked : &split->cpu) += self;
}

/* Before the table is finished: every name that the function could be shown by. The caller frees them. */
char **function_possible_names(const Function *function);

typedef struct FunctionTable FunctionTable;

FunctionTable *function_table_create(Pool *pool);

/* Before the first row: names are then linkage names, where the profile has them. */
void function_table_keep_mangled(FunctionTable *table);

/* The results live as long as the table. */
Function *function_table_host(FunctionTable *table, const Profile *profile, ProfileId function);
Function *function_table_task(FunctionTable *table, const TaskRow *task);
Function *function_table_label(FunctionTable *table, LabelKind kind);
Function *function_table_label_with(FunctionTable *table, Label label);
const char *function_table_text(FunctionTable *table, const char *text); /* Made fit to show; NULL for NULL. */

/* Every Function so far, whether it is shown or not. */
const GPtrArray *function_table_all(const FunctionTable *table);

/* Returns the rows that are in the call graph or have a detail, borrowed. A name that several rows share gains
 * parameters, a module or a file. */
GPtrArray *function_table_finish(FunctionTable *table);
