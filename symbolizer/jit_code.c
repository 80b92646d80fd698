#include "symbolizer/jit_code.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/system/proc_files.h"
#include "symbolizer/jit_map.h"

/* File times come from a coarse clock, and a process's start is known to a tick. */
enum { CLOCK_SLACK_S = 1 };

typedef struct {
    CodePoint *point;
    bool named;
} JitPoint;

struct JitCode {
    uint32_t pid;
    ProfileBuilder *builder;
    Namer *namer;

    ProfileId module; /* 0 until the rest is set. */
    JitMap *map;
    GTree *points; /* pc -> JitPoint */
    uint64_t round;
    int folder_fd, map_fd;
    char *map_name;
    uid_t owner;
    time_t started;
};

JitCode *jit_code_create(uint32_t pid, ProfileBuilder *builder, Namer *namer)
{
    JitCode *jit = g_new(JitCode, 1);
    *jit = (JitCode){.pid = pid, .builder = builder, .namer = namer, .folder_fd = -1, .map_fd = -1};
    return jit;
}

static void jit_point_destroy(gpointer point)
{
    code_point_destroy(((JitPoint *)point)->point);
    g_free(point);
}

static void name_points(void *context, uint64_t start, uint64_t end, const char *name)
{
    JitCode *jit = context;
    for (GTreeNode *node; (node = g_tree_lower_bound(jit->points, NUMBER_KEY(start)));) {
        uint64_t pc = (uintptr_t)g_tree_node_key(node);
        JitPoint *point = g_tree_node_value(node);
        if (pc >= end)
            return;
        if (point->named) {
            g_tree_remove(jit->points, NUMBER_KEY(pc));
        } else {
            point->named = true;
            namer_add_jit_name(jit->namer, point->point->frame, name);
        }
        start = pc + 1;
    }
}

/* In a container, the map is named after the last of the process's pids. */
static uint64_t last_number(const char *status, const char *field, uint64_t otherwise)
{
    const char *line = strstr(status, field), *end = line ? strchr(line + 1, '\n') : NULL;
    return end ? g_ascii_strtoull(g_strrstr_len(line, end - line, "\t"), NULL, 10) : otherwise;
}

static time_t start_time(const JitCode *jit)
{
    ProcStat stat;
    struct timespec since_boot;
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    if (!proc_read_stat(jit->pid, jit->pid, &stat))
        return time(NULL) - CLOCK_SLACK_S;
    return time(NULL) - since_boot.tv_sec + (time_t)(stat.start_ticks / sysconf(_SC_CLK_TCK)) - CLOCK_SLACK_S;
}

/* The map's folder is held open, since /proc has nothing once the process has gone. */
static void set_up(JitCode *jit)
{
    g_autoptr(GString) text = proc_read(jit->pid, jit->pid, "status");
    const char *status = text ? text->str : "";
    g_autofree char *folder = g_strdup_printf("/proc/%u/root/tmp", jit->pid);
    jit->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    /* A process that has ended has no root, even while it still has a status. */
    if (jit->folder_fd < 0)
        jit->folder_fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    jit->map_name = g_strdup_printf("perf-%" G_GUINT64_FORMAT ".map", last_number(status, "\nNSpid:\t", jit->pid));
    jit->owner = last_number(status, "\nUid:\t", geteuid());
    jit->started = start_time(jit);
    jit->map = jit_map_create(name_points, jit);
    jit->points = g_tree_new_full(number_key_compare, NULL, NULL, jit_point_destroy);
    jit->module =
        profile_builder_intern(jit->builder, TABLE_MODULE, &(ModuleRow){.kind = MODULE_JIT, .name = JIT_MODULE_NAME});
}

/* Anyone can write to /tmp, and maps stay there after their pid has been given to another process. */
static int open_map(const JitCode *jit)
{
    struct stat status;
    int fd = openat(jit->folder_fd, jit->map_name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == jit->owner &&
                   status.st_mtime + CLOCK_SLACK_S >= jit->started))
        return fd;
    close(fd);
    return -1;
}

static void read_map(JitCode *jit)
{
    char text[16384];
    if (jit->map_fd < 0)
        jit->map_fd = open_map(jit);
    for (ssize_t size; jit->map_fd >= 0 && (size = read(jit->map_fd, text, sizeof text)) > 0;)
        jit_map_feed(jit->map, text, size);
}

void jit_code_destroy(JitCode *jit)
{
    if (jit && jit->module) {
        read_map(jit);
        jit_map_feed(jit->map, "\n", 1);
        jit_map_destroy(jit->map);
        g_tree_unref(jit->points);
        g_free(jit->map_name);
        if (jit->folder_fd >= 0)
            close(jit->folder_fd);
        if (jit->map_fd >= 0)
            close(jit->map_fd);
    }
    g_free(jit);
}

CodePoint *jit_code_point(JitCode *jit, uint64_t pc, uint64_t round)
{
    if (!jit->module)
        set_up(jit);
    if (jit->round != round)
        read_map(jit);
    jit->round = round;
    JitPoint *point = g_tree_lookup(jit->points, NUMBER_KEY(pc));
    if (point)
        return point->point;

    const char *name = jit_map_find(jit->map, pc);
    point = g_new(JitPoint, 1);
    *point = (JitPoint){g_new0(CodePoint, 1), name != NULL};
    point->point->frame = profile_builder_add(jit->builder, TABLE_FRAME, &(FrameRow){0, jit->module, pc});
    if (name)
        namer_add_jit_name(jit->namer, point->point->frame, name);
    g_tree_insert(jit->points, NUMBER_KEY(pc), point);
    return point->point;
}
