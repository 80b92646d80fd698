#include "report/tree/function_table.h"

#include "base/pointer_array.h"
#include "base/text/display_text.h"
#include "base/text/text_hash.h"
#include "report/code/python_code.h"

typedef struct {
    enum { LABEL, HOST_FUNCTION, TASK } kind;
    const char *file, *binary; /* Among the table's texts, so their addresses tell them apart. */
    const char *name, *signature;
} Identity;

struct FunctionTable {
    Pool *pool;
    GPtrArray *functions;
    GHashTable *by_identity;
    GStringChunk *identity_names;
    GHashTable *texts; /* As given -> as shown, for what many functions share. */
    bool mangled;
};

static guint identity_hash(gconstpointer data)
{
    const Identity *identity = data;
    return number_key_hash(NUMBER_KEY((uintptr_t)identity->file * 31 + (uintptr_t)identity->binary)) +
           text_hash(identity->name) * 31 + text_hash(identity->signature);
}

static gboolean identity_equal(gconstpointer a, gconstpointer b)
{
    const Identity *left = a, *right = b;
    return left->kind == right->kind && left->file == right->file && left->binary == right->binary &&
           g_str_equal(left->name, right->name) && g_str_equal(left->signature, right->signature);
}

FunctionTable *function_table_create(Pool *pool)
{
    FunctionTable *table = POOL_NEW(pool, FunctionTable, 1);
    table->pool = pool;
    table->functions = pool_pointers(pool);
    table->by_identity = pool_table(pool, g_hash_table_new_full(identity_hash, identity_equal, g_free, NULL));
    table->identity_names = POOL_OWN(pool, g_string_chunk_new(1 << 16), g_string_chunk_free);
    table->texts = pool_table(pool, g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free));
    return table;
}

const GPtrArray *function_table_all(const FunctionTable *table)
{
    return table->functions;
}

void function_table_keep_mangled(FunctionTable *table)
{
    table->mangled = true;
}

const char *function_table_text(FunctionTable *table, const char *text)
{
    char *shown = text ? g_hash_table_lookup(table->texts, text) : NULL;
    if (text && !shown)
        g_hash_table_insert(table->texts, g_strdup(text), shown = display_text(text));
    return shown;
}

/* The name, signature and symbol of `given` are raw; its other text is the table's. */
static Function *intern(FunctionTable *table, Identity identity, Function given)
{
    Function *function = g_hash_table_lookup(table->by_identity, &identity);
    if (function)
        return function;
    Pool *pool = table->pool;
    function = pool_own_memory(pool, g_memdup2(&given, sizeof given));
    function->name = function->plain_name = pool_own_memory(pool, display_text(given.name));
    function->signature = given.signature ? pool_own_memory(pool, display_text(given.signature)) : function->name;
    function->symbol = function_table_text(table, given.symbol);
    function->number = table->functions->len;
    function->depth = NOT_IN_GRAPH;
    function->callers = pool_pointers(pool);
    function->callees = pool_pointers(pool);
    g_ptr_array_add(table->functions, function);
    identity.name = g_string_chunk_insert(table->identity_names, identity.name);
    identity.signature = g_string_chunk_insert(table->identity_names, identity.signature);
    g_hash_table_insert(table->by_identity, g_memdup2(&identity, sizeof identity), function);
    return function;
}

Function *function_table_label(FunctionTable *table, LabelKind kind)
{
    return function_table_label_with(table, (Label){.kind = kind});
}

Function *function_table_label_with(FunctionTable *table, Label label)
{
    g_autofree char *name = label_name(label);
    label.argument = function_table_text(table, label.argument);
    return intern(table, (Identity){LABEL, .name = name, .signature = ""}, (Function){.name = name, .label = label});
}

/* Python's namesakes are told apart by where they are. Every module's top level has one name, so it always says that.
 */
static void place_python_function(Pool *pool, Function *function, uint32_t line)
{
    const char *path = python_short_path(function->file);
    bool is_top_level = g_str_equal(function->name, PYTHON_TOP_LEVEL);
    g_autofree char *place = is_top_level ? g_strdup(path) : g_strdup_printf("%s:%u", path, (unsigned)line);
    function->signature = pool_own_memory(pool, g_strdup_printf("%s (%s)", function->name, place));
    function->name = is_top_level ? function->signature : function->name;
}

Function *function_table_host(FunctionTable *table, const Profile *profile, ProfileId function)
{
    const FunctionRow *row = profile_function(profile, function);
    const ModuleRow *module = profile_module(profile, row->module);
    if (module->kind == MODULE_LABEL)
        return function_table_label_with(table, module->label);

    const char *file = profile_function_file(profile, function);
    /* Only a full path shows that functions in two binaries are one, as a header's are. */
    bool in_python = module->kind == MODULE_PYTHON;
    const char *binary = in_python || (file && g_path_is_absolute(file)) ? ""
                         : module->build_id                              ? module->build_id
                                                                         : module->path;
    const char *shown_file = function_table_text(table, file);
    Identity identity = {HOST_FUNCTION, shown_file, function_table_text(table, binary), row->name,
                         row->signature ? row->signature : ""};
    guint known = table->functions->len;
    Function *shown = intern(table, identity,
                             (Function){.name = (char *)(table->mangled && row->symbol ? row->symbol : row->name),
                                        .signature = (char *)row->signature,
                                        .symbol = row->symbol,
                                        .module = (char *)function_table_text(table, module->name),
                                        .file = (char *)shown_file,
                                        .module_path = function_table_text(table, module->path),
                                        .language = function_table_text(table, row->language),
                                        .in_python = in_python,
                                        .has_lines = row->line > 0,
                                        .nameless = profile_function_is_nameless(profile, function)});
    if (shown->number == known && in_python && file)
        place_python_function(table->pool, shown, row->line);
    return shown;
}

