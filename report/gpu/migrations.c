#include "report/gpu/migrations.h"

#include "base/display_text.h"
#include "base/text_hash.h"

Migrations *migrations_create(void)
{
    Migrations *migrations = g_new(Migrations, 1);
    *migrations = (Migrations){g_ptr_array_new(), g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free)};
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

void migrations_add(Migrations *migrations, const MigrationRow *row)
{
    if (!row->count)
        return;
    g_autofree char *kind = display_text(row->kind);
    Migration *sum = g_hash_table_lookup(migrations->by_kind, kind);
    if (!sum) {
        g_ptr_array_add(migrations->list, sum = g_new0(Migration, 1));
        sum->kind = g_steal_pointer(&kind);
        g_hash_table_insert(migrations->by_kind, sum->kind, sum);
    }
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
