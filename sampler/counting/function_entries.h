/* Where the calls of a function that the user names enter a binary. */
#pragma once
#include "symbolizer/binary.h"

typedef struct {
    uint64_t address; /* At link time. */
    char *version;    /* NULL unless it is a versioned dynamic symbol. */
    bool is_old_version;
    bool is_chosen;      /* The resolver of an indirect function chose this code for gpprof itself. */
    bool loops_to_start; /* The function branches to its own start, so not every arrival is a call. */
    char *sharers;       /* Other indirect functions that have the same code, or NULL. */
} FunctionEntry;

typedef struct {
    GArray *entries;
    GPtrArray *imported_versions; /* The versions of the symbol that the binary imports. */
    bool is_partly_inlined;
    bool is_unresolved; /* An indirect function whose chosen code is not known. */
} FunctionEntries;

/* `name` is as in a report, with or without parameters, or a linkage name. */
FunctionEntries *function_entries_find(const Binary *binary, const char *name);
void function_entries_destroy(FunctionEntries *found);

/* Adds the names of the binary's functions to a set that frees its keys. */
void function_entries_list_names(const Binary *binary, GHashTable *names);
