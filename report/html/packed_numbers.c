#include "report/html/packed_numbers.h"

enum { ZERO = '?', BASE = 32 };

struct PackedTable {
    const char *const *names;
    GString *columns[];
};

PackedTable *packed_table_create(const char *const *names)
{
    guint count = g_strv_length((char **)names);
    PackedTable *table = g_malloc(sizeof *table + count * sizeof(GString *));
    table->names = names;
    for (guint i = 0; i < count; i++)
        table->columns[i] = g_string_new(NULL);
    return table;
}

void packed_table_add(PackedTable *table, const uint64_t *row)
{
    for (guint i = 0; table->names[i]; i++) {
        uint64_t number = row[i];
        for (; number >= BASE; number /= BASE)
            g_string_append_c(table->columns[i], ZERO + BASE + number % BASE);
        g_string_append_c(table->columns[i], ZERO + number);
    }
}

json_t *packed_table_finish(PackedTable *table)
{
    json_t *object = json_object();
    for (guint i = 0; table->names[i]; i++) {
        json_object_set_new(object, table->names[i], json_string_nocheck(table->columns[i]->str));
        g_string_free(table->columns[i], TRUE);
    }
    g_free(table);
    return object;
}
