#include "report/gpu/migrations.h"

#include "base/word_table.h"

Migrations *migrations_create(Pool *pool)
{
    Migrations *migrations = POOL_NEW(pool, Migrations, 1);
    *migrations = (Migrations){pool_pointers(pool), pool_table(pool, word_table_create(1))};
    return migrations;
}

void migrations_add(Migrations *migrations, FunctionTable *table, const MigrationRow *row)
{
    if (!row->count)
        return;
    Migration key = {.kind = function_table_text(table, row->kind)};
    Migration *sum = word_table_intern(migrations->by_kind, &key, sizeof key, migrations->list);
    sum->count += row->count;
    sum->bytes += row->bytes;
    sum->total_ns += row->total_ns;
}

static int compare_migrations(gconstpointer a, gconstpointer b)
{
    const Migration *left = *(Migration *const *)a, *right = *(Migration *const *)b;
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns ? -1 : 1;
    return strcmp(left->kind, right->kind);
}

void migrations_finish(Migrations *migrations)
{
    g_ptr_array_sort(migrations->list, compare_migrations);
}
