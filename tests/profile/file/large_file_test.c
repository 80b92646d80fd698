/* A large file's stacks are read on a second thread. */
#include <criterion/criterion.h>
#include <glib/gstdio.h>
#include <sqlite3.h>

#include "profile/builder.h"
#include "profile/file/reader.h"
#include "profile/file/writer.h"

enum { STACKS = 400000 };

static void write_profile(const char *path)
{
    g_autoptr(ProfileBuilder) builder = profile_builder_create();
    profile_builder_run(builder)->command = "app";
    ProfileId module = profile_builder_intern(builder, TABLE_MODULE, &(ModuleRow){.name = "app"});
    ProfileId function = profile_builder_intern(builder, TABLE_FUNCTION, &(FunctionRow){.module = module, .name = "f"});
    ProfileId frame = profile_builder_frame(builder, module, 1);
    profile_builder_add(builder, TABLE_LOCATION, &(LocationRow){.frame = frame, .function = function});
    g_autoptr(Profile) profile = profile_builder_take_batch(builder);
    for (ProfileId id = 1; id <= STACKS; id++)
        g_array_append_val(profile->tables[TABLE_STACK], ((StackRow){id, id - 1, frame}));
    g_autoptr(ProfileWriter) writer = profile_writer_create(path, NULL);
    cr_assert(profile_writer_commit(writer, profile, NULL));
}

Test(large_file, has_every_stack_and_is_refused_if_one_is_damaged)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(folder, "profile", NULL);
    write_profile(path);
    GStatBuf status;
    cr_assert(g_stat(path, &status) == 0 && status.st_size > 4 << 20);
    g_autoptr(Profile) profile = profile_read(path, NULL);
    cr_assert_eq(profile_count(profile, TABLE_STACK), STACKS);
    cr_expect_eq(((const StackRow *)profile_row(profile, TABLE_STACK, STACKS))->caller, STACKS - 1);

    sqlite3 *database;
    sqlite3_open(path, &database);
    cr_assert_eq(sqlite3_exec(database, "UPDATE stack SET frame = 'x' WHERE id = 1000", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    g_autoptr(GError) error = NULL;
    cr_assert_null(profile_read(path, &error));
    cr_expect_not_null(strstr(error->message, "stack 1000 has a bad frame"), "%s", error->message);
    g_remove(path);
    g_remove(folder);
}
