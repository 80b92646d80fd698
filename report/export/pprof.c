/* Messages that follow one another read as one, so each item is written as a Profile of its own, when first needed. */
#include "base/text_hash.h"
#include "base/word_table.h"
#include "pprof.pb-c.h"
#include "report/export/exports.h"
#include "report/export/gzip_stream.h"

/* Every file has them all, so that pprof can compare any two. */
enum { TIME, CPU, GPU, BLOCKED, OPERATIONS, MEASURES };
static const char *const MEASURE_NAMES[MEASURES] = {"time", "cpu", "gpu", "blocked", "operations"};

/* A function in one file, which pprof takes for a function; with a line, a place in it. */
typedef struct {
    const Function *function;
    const char *file;
    uintptr_t line;
    uint64_t id;
} Item;

typedef struct {
    const LineStacks *stacks;
    GzipStream *stream;
    GByteArray *packed;
    GHashTable *texts, *modules; /* Names, to numbers from 1. */
    GHashTable *functions, *places;
    GArray *place_ids;
} Writer;

#define MESSAGE(Type, type, ...) (&(Pprof__##Type){PROTOBUF_C_MESSAGE_INIT(&pprof__##type##__descriptor), __VA_ARGS__})
#define EMIT(writer, ...) emit(writer, MESSAGE(Profile, profile, __VA_ARGS__))

static void emit(Writer *writer, const Pprof__Profile *part)
{
    g_byte_array_set_size(writer->packed, pprof__profile__get_packed_size(part));
    gzip_stream_write(writer->stream, writer->packed->data, pprof__profile__pack(part, writer->packed->data));
}

static int64_t text_index(Writer *writer, const char *text)
{
    text = text ? text : "";
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->texts, text));
    if (!number) {
        char *copy = g_strdup(text);
        number = g_hash_table_size(writer->texts) + 1;
        g_hash_table_insert(writer->texts, copy, GUINT_TO_POINTER(number));
        EMIT(writer, .n_texts = 1, .texts = &copy);
    }
    return number - 1;
}

/* Rows with no module share a nameless one. */
static uint64_t module_id(Writer *writer, const char *name)
{
    name = name ? name : "";
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->modules, name));
    if (!id) {
        id = g_hash_table_size(writer->modules) + 1;
        g_hash_table_insert(writer->modules, (gpointer)name, GUINT_TO_POINTER(id));
        Pprof__Module *module =
            MESSAGE(Module, module, .id = id, .name_text = text_index(writer, name), .has_functions = true,
                    .has_files = true, .has_lines = true, .has_inlined_functions = true);
        EMIT(writer, .n_modules = 1, .modules = &module);
    }
    return id;
}

static uint64_t function_id(Writer *writer, const Function *function, const char *file)
{
    Item *item = word_table_intern(writer->functions, &(Item){function, file, 0, 0}, sizeof *item, NULL);
    if (!item->id) {
        item->id = g_hash_table_size(writer->functions);
        int64_t name = text_index(writer, function->name), path = text_index(writer, file);
        Pprof__Function *message = MESSAGE(Function, function, .id = item->id, .name_text = name, .file_text = path);
        EMIT(writer, .n_functions = 1, .functions = &message);
    }
    return item->id;
}

static uint64_t place_id(Writer *writer, const Function *function, const LineTime *row)
{
    Item key = {function, row && row->file ? row->file->path : line_stacks_file(writer->stacks, function),
                row ? row->line : 0, 0};
    Item *item = word_table_intern(writer->places, &key, sizeof key, NULL);
    if (!item->id) {
        item->id = g_hash_table_size(writer->places);
        Pprof__Line *line =
            MESSAGE(Line, line, .function_id = function_id(writer, function, key.file), .number = key.line);
        Pprof__Place *place = MESSAGE(Place, place, .id = item->id, .module_id = module_id(writer, function->module),
                                      .n_lines = 1, .lines = &line);
        EMIT(writer, .n_places = 1, .places = &place);
    }
    return item->id;
}