Function *function_table_task(FunctionTable *table, const TaskRow *task)
{
    g_autofree char *name = g_strconcat(GPU_PREFIX, table->mangled ? task->symbol : task->name, NULL);
    g_autofree char *signature = task->signature ? g_strconcat(GPU_PREFIX, task->signature, NULL) : NULL;
    return intern(table, (Identity){TASK, .name = task->symbol, .signature = task->code ? task->code : ""},
                  (Function){.name = name,
                             .signature = signature,
                             .code = function_table_text(table, task->code),
                             .options = function_table_text(table, task->options),
                             .on_gpu = true});
}

enum {
    WITH_SIGNATURE = 1,
    WITH_MODULE = 2,
    WITH_FILE = 4,
    WITH_PATH = 8,
    WITH_NUMBER = 16,
    WITH_OPTIONS = 32,
    WITH_CODE = 64
};
enum { LONGEST_OPTIONS = 48, CODE_DIGITS = 6 };

/* The ways to tell namesakes apart, shortest first. The last always succeeds. */
static const unsigned SCHEMES[] = {WITH_SIGNATURE,
                                   WITH_MODULE,
                                   WITH_FILE,
                                   WITH_SIGNATURE | WITH_MODULE,
                                   WITH_SIGNATURE | WITH_FILE,
                                   WITH_SIGNATURE | WITH_MODULE | WITH_PATH,
                                   WITH_OPTIONS,
                                   WITH_CODE,
                                   WITH_SIGNATURE | WITH_NUMBER};

static char *qualified_name(const Function *function, unsigned parts, unsigned number)
{
    bool by_path_alone = function->in_python && (parts & WITH_PATH);
    GString *name = g_string_new(by_path_alone            ? function->plain_name
                                 : parts & WITH_SIGNATURE ? function->signature
                                                          : function->name);
    if ((parts & WITH_MODULE) && function->module && !function->in_python)
        g_string_append_printf(name, " (%s)", function->module);
    if ((parts & (WITH_FILE | WITH_PATH)) && function->file)
        g_string_append_printf(name, " (%s)", parts & WITH_PATH ? function->file : basename(function->file));
    if ((parts & WITH_OPTIONS) && function->options && strlen(function->options) <= LONGEST_OPTIONS)
        g_string_append_printf(name, " (%s)", function->options);
    if ((parts & WITH_CODE) && function->code)
        g_string_append_printf(name, " (program %.*s)", CODE_DIGITS, function->code);
    if (parts & WITH_NUMBER)
        g_string_append_printf(name, " #%u", number);
    return g_string_free(name, FALSE);
}

char **function_possible_names(const Function *function)
{
    char **names = g_new0(char *, G_N_ELEMENTS(SCHEMES) + 1);
    names[0] = g_strdup(function->name);
    for (size_t i = 1; i < G_N_ELEMENTS(SCHEMES); i++)
        names[i] = qualified_name(function, SCHEMES[i - 1], 0);
    return names;
}

static bool tells_apart(const GPtrArray *namesakes, unsigned parts)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < namesakes->len; i++)
        if (!g_hash_table_add(names, qualified_name(namesakes->pdata[i], parts, i + 1)))
            return false;
    return true;
}

static void rename_namesakes(Pool *pool, const GPtrArray *namesakes)
{
    size_t scheme = 0;
    while (scheme + 1 < G_N_ELEMENTS(SCHEMES) && !tells_apart(namesakes, SCHEMES[scheme]))
        scheme++;
    for (guint i = 0; i < namesakes->len; i++) {
        Function *function = namesakes->pdata[i];
        function->name = pool_own_memory(pool, qualified_name(function, SCHEMES[scheme], i + 1));
    }
}

/* The folder of libraries beside Python's interpreter, which conda fills; NULL with no Python. The caller frees it. */
static char *python_libraries(const GPtrArray *functions)
{
    ARRAY_FOR_EACH (const Function, function, functions) {
        if (!function->in_python || !function->module_path)
            continue;
        g_autofree char *folder = g_path_get_dirname(function->module_path), *prefix = g_path_get_dirname(folder);
        return g_build_filename(prefix, "lib/", NULL);
    }
    return NULL;
}

static void mark_ready_built(GPtrArray *functions)
{
    g_autofree char *libraries = python_libraries(functions);
    ARRAY_FOR_EACH (Function, function, functions)
        function->needs_no_build = function->in_python || (libraries && function->module_path &&
                                                           (g_str_has_prefix(function->module_path, libraries) ||
                                                            function_owner(function, function->file) != OWNER_USER));
}

GPtrArray *function_table_finish(FunctionTable *table)
{
    mark_ready_built(table->functions);
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(text_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    GPtrArray *shown = pool_pointers(table->pool);
    ARRAY_FOR_EACH (Function, function, table->functions) {
        if (function->depth == NOT_IN_GRAPH && !function->detail)
            continue;
        g_ptr_array_add(shown, function);
        GPtrArray *namesakes = g_hash_table_lookup(by_name, function->name);
        if (!namesakes)
            g_hash_table_insert(by_name, function->name, namesakes = g_ptr_array_new());
        g_ptr_array_add(namesakes, function);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_name);
    for (GPtrArray *namesakes; g_hash_table_iter_next(&each, NULL, (gpointer *)&namesakes);)
        if (namesakes->len > 1)
            rename_namesakes(table->pool, namesakes);
    return shown;
}
