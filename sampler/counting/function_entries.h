/* Where the calls of a function that the user names enter a binary. */
#pragma once
#include "symbolizer/binary.h"

typedef struct {
    uint64_t address; /* At link time. */
    char *version;    /* NULL unless it is a versioned dynamic symbol. */
    bool is_old_version;
    bool is_chosen;      /* By the resolver of an indirect function, as it chose for gpprof. */
    bool loops_to_start; /* So not every arrival there is a call. */
    char *sharers;       /* Other indirect functions that have the same code, or NULL. */
} FunctionEntry;

typedef struct {
    GArray *entries;
    GPtrArray *imported_versions; /* Of the symbol, where the binary takes it from another. */
    bool is_partly_inlined;
    bool is_unresolved; /* It is an indirect function, and what it stands for is not known. */
} FunctionEntries;

/* `name` is as in a report, with or without parameters, or a linkage name. */
FunctionEntries *function_entries_find(const Binary *binary, const char *name);
void function_entries_destroy(FunctionEntries *found);

/* Adds the names of the binary's functions to a set that frees its keys. */
void function_entries_list_names(const Binary *binary, GHashTable *names);
