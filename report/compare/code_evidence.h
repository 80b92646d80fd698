/* What a run's sampled addresses say of how each function was built: its compiler, inlining and vector width. */
#pragma once
#include "report/tree/function_table.h"

/* 1, unless samples of a long run were joined into this one. */
uint64_t samples_in_row(const Profile *profile, const SampleRow *sample);

typedef struct CodeSites CodeSites;

/* Borrows both. `table` must not be finished yet. */
CodeSites *code_sites_create(const Profile *profile, FunctionTable *table);
void code_sites_destroy(CodeSites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeSites, code_sites_destroy)

/* `rows` maps a Function to its SideRow. False if a row was from another build in an earlier run. */
bool code_sites_add_evidence(const CodeSites *sites, GHashTable *rows);
