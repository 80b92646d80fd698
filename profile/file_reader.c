#include "profile/file_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/schema.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static sqlite3_stmt *prepare(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    return statement;
}

static int64_t query_number(sqlite3 *database, const char *sql)
{
    g_autoptr(sqlite3_stmt) statement = prepare(database, sql);
    return statement && sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : -1;
}

static bool check_readable(const char *path, GError **error)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        g_set_error(error, PROFILE_ERROR, 0, "cannot open %s: %s", path, g_strerror(errno));
        return false;
    }
    bool regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    close(fd);
    if (!regular)
        g_set_error(error, PROFILE_ERROR, 0, "%s is not a gpprof profile: it is not a regular file", path);
    return regular;
}

static bool check_format(sqlite3 *database, const char *path, GError **error)
{
    int64_t application = query_number(database, "PRAGMA application_id");
    int64_t version = query_number(database, "PRAGMA user_version");
    if (application < 0 && sqlite3_errcode(database) != SQLITE_NOTADB)
        g_set_error(error, PROFILE_ERROR, 0, "cannot read %s: %s", path, sqlite3_errmsg(database));
    else if (application != PROFILE_APPLICATION_ID || version < 1)
        g_set_error(error, PROFILE_ERROR, 0, "%s is not a gpprof profile", path);
    else if (version > PROFILE_FORMAT_VERSION)
        g_set_error(error, PROFILE_ERROR, 0,
                    "%s is from a newer gpprof (format %" G_GINT64_FORMAT "; this one reads up to %d): upgrade gpprof",
                    path, version, PROFILE_FORMAT_VERSION);
    else
        return true;
    return false;
}

/* False if the value is out of its column's range. */
static bool read_value(Profile *profile, sqlite3_stmt *select, int index, const Column *column, void *row)
{
    if (column->type == COLUMN_TEXT) {
        const char *text = (const char *)sqlite3_column_text(select, index);
        COLUMN_VALUE(const char *, row, column) = text ? g_string_chunk_insert(profile->strings, text) : NULL;
        return text || !(column->flags & COLUMN_REQUIRED);
    }
    int64_t number = sqlite3_column_int64(select, index);
    if (column->type == COLUMN_U64) {
        COLUMN_VALUE(uint64_t, row, column) = number;
        return number >= 0 || (column->flags & COLUMN_ADDRESS);
    }
    COLUMN_VALUE(uint32_t, row, column) = number;
    return number >= (column->flags & COLUMN_REQUIRED ? 1 : 0) && number <= UINT32_MAX;
}

/* The functions below return what is wrong, or NULL. */
static char *read_table(sqlite3 *database, Profile *profile, ProfileTable table)
{
    const TableSchema *schema = &SCHEMA[table];
    g_autoptr(GString) sql = g_string_new("SELECT id");
    int64_t version = query_number(database, "PRAGMA user_version");
    for (const Column *column = schema->columns; column->name; column++)
        g_string_append_printf(sql, ", %s", version < 2 && (column->flags & COLUMN_SINCE_2) ? "0" : column->name);
    g_string_append_printf(sql, " FROM %s ORDER BY id", schema->name);

    g_autoptr(sqlite3_stmt) select = prepare(database, sql->str);
    int status = SQLITE_ERROR;
    while (select && (status = sqlite3_step(select)) == SQLITE_ROW) {
        ProfileId id = profile_count(profile, table) + 1;
        if (sqlite3_column_int64(select, 0) != id)
            return g_strdup_printf("%s %u is missing", schema->name, id);
        g_array_set_size(profile->tables[table], id);
        ProfileId *row = profile_row(profile, table, id);
        *row = id;
        for (const Column *column = schema->columns; column->name; column++)
            if (!read_value(profile, select, column - schema->columns + 1, column, row))
                return g_strdup_printf("%s %u has a bad %s", schema->name, id, column->name);
    }
    return status == SQLITE_DONE ? NULL : g_strdup(sqlite3_errmsg(database));
}

static char *check_column(const Profile *profile, ProfileTable table, const Column *column)
{
    /* Amounts are added up by every report; points in time are not. */
    bool is_amount = column->type == COLUMN_U64 && !(column->flags & COLUMN_ADDRESS) &&
                     !g_strv_contains((const char *[]){"time_ns", "start_ns", "end_ns", NULL}, column->name);
    uint64_t sum = 0;
    for (ProfileId id = 1; id <= profile_count(profile, table); id++) {
        const void *row = profile_row(profile, table, id);
        if (is_amount && (sum += COLUMN_VALUE(uint64_t, row, column)) > INT64_MAX / 4)
            return g_strdup_printf("%s.%s is impossibly large", SCHEMA[table].name, column->name);
        if (column->type != COLUMN_REFERENCE)
            continue;
        ProfileId last =
            table == TABLE_STACK && column->target == TABLE_STACK ? id - 1 : profile_count(profile, column->target);
        if (COLUMN_VALUE(ProfileId, row, column) > last)
            return g_strdup_printf("%s %u has a bad %s", SCHEMA[table].name, id, column->name);
    }
    return NULL;
}

static char *check_locations(const Profile *profile)
{
    ProfileId frame = 0;
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION) {
        if (location->frame != frame && location->frame != frame + 1)
            break;
        frame = location->frame;
        if (location->id == profile_count(profile, TABLE_LOCATION) && frame == profile_count(profile, TABLE_FRAME))
            return NULL;
    }
    return profile_count(profile, TABLE_FRAME) ? g_strdup("its frames and locations do not match") : NULL;
}

static char *read_tables(sqlite3 *database, Profile *profile)
{
    /* A view, virtual table or generated column would run the file's own SQL. */
    if (query_number(database, "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND (rootpage = 0 OR EXISTS "
                               "(SELECT 1 FROM pragma_table_xinfo(sqlite_master.name) WHERE hidden))") > 0)
        return g_strdup("it has a computed table or column");

    char *damage = NULL;
    for (int table = 0; !damage && table < TABLE_COUNT; table++)
        if (SCHEMA[table].life != ROWS_TIMELINE)
            damage = read_table(database, profile, table);
    for (int table = 0; table < TABLE_COUNT; table++)
        for (const Column *column = SCHEMA[table].columns; !damage && column->name; column++)
            damage = check_column(profile, table, column);
    if (!damage && profile_count(profile, TABLE_RUN) != 1)
        damage = g_strdup("it describes no single run");
    return damage ? damage : check_locations(profile);
}

Profile *profile_read(const char *path, GError **error)
{
    if (!check_readable(path, error))
        return NULL;

    g_autofree char *plain_path = schema_sqlite_path(path);
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(plain_path, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, PROFILE_SQLITE_VFS)) {
        g_set_error(error, PROFILE_ERROR, 0, "cannot open %s: %s", path, sqlite3_errmsg(database));
        return NULL;
    }
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    if (!check_format(database, path, error))
        return NULL;

    g_autoptr(Profile) profile = profile_create();
    g_autofree char *damage = read_tables(database, profile);
    if (damage) {
        g_set_error(error, PROFILE_ERROR, 0, "%s is damaged: %s", path, damage);
        return NULL;
    }
    return g_steal_pointer(&profile);
}
