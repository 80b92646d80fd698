#include "report/tree/locations.h"

#include <sys/stat.h>

#include "base/text/display_text.h"
#include "base/text/text_hash.h"

struct LocationTable {
    FunctionTable *functions;
    Granularity granularity;
    GHashTable *locations;   /* A set. */
    GHashTable *files;       /* By path as shown. */
    GHashTable *definitions; /* Function -> Location */
    GHashTable *raw_texts;   /* A set, so that equal texts have one address. */

    /* Of the present profile, by id: */
    const Profile *profile;
    SourceFile **sources;
    Function **function_rows;       /* Once needed. */
    const Location **location_rows; /* Once needed. */
    const char **frame_hex;
};

static guint location_hash(gconstpointer data)
{
    const Location *location = data;
    return number_key_hash(
        NUMBER_KEY(((uintptr_t)location->function * 31 + (uintptr_t)location->file + location->line) * 31 +
                   (uintptr_t)location->system_call + location->code.address));
}

/* A Location has no padding. */
static gboolean location_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(Location)) == 0;
}

static void file_destroy(gpointer data)
{
    SourceFile *file = data;
    g_free(file->path);
    g_free(file->raw_path);
    g_free(file->sha256);
    g_free(file->binary);
    g_ptr_array_unref(file->lines);
    g_free(file);
}

LocationTable *location_table_create(FunctionTable *functions, Granularity granularity)
{
    LocationTable *table = g_new(LocationTable, 1);
    *table = (LocationTable){
        .functions = functions,
        .granularity = granularity,
        .locations = g_hash_table_new_full(location_hash, location_equal, g_free, NULL),
        .files = g_hash_table_new_full(text_hash, g_str_equal, NULL, file_destroy),
        .definitions = g_hash_table_new(NULL, NULL),
        .raw_texts = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL),
    };
    return table;
}

static void forget_profile(LocationTable *table)
{
    g_free(table->sources);
    g_free(table->function_rows);
    g_free(table->location_rows);
    g_free(table->frame_hex);
}

void location_table_destroy(LocationTable *table)
{
    if (!table)
        return;
    forget_profile(table);
    g_hash_table_unref(table->locations);
    g_hash_table_unref(table->files);
    g_hash_table_unref(table->definitions);
    g_hash_table_unref(table->raw_texts);
    g_free(table);
}

static const Location *intern(LocationTable *table, const Location *key)
{
    Location *location = g_hash_table_lookup(table->locations, key);
    if (!location)
        g_hash_table_add(table->locations, location = g_memdup2(key, sizeof *key));
    return location;
}

const Location *location_of_function(LocationTable *table, Function *function)
{
    return intern(table, &(Location){.function = function});
}

static SourceFile *intern_file(LocationTable *table, const SourceRow *source)
{
    g_autofree char *path = display_text(source->path);
    SourceFile *file = g_hash_table_lookup(table->files, path);
    if (!file) {
        file = g_new(SourceFile, 1);
        *file = (SourceFile){g_steal_pointer(&path), g_strdup(source->path), .lines = g_ptr_array_new()};
        g_hash_table_insert(table->files, file->path, file);
    }
    if (!file->sha256)
        file->sha256 = g_strdup(source->sha256);
    else if (source->sha256 && !g_str_equal(file->sha256, source->sha256))
        file->sha256[0] = '\0';
    return file;
}

static Function *function_of(LocationTable *table, ProfileId id)
{
    if (!table->function_rows[id])
        table->function_rows[id] = function_table_host(table->functions, table->profile, id);
    return table->function_rows[id];
}

static void add_sources(LocationTable *table, const Profile *profile)
{
    PROFILE_FOR_EACH (SourceRow, source, profile, TABLE_SOURCE)
        table->sources[source->id] = intern_file(table, source);
    PROFILE_FOR_EACH (FunctionRow, row, profile, TABLE_FUNCTION) {
        SourceFile *file = table->sources[row->source];
        if (file && !file->binary)
            file->binary = g_strdup(profile_function_module(profile, row->id)->path);
        if (!file || !row->line)
            continue;
        Location definition = {function_of(table, row->id), .file = file, .line = row->line};
        g_hash_table_insert(table->definitions, definition.function, (gpointer)intern(table, &definition));
    }
}

void location_table_begin_profile(LocationTable *table, const Profile *profile)
{
    forget_profile(table);
    table->profile = profile;
    table->sources = g_new0(SourceFile *, profile_count(profile, TABLE_SOURCE) + 1);
    table->function_rows = g_new0(Function *, profile_count(profile, TABLE_FUNCTION) + 1);
    table->location_rows = g_new0(const Location *, profile_count(profile, TABLE_LOCATION) + 1);
    table->frame_hex = g_new0(const char *, profile_count(profile, TABLE_FRAME) + 1);
    if (table->granularity >= BY_LINE)
        add_sources(table, profile);
    if (table->granularity == BY_INSTRUCTION)
        PROFILE_FOR_EACH (InstructionRow, row, profile, TABLE_INSTRUCTION)
            table->frame_hex[row->frame] = row->hex;
}

static const char *keep_raw(LocationTable *table, const char *text)
{
    char *kept = text ? g_hash_table_lookup(table->raw_texts, text) : NULL;
    if (text && !kept)
        g_hash_table_add(table->raw_texts, kept = g_strdup(text));
    return kept;
}

static CodeAddress code_at(LocationTable *table, const LocationRow *row)
{
    const Profile *profile = table->profile;
    LocationSpan locations = profile_frame_locations(profile, row->frame);
    const ModuleRow *module = profile_frame_module(profile, row->frame);
    if (row != locations.first)
        return (CodeAddress){0};
    return (CodeAddress){.owner = function_of(table, locations.first[locations.count - 1].function),
                         .module = keep_raw(table, module->name),
                         .path = keep_raw(table, module->path),
                         .build_id = keep_raw(table, module->build_id),
                         .hex = keep_raw(table, table->frame_hex[row->frame]),
                         .address = profile_frame(profile, row->frame)->address,
                         .machine = hot_bytes_machine(profile),
                         .kind = module->kind};
}

const Location *location_of_row(LocationTable *table, const LocationRow *row)
{
    if (table->location_rows[row->id])
        return table->location_rows[row->id];
    Location key = {.function = function_of(table, row->function)};
    /* Assembly has lines but no declaration. */
    key.function->has_lines |= row->line > 0;
    if (label_may_have_system_call(key.function->label.kind))
        key.system_call = function_table_text(table->functions, profile_frame_module(table->profile, row->frame)->path);
    if (row->line && (key.file = table->sources[row->source]))
        key.line = row->line;
    if (table->granularity == BY_INSTRUCTION)
        key.code = code_at(table, row);
    return table->location_rows[row->id] = intern(table, &key);
}

const Location *location_of_seen_row(const LocationTable *table, const LocationRow *row)
{
    return table->location_rows[row->id];
}

const Location *location_of_definition(const LocationTable *table, const Function *function)
{
    return g_hash_table_lookup(table->definitions, function);
}

SourceFile *location_table_file(const LocationTable *table, const char *path)
{
    return path ? g_hash_table_lookup(table->files, path) : NULL;
}

bool source_file_is_newer_than_binary(const SourceFile *file)
{
    struct stat source, binary;
    return file->binary && stat(file->raw_path, &source) == 0 && stat(file->binary, &binary) == 0 &&
           source.st_mtime > binary.st_mtime;
}
