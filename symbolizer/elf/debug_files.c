#include "symbolizer/elf/debug_files.h"

#include <elfutils/libdwelf.h>

#include "base/byte_reader.h"
#include "symbolizer/elf/debug_server.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum { SYMBOLIC_LINK_LIMIT = 8 };

static GPtrArray *candidates_create(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)object_file_destroy);
}

/* Takes `path`, and adds the ELF files there: under the root folder of `near`, and under gpprof's own. */
static void candidates_add(GPtrArray *candidates, const ObjectFile *near, char *path)
{
    g_autofree char *own = path;
    g_autofree char *rooted = near->root ? g_build_filename(near->root, path, NULL) : NULL;
    ObjectFile *files[] = {rooted ? object_file_open(rooted) : NULL, object_file_open(own)};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (!files[i])
            continue;
        files[i]->root = near->root;
        g_ptr_array_add(candidates, files[i]);
    }
}

static void candidates_add_by_id(GPtrArray *candidates, const ObjectFile *near, BuildId id)
{
    g_autofree char *text = build_id_text(id);
    if (text)
        candidates_add(candidates, near, g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", text, text + 2));
}

/* Links are relative to where a file really is, and those under .build-id are often symbolic. realpath would lose
 * the file's root. */
static char *real_directory(const ObjectFile *file)
{
    g_autofree char *path = g_strdup(file->path);
    for (int i = 0;; i++) {
        g_autofree char *directory = g_path_get_dirname(path);
        g_autofree char *target = i < SYMBOLIC_LINK_LIMIT ? g_file_read_link(path, NULL) : NULL;
        if (!target)
            return g_steal_pointer(&directory);
        g_free(path);
        path = g_build_filename(g_path_is_absolute(target) ? "" : directory, target, NULL);
    }
}

bool debug_file_has_dwarf(const ObjectFile *file)
{
    return object_file_has_debug_section(file, "debug_info");
}

static ByteReader section_bytes(const ObjectFile *file, const char *name)
{
    const Elf_Data *data = object_file_read_section(object_file_find_section(file, name, NULL));
    return data ? (ByteReader){.next = data->d_buf, .left = data->d_size} : (ByteReader){0};
}

typedef struct {
    const char *path; /* NULL if the file has no link. It is empty in a supplementary file, whose own id follows. */
    BuildId id;
} SharedLink;

static SharedLink shared_link_read(const ObjectFile *file)
{
    ByteReader bytes = section_bytes(file, ".gnu_debugaltlink");
    bool is_standard = !bytes.left;
    if (is_standard)
        bytes = section_bytes(file, ".debug_sup");
    if (!bytes.left)
        return (SharedLink){0};
    byte_reader_take(&bytes, is_standard ? 3 : 0); /* A version, and whether this is the supplement. */
    const char *path = byte_reader_string(&bytes);
    ByteReader id = is_standard ? byte_reader_take(&bytes, byte_reader_uleb128(&bytes)) : bytes;
    return (SharedLink){path, {id.next, id.left}};
}

static bool has_id(const ObjectFile *file, BuildId id)
{
    SharedLink link = shared_link_read(file);
    return build_id_equal(id, link.path && !link.path[0] ? link.id : object_file_build_id(file));
}

static ObjectFile *candidates_take(GPtrArray *candidates, BuildId id)
{
    for (guint i = 0; i < candidates->len; i++)
        if (has_id(candidates->pdata[i], id))
            return g_ptr_array_steal_index(candidates, i);
    return NULL;
}

static ObjectFile *fetch(BuildId id, Damage *damage)
{
    g_autofree char *path = debug_server_fetch(id, damage);
    g_autoptr(ObjectFile) file = path ? object_file_open(path) : NULL;
    if (file && has_id(file, id))
        return g_steal_pointer(&file);
    if (path)
        damage_note(damage, "the debug file %s that debuginfod gave is damaged or from another build", path);
    return NULL;
}

/* `stranger` gets the path of a file that is in the right place but does not belong. */
static ObjectFile *find_by_link(const ObjectFile *binary, BuildId id, char **stranger)
{
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
    if (!link)
        return NULL;
    g_autofree char *directory = real_directory(binary);
    g_autoptr(GPtrArray) candidates = candidates_create();
    candidates_add(candidates, binary, g_build_filename(directory, link, NULL));
    candidates_add(candidates, binary, g_build_filename(directory, ".debug", link, NULL));
    candidates_add(candidates, binary, g_build_filename(DEBUG_ROOT, directory, link, NULL));
    /* Packages from before /lib became a link to /usr/lib. */
    if (g_str_has_prefix(directory, "/usr/"))
        candidates_add(candidates, binary, g_build_filename(DEBUG_ROOT, directory + strlen("/usr"), link, NULL));
    for (guint i = 0; i < candidates->len; i++) {
        ObjectFile *file = candidates->pdata[i];
        object_file_expect_checksum(file, checksum);
        /* The link may bear the binary's own name. */
        if (!debug_file_has_dwarf(file) && strcmp(link, basename(binary->path)) == 0)
            continue;
        if (id.size && object_file_build_id(file).size ? has_id(file, id) : object_file_is_intact(file))
            return g_ptr_array_steal_index(candidates, i);
        if (!*stranger)
            *stranger = g_strdup(file->path);
    }
    return NULL;
}

/* A file found by its build id usually has the checksum in the binary's debug link too. `file` may be NULL. */
static ObjectFile *with_checksum_of_link(const ObjectFile *binary, ObjectFile *file)
{
    GElf_Word checksum;
    if (file && dwelf_elf_gnu_debuglink(binary->elf, &checksum))
        object_file_expect_checksum(file, checksum);
    return file;
}

static ObjectFile *find_on_disk(const ObjectFile *binary, char **stranger)
{
    BuildId id = object_file_build_id(binary);
    g_autoptr(GPtrArray) candidates = candidates_create();
    candidates_add_by_id(candidates, binary, id);
    ObjectFile *file = candidates_take(candidates, id);
    return file ? with_checksum_of_link(binary, file) : find_by_link(binary, id, stranger);
}

ObjectFile *debug_file_find_on_disk(const ObjectFile *binary)
{
    g_autofree char *stranger = NULL;
    return find_on_disk(binary, &stranger);
}

ObjectFile *debug_file_find_separate(const ObjectFile *binary, Damage *damage)
{
    g_autofree char *stranger = NULL;
    ObjectFile *file = find_on_disk(binary, &stranger);
    if (!file)
        file = with_checksum_of_link(binary, fetch(object_file_build_id(binary), damage));
    if (!file && stranger)
        damage_note(damage, "its debug file %s is damaged or from another build", stranger);
    if (file && object_file_is_truncated(file))
        damage_note(damage, "its debug file %s is truncated", file->path);
    return file;
}

ObjectFile *debug_file_find_shared(const ObjectFile *file, Damage *damage)
{
    SharedLink link = shared_link_read(file);
    if (!link.path)
        return NULL;
    if (!link.id.size) {
        damage_note(damage, "its link to a shared debug file is damaged");
        return NULL;
    }
    g_autofree char *directory = real_directory(file);
    g_autoptr(GPtrArray) candidates = candidates_create();
    candidates_add_by_id(candidates, file, link.id);
    candidates_add(candidates, file, g_build_filename(g_path_is_absolute(link.path) ? "" : directory, link.path, NULL));
    ObjectFile *shared = candidates_take(candidates, link.id);
    if (!shared)
        shared = fetch(link.id, damage);
    if (!shared)
        damage_note(damage, "its shared debug file %s is missing or from another build", link.path);
    return shared;
}

GPtrArray *debug_file_find_packages(const ObjectFile *binary, const ObjectFile *debug_file)
{
    GPtrArray *candidates = candidates_create();
    candidates_add(candidates, binary, g_strconcat(binary->path, ".dwp", NULL));
    candidates_add(candidates, binary, g_strconcat(DEBUG_ROOT, binary->path, ".dwp", NULL));
    if (debug_file == binary)
        return candidates;
    const char *path = debug_file->path;
    candidates_add(candidates, binary, g_strconcat(path, ".dwp", NULL));
    if (g_str_has_suffix(path, ".debug"))
        candidates_add(candidates, binary, g_strdup_printf("%.*s.dwp", (int)(strlen(path) - strlen(".debug")), path));
    return candidates;
}

GPtrArray *debug_file_find_split(const ObjectFile *binary, const char *directory, const char *name)
{
    GPtrArray *candidates = candidates_create();
    g_autofree char *beside = real_directory(binary);
    if (g_path_is_absolute(name))
        candidates_add(candidates, binary, g_strdup(name));
    else if (directory)
        candidates_add(candidates, binary,
                       g_build_filename(g_path_is_absolute(directory) ? "" : beside, directory, name, NULL));
    /* The build may have been moved. */
    candidates_add(candidates, binary, g_build_filename(beside, name, NULL));
    candidates_add(candidates, binary, g_build_filename(beside, basename(name), NULL));
    return candidates;
}
