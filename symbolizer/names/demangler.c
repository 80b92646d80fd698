#include "symbolizer/names/demangler.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* Or libiberty.h declares it again, differently from glibc. */
#include <libiberty/demangle.h>

#include "base/nursery.h"
#include "base/text_hash.h"
#include "base/worker.h"

/* Back references let a short symbol stand for an exponentially long name. */
enum { DEMANGLED_LENGTH_LIMIT = 256 * 1024, ALLOWANCE_MS = 200 };

typedef struct {
    GString *text;
    jmp_buf too_long; /* The callback has no other way to stop the demangler. */
} Output;

static void output_append(const char *piece, size_t length, void *data)
{
    Output *output = data;
    if (output->text->len + length > DEMANGLED_LENGTH_LIMIT)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, piece, (gssize)length);
}

static bool output_fill(Output *output, Demangling kind, const char *symbol)
{
    if (setjmp(output->too_long))
        return false;
    if (kind == DEMANGLE_RUST)
        return rust_demangle_callback(symbol, 0, output_append, output);
    /* The demangler's own limit refuses symbols over 1 KB, which templates exceed. */
    int options = DMGL_ANSI | (kind == DEMANGLE_CPP_NAME ? 0 : DMGL_PARAMS) |
                  (kind == DEMANGLE_CPP_PREFIX ? 0 : DMGL_NO_RECURSE_LIMIT);
    return cplus_demangle_v3_callback(symbol, options, output_append, output);
}

static char *demangle_here(Demangling kind, const char *symbol)
{
    Output output = {.text = g_string_new(NULL)};
    bool succeeded = output_fill(&output, kind, symbol);
    return g_string_free(output.text, !succeeded || !output.text->len);
}

/* A request is the kind as a digit, then the symbol. The reply is the name, or empty. */
static bool answer(G_GNUC_UNUSED void **state, ByteReader request, G_GNUC_UNUSED Descriptors descriptors,
                   GByteArray *reply)
{
    const char *question = byte_reader_string(&request);
    g_autofree char *name = demangle_here(question[0] - '0', question + 1);
    if (name)
        g_byte_array_append(reply, (const guint8 *)name, strlen(name));
    return false;
}

static const WorkerRole DEMANGLER = {"demangler", ALLOWANCE_MS, answer, NULL};

static char *demangle_in_worker(Demangling kind, const char *symbol)
{
    static GMutex lock;
    static Worker *worker;
    static GHashTable *known; /* question -> name or NULL. Callers ask again for each instruction of a kernel. */
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!worker) {
        worker = worker_create(&DEMANGLER);
        known = g_hash_table_new(text_hash, g_str_equal);
    }
    g_autofree char *question = g_strdup_printf("%d%s", kind, symbol);
    gpointer name = NULL;
    if (g_hash_table_lookup_extended(known, question, NULL, &name))
        return g_strdup(name);
    g_autoptr(GByteArray) request = g_byte_array_new();
    g_autoptr(GByteArray) reply = g_byte_array_new();
    g_byte_array_append(request, (const guint8 *)question, strlen(question) + 1);
    if (worker_ask(worker, request, NO_DESCRIPTORS, reply) && reply->len)
        name = g_strndup((const char *)reply->data, reply->len);
    g_hash_table_insert(known, g_steal_pointer(&question), name);
    return g_strdup(name);
}

char *demangle(Demangling kind, const char *symbol)
{
    return nursery_is_running() ? demangle_in_worker(kind, symbol) : demangle_here(kind, symbol);
}
