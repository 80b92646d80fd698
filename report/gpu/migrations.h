/* Unified memory's moves and faults, summed by kind over processes and profiles. */
#pragma once
#include "base/pool.h"
#include "report/tree/function_table.h"

typedef struct {
    const char *kind; /* Fit to show. */
    uint64_t count, bytes, total_ns;
} Migration;

typedef struct {
    GPtrArray *list; /* Migration; once finished, longest first. */
    GHashTable *by_kind;
} Migrations;

Migrations *migrations_create(Pool *pool);
void migrations_add(Migrations *migrations, FunctionTable *table, const MigrationRow *row);
void migrations_finish(Migrations *migrations);
