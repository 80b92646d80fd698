#include "symbolizer/elf/debug_server.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system/watchdog.h"

enum {
    DEFAULT_STALL_SECONDS = 4, /* The client's own default is 90, three times over. */
    DEFAULT_TOTAL_SECONDS = 60,
    PROGRESS_BYTES = 100 * 1024, /* Less than this is no progress, as in the client. */
};

/* The client is loaded only when it is needed: it brings some thirty libraries, which would slow every start. */
static struct {
    __typeof__(debuginfod_begin) *begin;
    __typeof__(debuginfod_set_progressfn) *set_progress;
    __typeof__(debuginfod_find_debuginfo) *find;
    debuginfod_client *handle;
} client;

static GMutex turn; /* Held for a whole request; guards `client` and `patience`. */
static struct {
    gint64 spent_us, wasted_us; /* The latter on requests that brought nothing. */
    bool exhausted, complained;
} unshared_patience, *patience;

/* Runs before any fork, so that a new worker knows what the worker before it had learned of the servers. */
__attribute__((constructor)) static void patience_share(void)
{
    void *shared = mmap(NULL, sizeof *patience, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    patience = shared == MAP_FAILED ? &unshared_patience : shared;
}

/* A request has a thread of its own, since the client cannot be stopped while it looks up a host's name. Once a request
 * has been abandoned, no more are made. */
static struct {
    GMutex lock;
    GCond changed;
    char *build_id, *path;
    int status;
    long bytes;
    gint64 progress_us;
    bool finished, abandoned;
} request;

static int progress_note(G_GNUC_UNUSED debuginfod_client *handle, long bytes, G_GNUC_UNUSED long total)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&request.lock);
    if (bytes - request.bytes >= PROGRESS_BYTES) {
        request.bytes = bytes;
        request.progress_us = g_get_monotonic_time();
    }
    return request.abandoned;
}

static bool client_load(void)
{
    void *library = client.handle ? NULL : dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_LOCAL);
    if (library && (client.begin = dlsym(library, "debuginfod_begin")) &&
        (client.set_progress = dlsym(library, "debuginfod_set_progressfn")) &&
        (client.find = dlsym(library, "debuginfod_find_debuginfo")) && (client.handle = client.begin()))
        client.set_progress(client.handle, progress_note);
    return client.handle != NULL;
}

static gpointer request_run(G_GNUC_UNUSED gpointer unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    char *path = NULL;
    int fd = client.find(client.handle, (const unsigned char *)request.build_id, 0, &path);
    if (fd >= 0)
        close(fd);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&request.lock);
    request.path = path;
    request.status = MIN(fd, 0);
    request.finished = true;
    g_cond_signal(&request.changed);
    return NULL;
}

/* As in the client, 0 or less lifts the limit. */
static gint64 limit_us(const char *variable, int default_seconds)
{
    const char *text = g_getenv(variable);
    gint64 seconds = text && text[0] ? g_ascii_strtoll(text, NULL, 10) : default_seconds;
    return (seconds > 0 ? MIN(seconds, INT_MAX) : INT_MAX) * G_USEC_PER_SEC;
}

static void complain(Damage *damage, const char *what, const char *detail)
{
    if (!patience->complained && !damage->phrase) {
        damage_note(damage, "debuginfod %s (%s); other modules may lack them too", what, detail);
        patience->complained = true;
    }
}

static void give_up(Damage *damage, const char *what, const char *detail)
{
    patience->exhausted = true;
    complain(damage, what, detail);
}

static char *request_make(const char *build_id, Damage *damage)
{
    gint64 start_us = g_get_monotonic_time(), stall_us = limit_us("DEBUGINFOD_TIMEOUT", DEFAULT_STALL_SECONDS);
    gint64 end_us = start_us + limit_us("DEBUGINFOD_MAXTIME", DEFAULT_TOTAL_SECONDS) - patience->spent_us;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&request.lock);
    g_free(request.build_id);
    request.build_id = g_strdup(build_id);
    request.bytes = 0;
    request.progress_us = start_us;
    request.finished = false;
    GThread *thread = g_thread_try_new("debuginfod", request_run, NULL, NULL);
    if (!thread) {
        give_up(damage, "could not be asked", "no thread could be started");
        return NULL;
    }
    g_thread_unref(thread);
    watchdog_allow_for_wait(MAX(end_us - start_us, 0) / 1000);
    while (!request.finished && g_get_monotonic_time() < MIN(end_us, request.progress_us + stall_us))
        g_cond_wait_until(&request.changed, &request.lock, MIN(end_us, request.progress_us + stall_us));

    gint64 now_us = g_get_monotonic_time();
    request.abandoned = !request.finished;
    patience->spent_us += now_us - start_us;
    patience->wasted_us += request.path ? 0 : now_us - start_us;
    if (now_us >= end_us)
        give_up(damage, "took too long", "raise DEBUGINFOD_MAXTIME, or unset DEBUGINFOD_URLS");
    else if (request.abandoned || patience->wasted_us > 2 * stall_us)
        give_up(damage, "did not answer in time", "raise DEBUGINFOD_TIMEOUT, or unset DEBUGINFOD_URLS");
    else if (request.status < 0 && request.status != -ENOENT) /* Another of the servers may still be of use. */
        complain(damage, "failed", g_strerror(-request.status));
    return g_steal_pointer(&request.path);
}

/* What earlier runs fetched serves even when the servers are out of reach. An empty file records a miss. */
static char *cache_find(const char *build_id)
{
    const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH");
    g_autofree char *path =
        chosen ? g_build_filename(chosen, build_id, "debuginfo", NULL)
               : g_build_filename(g_get_user_cache_dir(), "debuginfod_client", build_id, "debuginfo", NULL);
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0 ? g_steal_pointer(&path) : NULL;
}

char *debug_server_fetch(BuildId id, Damage *damage)
{
    enum { BUILD_ID_LIMIT = 64 }; /* The client refuses longer ones. */
    const char *urls = g_getenv("DEBUGINFOD_URLS");
    if (!urls || !urls[strspn(urls, " ")] || !id.size || id.size > BUILD_ID_LIMIT)
        return NULL;
    g_autofree char *build_id = build_id_text(id);
    char *cached = cache_find(build_id);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turn);
    if (cached || patience->exhausted)
        return cached;
    if (client_load())
        return request_make(build_id, damage);
    give_up(damage, "could not be asked", "install " DEBUGINFOD_SONAME ", or unset DEBUGINFOD_URLS");
    return NULL;
}
