/* Opens the programs that the build compiled, and learns the truth about them by running them or binutils. */
#pragma once
#include "symbolizer/elf_names.h"

typedef struct {
    int fd;
    char *path;
    ElfNames *names; /* Its module name is "module". */
    GArray *chain;
} Binary;

typedef struct {
    uint64_t address;
    char *file;
    uint32_t line;
    char *name; /* A pattern, in which `*` matches anything. */
} Probe;

/* Here and below, a relative `program` is one of the built ones. */
char *program_path(const char *program);

/* In hexadecimal. */
char *program_build_id(const char *program);

Binary *binary_open(const char *program);
void binary_close(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_close)

/* Refills `binary->chain` and returns its elements. */
const CodeLocation *binary_describe(Binary *binary, uint64_t address);
/* The outermost function's name. */
const char *binary_name_at(Binary *binary, uint64_t address);

/* Runs `program` and returns its Probes. */
GArray *probes_collect(const char *program);
uint64_t probes_find(const GArray *probes, const char *name);

/* The output of `tool`, which may include options, run on `program`. */
char *tool_run(const char *tool, const char *program);
/* The hexadecimal number that starts the first line of that output to end with `ending`. */
uint64_t tool_find_address(const char *tool, const char *program, const char *ending);

char *scratch_create(void);
/* Copies a built file to `directory`/`name` and returns that path. */
char *scratch_copy(const char *directory, const char *program, const char *name);
void scratch_remove(const char *directory);
