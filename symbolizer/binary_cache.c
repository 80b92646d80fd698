#include "symbolizer/binary_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/system/file_change.h"
#include "symbolizer/elf/vdso_image.h"

struct BinaryCache {
    ProfileBuilder *builder;
    Namer *namer;
    char *folder;
    GPtrArray *binaries;
    GHashTable *by_identity;
    GHashTable *roots; /* The identity of a container's root folder -> its descriptor */
    time_t created;
};

static void close_root(gpointer fd)
{
    close(GPOINTER_TO_INT(fd));
}

BinaryCache *binary_cache_create(ProfileBuilder *builder, Namer *namer)
{
    BinaryCache *cache = g_new0(BinaryCache, 1);
    cache->builder = builder;
    cache->namer = namer;
    cache->binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_destroy);
    cache->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cache->roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_root);
    cache->created = time(NULL);
    return cache;
}

void binary_cache_destroy(BinaryCache *cache)
{
    if (!cache)
        return;
    g_hash_table_unref(cache->by_identity);
    g_hash_table_unref(cache->roots);
    g_ptr_array_unref(cache->binaries);
    g_free(cache->folder);
    g_free(cache);
}

Namer *binary_cache_namer(const BinaryCache *cache)
{
    return cache->namer;
}

const GPtrArray *binary_cache_all(const BinaryCache *cache)
{
    return cache->binaries;
}

void binary_cache_use_folder(BinaryCache *cache, const char *folder)
{
    g_free(cache->folder);
    cache->folder = g_strdup(folder);
}

/* A time in the future is that of a file server's clock, and says nothing. */
static bool changed_after_mapping(const struct stat *status, const MappedFile *file)
{
    int64_t mapping_age_us = g_get_monotonic_time() - (int64_t)(file->time_ns / 1000);
    int64_t change_age_us = g_get_real_time() - (status->st_ctime * G_USEC_PER_SEC + status->st_ctim.tv_nsec / 1000);
    return file->time_ns && change_age_us >= 0 && change_age_us < mapping_age_us;
}

static bool is_the_mapped_file(const BinaryCache *cache, const Binary *binary, const MappedFile *file, bool by_name)
{
    if (!binary->elf)
        return false;
    if (file->build_id)
        return g_strcmp0(file->build_id, binary->build_id) == 0;
    /* A new file often gets the inode of the file that it replaces. */
    if (by_name && changed_after_mapping(&binary->status, file))
        return false;
    /* Some file systems give stat and mmap different inodes; a file that is older than the run is the same anyway. */
    return !file->inode || file->inode == binary->status.st_ino ||
           (by_name && binary->status.st_ctime <= cache->created);
}

static Binary *open_mapped_file(const BinaryCache *cache, const MappedFile *file)
{
    if (g_str_equal(file->path, "[vdso]"))
        return binary_open(vdso_image_open_own());
    if (g_str_equal(file->path, VDSO_32_PATH))
        return binary_open(vdso_image_open_32_bit(file->pid));

    g_autofree char *base_name = g_path_get_basename(file->path);
    g_autofree char *in_folder = cache->folder ? g_build_filename(cache->folder, base_name, NULL) : NULL;
    g_autofree char *in_its_root = g_strdup_printf("/proc/%u/root%s", file->pid, file->path);
    g_autofree char *executable = g_strdup_printf("/proc/%u/exe", file->pid);
    bool identifiable = file->build_id || file->inode;
    const char *live_paths[] = {in_its_root, file->path, identifiable ? executable : NULL, NULL};
    const char *folder_paths[] = {in_folder, NULL};

    for (const char **path = in_folder ? folder_paths : live_paths; *path; path++) {
        int fd = open(*path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0 && errno == EMFILE)
            profile_builder_notice(cache->builder, FEW_DESCRIPTORS_NOTICE);
        g_autoptr(Binary) binary = binary_open(fd);
        if (is_the_mapped_file(cache, binary, file, *path != executable))
            return g_steal_pointer(&binary);
    }
    return binary_open(-1);
}

/* NULL if the process has gone. */
static char *root_identity(pid_t pid)
{
    g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
    g_autofree char *mounts = g_strdup_printf("/proc/%d/ns/mnt", pid);
    struct stat folder, namespace;
    if (stat(root, &folder) != 0 || stat(mounts, &namespace) != 0)
        return NULL;
    return g_strdup_printf("%ju %ju %ju", (uintmax_t)folder.st_dev, (uintmax_t)folder.st_ino,
                           (uintmax_t) namespace.st_ino);
}

/* A container has debug files of its own, which are read after its process may have gone. -1 outside a container. */
static int container_root(BinaryCache *cache, pid_t pid)
{
    g_autofree char *identity = cache->folder ? NULL : root_identity(pid);
    g_autofree char *own = root_identity(getpid());
    gpointer known;
    if (!identity || g_strcmp0(identity, own) == 0)
        return -1;
    if (g_hash_table_lookup_extended(cache->roots, identity, NULL, &known))
        return GPOINTER_TO_INT(known);
    g_autofree char *path = g_strdup_printf("/proc/%d/root", pid);
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd >= 0)
        g_hash_table_insert(cache->roots, g_steal_pointer(&identity), GINT_TO_POINTER(fd));
    return fd;
}

static void add_module(BinaryCache *cache, Binary *binary, const char *path, pid_t pid)
{
    g_autofree char *base_name = g_path_get_basename(path);
    const char *soname = binary_soname(binary);
    ModuleRow row = {
        .kind = MODULE_ELF, .name = soname ? soname : base_name, .path = path, .build_id = binary->build_id};
    binary->path = profile_builder_string(cache->builder, path);
    binary->module = profile_builder_add(cache->builder, TABLE_MODULE, &row);
    if (binary->elf)
        namer_add_file(cache->namer, binary->module, binary->fd, &binary->status, container_root(cache, pid));
}

Binary *binary_cache_get(BinaryCache *cache, const MappedFile *file)
{
    /* A file with no build id is known by its inode, which stays taken while the cache holds the file open. */
    g_autofree char *identity = file->build_id ? g_strdup_printf("%s %s", file->build_id, file->path)
                                               : g_strdup_printf("%" G_GUINT64_FORMAT " %s", file->inode, file->path);
    Binary *binary = g_hash_table_lookup(cache->by_identity, identity);
    if (binary && !(binary->elf && file_changed_since(binary->fd, &binary->status)))
        return binary;

    binary = open_mapped_file(cache, file);
    add_module(cache, binary, file->path, file->pid);
    g_ptr_array_add(cache->binaries, binary);
    g_hash_table_insert(cache->by_identity, g_steal_pointer(&identity), binary);
    return binary;
}
