/* The view by source line, of a tree whose granularity is BY_LINE or finer. */
#pragma once
#include "report/tree/call_tree.h"
#include "report/views/stall_list.h"

/* The calls or launches of `callee` on one line, inlined ones too. */
typedef struct {
    const struct Line *from;
    const Function *callee;
    unsigned nesting; /* private */
    Cost cost[];      /* By metric, as in an Arc. */
} LineCall;

/* One function's part of a line. */
typedef struct Line {
    const Function *function; /* For GPU code, the kernel; NULL in a file's sums. */
    SourceFile *file;         /* NULL, with line 0, for the function's costs that have no line. */
    uint32_t line;
    uint32_t has_no_samples; /* With no file: the part of a kernel whose PC samples are missing. The key ends here. */

    uint64_t entries;      /* On the line where a host function is defined: its calls, if they were counted. */
    GPtrArray *calls;      /* LineCalls; NULL if none, and in a file's sums. */
    const StallSite *site; /* For a kernel's line; NULL with no file, and in a file's sums. */

    /* From line_causes.h; not in a file's sums: */
    bool is_own; /* It is the user's code. */
    uint64_t
        caused; /* The shown metric's self cost, and for the user's code also that of the libraries that it calls. */

    struct Line *in_file; /* The file's sum for this line; NULL in such a sum, or with no file. */
    unsigned nesting;     /* private */
    Cost cost[];          /* By metric. The total adds what the line calls and launches. */
} Line;

typedef struct {
    /* Lines; once finished, by self cost, which may be 0. A function's rows sum to its self cost. */
    GPtrArray *rows;

    /* private */
    GPtrArray *files; /* SourceFiles that have rows. */
    Pool *pool;
    guint metrics;
    GHashTable *rows_by_key, *calls_by_key;
    GPtrArray *by_function;
} Lines;

/* With costs in the first `metrics` metrics. GPU tasks have no rows yet, since their lines are not in the tree. */
Lines *lines_create(Pool *pool, const CallTree *tree, const FunctionTable *functions, guint metrics);

/* The row with the function, file, line and `has_no_samples` of `key`. It is added if need be. */
Line *lines_row(Lines *lines, const Line *key);
Line *lines_find_row(const Lines *lines, const Line *key); /* NULL if there is none. */

/* To the row's self and total, and to its file's. */
void line_add(Line *row, guint metric, uint64_t value);

/* `shown` are the Functions of the finished call graph. */
void lines_finish(Lines *lines, const GPtrArray *shown, const LocationTable *locations);

/* After lines_finish: a function's rows, by self cost; and its file, or else the first file that a row has, or NULL. */
const GPtrArray *lines_of_function(const Lines *lines, const Function *function);
const char *lines_file_of(const Lines *lines, const Function *function);
