#include "symbolizer/names/demangler.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* Or libiberty.h declares it again, differently from glibc. */
#include <libiberty/demangle.h>

#include "base/system/nursery.h"
#include "base/system/watchdog.h"
#include "base/system/worker.h"
#include "base/text/text_hash.h"

/* Back references let a short symbol stand for an exponentially long name. */
enum { DEMANGLED_LENGTH_LIMIT = 256 * 1024, ALLOWANCE_MS = 200, REQUEST_BYTES = 16 * 1024 };

typedef struct {
    Demangling kind;
    const char *symbol;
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

static bool output_fill(void *data)
{
    Output *output = data;
    if (setjmp(output->too_long))
        return false;
    if (output->kind == DEMANGLE_RUST)
        return rust_demangle_callback(output->symbol, 0, output_append, output);
    /* The demangler's own limit refuses symbols over 1 KB, which templates exceed. */
    int options = DMGL_ANSI | (output->kind == DEMANGLE_CPP_NAME ? 0 : DMGL_PARAMS) |
                  (output->kind == DEMANGLE_CPP_PREFIX ? 0 : DMGL_NO_RECURSE_LIMIT);
    return cplus_demangle_v3_callback(output->symbol, options, output_append, output);
}

static char *demangle_here(Demangling kind, const char *symbol)
{
    Output output = {kind, symbol, .text = g_string_new(NULL)};
    bool succeeded = watchdog_attempt(output_fill, &output, ALLOWANCE_MS);
    return g_string_free(output.text, !succeeded || !output.text->len);
}

/* A request is a list of strings, each the kind as a digit and then a symbol. The reply has a name, or "", for each. */
static bool answer(G_GNUC_UNUSED void **state, ByteReader request, G_GNUC_UNUSED Descriptors descriptors,
                   GByteArray *reply)
{
    while (request.left) {
        Demangling kind = byte_reader_unsigned(&request, 1) - '0';
        g_autofree char *name = demangle_here(kind, byte_reader_string(&request));
        g_byte_array_append(reply, (const guint8 *)(name ? name : ""), (name ? strlen(name) : 0) + 1);
    }
    return false;
}

static const WorkerRole DEMANGLER = {"demangler", ALLOWANCE_MS, answer, NULL};

static GMutex lock; /* Guards the next two. */
static Worker *worker;
static GHashTable *known; /* A string of a request -> its name or NULL. */

static GMutexLocker *worker_take(void)
{
    GMutexLocker *locker = g_mutex_locker_new(&lock);
    if (!worker) {
        worker = worker_create(&DEMANGLER);
        known = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    }
    return locker;
}

static char *question_make(Demangling kind, const char *symbol)
{
    return g_strconcat((char[]){'0' + kind, '\0'}, symbol, NULL);
}

static void request_add(GByteArray *request, const char *question)
{
    if (!g_hash_table_contains(known, question))
        g_byte_array_append(request, (const guint8 *)question, strlen(question) + 1);
}

/* Empties `request`. False if the worker failed on one of its symbols: then none becomes known. */
static bool request_send(GByteArray *request)
{
    g_autoptr(GByteArray) reply = g_byte_array_new();
    bool answered = !request->len || worker_ask(worker, request, NO_DESCRIPTORS, reply);
    ByteReader names = {.next = reply->data, .left = reply->len};
    for (ByteReader questions = {.next = request->data, .left = request->len}; answered && questions.left;) {
        const char *name = byte_reader_string(&names);
        g_hash_table_insert(known, g_strdup(byte_reader_string(&questions)), name[0] ? g_strdup(name) : NULL);
    }
    g_byte_array_set_size(request, 0);
    return answered;
}

char *demangle(Demangling kind, const char *symbol)
{
    if (!nursery_is_running())
        return demangle_here(kind, symbol);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = worker_take();
    g_autofree char *question = question_make(kind, symbol);
    g_autoptr(GByteArray) request = g_byte_array_new();
    request_add(request, question);
    if (!request_send(request))
        g_hash_table_insert(known, g_strdup(question), NULL);
    return g_strdup(g_hash_table_lookup(known, question));
}

void demangle_ahead(Demangling kind, const GPtrArray *symbols)
{
    if (!nursery_is_running())
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = worker_take();
    g_autoptr(GByteArray) request = g_byte_array_new();
    for (guint i = 0; i < symbols->len; i++) {
        g_autofree char *question = question_make(kind, symbols->pdata[i]);
        request_add(request, question);
        if (request->len >= REQUEST_BYTES)
            request_send(request);
    }
    request_send(request);
}
