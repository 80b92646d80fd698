/* The time that the filter keeps, by function, file and line. It keeps no pointer into a profile. */
#pragma once
#include "report/gpu/task_detail.h"
#include "report/tree/function_table.h"
#include "report/views/source_text.h"

typedef struct {
    char *path;     /* Fit to show. */
    char *raw_path; /* For source_text_read. */
    char *sha256;   /* NULL if not known; "" if the profiles differ on it, so that no file matches. */
    char *binary;   /* The raw path of one that it is compiled into; NULL if not known. */
    uint64_t self_ns;
    GPtrArray *lines; /* LineTimes that are summed over functions, in order. Some have only total time. */
} SourceFile;

/* The time under the calls or launches of `callee` on one line, inlined ones too. Recursion counts once. */
typedef struct {
    const Function *callee;
    struct LineTime *from;
    uint64_t self_ns, total_ns, gpu_ns; /* As in an Arc. */

    /* For line_paths.c: */
    unsigned nesting;
    uint64_t *callee_self_ns; /* Shared by all calls of `callee`. */
} LineCall;

typedef struct LineTime {
    const Function *function; /* For GPU code, the kernel; NULL in a file's sums. */
    SourceFile *file;         /* NULL, with line 0, for the function's time that has no line. */
    uint32_t line;
    bool has_no_samples; /* With no file: the part of a kernel whose PC samples are missing. */
    /* A kernel's time is divided by its PC samples. The total adds what the line calls and launches. */
    uint64_t self_ns, total_ns;
    uint64_t entries; /* On the line where a host function is defined: its calls, if they were counted. */
    GPtrArray *calls; /* LineCalls; NULL if none, and in a file's sums. */

    uint64_t pc_samples;
    GPtrArray *stalls; /* Stalls, largest first; NULL if none. */
    const char *text;  /* As the profile kept it, which it does for GPU code; else NULL. */

    struct LineTime *in_file; /* The file's sum for this line; NULL in such a sum, or with no file. */
    unsigned nesting;         /* For line_paths.c. */
} LineTime;

void line_time_destroy(LineTime *row);

typedef struct {
    const SourceMap *map; /* Borrowed; may be NULL. */

    /* Once finished: */
    GPtrArray *rows;  /* LineTimes by self time, which may be 0. A function's rows sum to its self time. */
    GPtrArray *files; /* SourceFiles that have rows, by self time. */

    /* private */
    GHashTable *files_by_path, *rows_by_key, *calls_by_key, *definitions, *callee_times;
} LineTimes;

LineTimes *line_times_create(const SourceMap *map);
void line_times_destroy(LineTimes *times);

/* Takes note of a profile's files and definitions. Returns the files by source id; the caller frees the array. */
SourceFile **line_times_add_profile(LineTimes *times, const Profile *profile, FunctionTable *table);

/* These make what they do not find. */
LineTime *line_times_row(LineTimes *times, const Function *function, SourceFile *file, uint32_t line);
LineCall *line_times_call(LineTimes *times, LineTime *from, const Function *callee);

void line_time_add_self(LineTime *row, uint64_t ns);

/* Once the Functions have their times and their details are finished. */
void line_times_finish(LineTimes *times, const GPtrArray *functions);

/* Whether it has been written to since its binary was, by the times that both files have now. */
bool source_file_is_newer_than_binary(const SourceFile *file);

/* Any file that a profile names, by its path as shown; NULL if there is none. */
SourceFile *line_times_file(const LineTimes *times, const char *path);