/* The callers' ids are in place already. */
static void write_sample(Writer *writer, const LineStackTime *time, const LineTime *row, uint64_t ns,
                         uint64_t operations)
{
    const Function *function = time->stack->node->function;
    g_array_index(writer->place_ids, uint64_t, 0) = place_id(writer, function, row);
    TimeSplit split = {0};
    time_split_add(&split, function, ns);
    int64_t amounts[MEASURES] = {[TIME] = ns,
                                 [CPU] = split.cpu_ns,
                                 [GPU] = split.gpu_ns,
                                 [BLOCKED] = split.blocked_ns,
                                 [OPERATIONS] = operations};
    Pprof__Tag *tag = MESSAGE(Tag, tag, .key_text = 0);
    if (time->group) {
        tag->key_text = text_index(writer, grouping_name(writer->stacks->analysis->groups->grouping));
        tag->value_text = text_index(writer, time->group->name);
    }
    Pprof__Sample *sample = MESSAGE(Sample, sample, .n_place_ids = writer->place_ids->len,
                                    .place_ids = (uint64_t *)(void *)writer->place_ids->data, .n_amounts = MEASURES,
                                    .amounts = amounts, .n_tags = time->group != NULL, .tags = &tag);
    EMIT(writer, .n_samples = 1, .samples = &sample);
}

/* Each of a kernel's launch paths is divided as the whole kernel is. Its operations go with the hottest line. */
static void write_kernel_lines(Writer *writer, const LineStackTime *time, const GPtrArray *rows)
{
    uint64_t whole_ns = time->stack->node->function->self_ns, passed_ns = 0, given_ns = 0;
    for (guint i = 0; i < rows->len; i++) {
        const LineTime *row = rows->pdata[i];
        passed_ns += row->self_ns;
        uint64_t ns = (uint64_t)((unsigned __int128)time->ns * passed_ns / whole_ns) - given_ns;
        given_ns += ns;
        if (ns || i == 0)
            write_sample(writer, time, row, ns, i == 0 ? time->operations : 0);
    }
}

static void write_time(Writer *writer, const LineStackTime *time)
{
    g_array_set_size(writer->place_ids, 1);
    for (LineStack *caller = time->stack->caller; caller; caller = caller->caller) {
        if (!caller->number)
            caller->number = place_id(writer, caller->node->function, caller->place);
        g_array_append_val(writer->place_ids, caller->number);
    }
    const Function *function = time->stack->node->function;
    if (function->on_gpu && time->ns && !time->stack->place)
        write_kernel_lines(writer, time, line_stacks_rows(writer->stacks, function));
    else
        write_sample(writer, time, time->stack->place, time->ns, time->operations);
}

static void write_comment(Writer *writer, const char *text)
{
    int64_t index = text_index(writer, text);
    EMIT(writer, .n_comment_texts = 1, .comment_texts = &index);
}

static void write_head(Writer *writer, const Analysis *analysis)
{
    text_index(writer, "");
    for (int i = 0; i < MEASURES; i++) {
        int64_t name = text_index(writer, MEASURE_NAMES[i]);
        int64_t unit = text_index(writer, i == OPERATIONS ? "count" : "nanoseconds");
        Pprof__Measure *measure = MESSAGE(Measure, measure, .name_text = name, .unit_text = unit);
        EMIT(writer, .n_measures = 1, .measures = &measure);
    }
    EMIT(writer, .duration_ns = analysis->summary.wall_ns,
         .default_measure_text = text_index(writer, MEASURE_NAMES[TIME]));

    write_comment(writer, analysis->summary.command);
    if (filter_is_active(analysis->filter))
        write_comment(writer, filter_description(analysis->filter));
    for (guint i = 0; i < analysis->summary.notices->len; i++)
        write_comment(writer, analysis->summary.notices->pdata[i]);

    /* The function with the most total time that has a module is nearly always the program's. */
    for (guint i = 0; i < analysis->functions->len && g_hash_table_size(writer->modules) == 0; i++)
        if (((const Function *)analysis->functions->pdata[i])->module)
            module_id(writer, ((const Function *)analysis->functions->pdata[i])->module);
}

void write_pprof(const LineStacks *stacks, FILE *out)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    g_autoptr(GHashTable) texts = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) modules = g_hash_table_new(text_hash, g_str_equal);
    g_autoptr(GHashTable) functions = word_table_create(2), places = word_table_create(3);
    g_autoptr(GArray) place_ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Writer writer = {stacks, gzip_stream_open(out), packed, texts, modules, functions, places, place_ids};
    write_head(&writer, stacks->analysis);
    for (guint i = 0; i < stacks->times->len && !ferror(out); i++)
        write_time(&writer, stacks->times->pdata[i]);
    gzip_stream_close(writer.stream);
}
