#include "sampler/ptrace/children.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct ChildFinder {
    GHashTable *own;   /* gpprof's children from before it began adopting; NULL if it does not adopt. */
    GHashTable *asked; /* The processes whose parents were looked up since the last thorough search. */
    bool kernel_lists_children, had_news;
    int load_fd;
    uint64_t newest_id;
};

/* Appends the children of `parents`, among the processes that are not yet in `asked`. */
static void search(GHashTable *parents, GHashTable *asked, GArray *pids)
{
    g_autoptr(GArray) all = proc_list_parentage(asked);
    for (guint i = 0; i < all->len; i++)
        if (g_hash_table_contains(parents, NUMBER_KEY(g_array_index(all, Parentage, i).parent_pid)))
            g_array_append_val(pids, g_array_index(all, Parentage, i).pid);
}

static GArray *children_of_gpprof(const ChildFinder *finder)
{
    GArray *pids = proc_id_list();
    if (finder->kernel_lists_children) {
        proc_list_children(getpid(), getpid(), pids);
    } else {
        g_autoptr(GHashTable) self = g_hash_table_new(NULL, NULL);
        g_hash_table_add(self, NUMBER_KEY(getpid()));
        search(self, NULL, pids);
    }
    return pids;
}

ChildFinder *child_finder_create(bool adopt)
{
    ChildFinder *finder = g_new0(ChildFinder, 1);
    g_autoptr(GString) listing = proc_read(getpid(), getpid(), "children");
    finder->kernel_lists_children = listing != NULL;
    finder->asked = g_hash_table_new(NULL, NULL);
    finder->load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    if (adopt && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0) {
        g_autoptr(GArray) pids = children_of_gpprof(finder);
        finder->own = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < pids->len; i++)
            g_hash_table_add(finder->own, NUMBER_KEY(g_array_index(pids, uint32_t, i)));
    }
    return finder;
}

void child_finder_destroy(ChildFinder *finder)
{
    if (!finder)
        return;
    if (finder->own) {
        prctl(PR_SET_CHILD_SUBREAPER, 0);
        g_hash_table_unref(finder->own);
    }
    if (finder->load_fd >= 0)
        close(finder->load_fd);
    g_hash_table_unref(finder->asked);
    g_free(finder);
}

/* The last field of /proc/loadavg; 0 if it is not known. */
static uint64_t read_newest_id(const ChildFinder *finder)
{
    char load[128] = "";
    const char *field = pread(finder->load_fd, load, sizeof load - 1, 0) > 0 ? strrchr(load, ' ') : NULL;
    return field ? strtoull(field, NULL, 10) : 0;
}

/* A process has its id a moment before it is listed, so news lasts for two calls. */
bool child_finder_take_news(ChildFinder *finder)
{
    uint64_t newest_id = read_newest_id(finder);
    bool had_news = finder->had_news;
    finder->had_news = !newest_id || newest_id != finder->newest_id;
    finder->newest_id = newest_id;
    return had_news || finder->had_news;
}

bool child_finder_has_news(const ChildFinder *finder)
{
    return finder->had_news || read_newest_id(finder) != finder->newest_id;
}

void child_finder_expect(ChildFinder *finder)
{
    finder->had_news = true;
}

void child_finder_list_of_thread(const ChildFinder *finder, uint32_t pid, uint32_t tid, GArray *pids)
{
    if (finder->kernel_lists_children)
        proc_list_children(pid, tid, pids);
}

void child_finder_list_others(const ChildFinder *finder, GHashTable *parents, bool thorough, GArray *pids)
{
    if (thorough)
        g_hash_table_remove_all(finder->asked);
    if (!finder->kernel_lists_children)
        search(parents, finder->asked, pids);
    if (!finder->own || !(thorough || finder->kernel_lists_children))
        return;
    g_autoptr(GArray) children = children_of_gpprof(finder);
    for (guint i = 0; i < children->len; i++)
        if (!g_hash_table_contains(finder->own, NUMBER_KEY(g_array_index(children, uint32_t, i))))
            g_array_append_val(pids, g_array_index(children, uint32_t, i));
}

void child_finder_reap(const ChildFinder *finder, uint32_t pid, const ProcStat *stat)
{
    if (finder->own && (pid_t)stat->parent_pid == getpid() && !g_hash_table_contains(finder->own, NUMBER_KEY(pid)))
        waitpid(pid, NULL, WNOHANG | __WALL);
}
