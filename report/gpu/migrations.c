#include "report/gpu/migrations.h"

#include "base/word_table.h"

Migrations *migrations_create(void)
{
    Migrations *migrations = g_new(Migrations, 1);
    *migrations = (Migrations){g_ptr_array_new(), word_table_create(1)};
    return migrations;
}

void migrations_destroy(Migrations *migrations)
{
    if (!migrations)
        return;
    g_ptr_array_unref(migrations->list);
    g_hash_table_unref(migrations->by_kind);
    g_free(migrations);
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
