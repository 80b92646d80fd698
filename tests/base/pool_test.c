#include <criterion/criterion.h>

#include "base/pool.h"

typedef struct {
    GString *log;
    char name;
} Witness;

static void sign(gpointer data)
{
    const Witness *witness = data;
    g_string_append_c(witness->log, witness->name);
}

Test(pool, destroys_objects_last_first_while_its_memory_is_whole)
{
    g_autoptr(GString) log = g_string_new(NULL);
    Pool *pool = pool_create();
    for (const char *name = "abc"; *name; name++) {
        Witness *witness = pool_own(pool, POOL_NEW(pool, Witness, 1), sign);
        *witness = (Witness){log, *name};
    }
    cr_expect_str_empty(log->str);
    pool_destroy(pool);
    cr_expect_str_eq(log->str, "cba");
}
