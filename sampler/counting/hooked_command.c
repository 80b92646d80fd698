#include "sampler/counting/hooked_command.h"

#include <fcntl.h>
#include <unistd.h>

#include "profile/known_libraries.h"
#include "sampler/counting/hook_use.h"
#include "symbolizer/binary.h"

/* Bounds on the delay before the program starts. */
enum { SCRIPT_BYTES = 32 << 10, MAX_FILES = 1000, MAX_LISTINGS = 4 };

typedef struct {
    LibraryLists *libraries;
    GHashTable *seen;
    int listings;
} Search;

/* Opening a FIFO or a device could disturb it. */
static Binary *open_regular(const char *path)
{
    return binary_open(path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1);
}

static bool needs_own_libraries(Elf *elf)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
            const char *name = entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
            if (name && !(library_kind(name) & LIBRARIES_OF_TOOLCHAIN))
                return true;
        }
    }
    return false;
}

static bool file_has_hooks(Search *search, const char *path, bool with_libraries);

static bool libraries_have_hooks(Search *search, const char *path)
{
    for (char *const *library = library_lists_get(search->libraries, path, NULL); *library; library++)
        if (file_has_hooks(search, *library, false))
            return true;
    return false;
}

static bool file_has_hooks(Search *search, const char *path, bool with_libraries)
{
    if (!path || g_hash_table_size(search->seen) >= MAX_FILES || !g_hash_table_add(search->seen, g_strdup(path)))
        return false;
    g_autoptr(Binary) binary = open_regular(path);
    if (hook_use_of(binary->elf) == HOOKS_IMPORTED)
        return true;
    /* The system's own programs are not linked with the user's libraries. */
    return with_libraries && binary->elf && !g_str_has_prefix(path, "/usr/bin/") && !g_str_has_prefix(path, "/bin/") &&
           needs_own_libraries(binary->elf) && search->listings++ < MAX_LISTINGS && libraries_have_hooks(search, path);
}

static char **split_words(const char *text)
{
    return g_strsplit_set(text, " \t\r\n;&|()<>'\"`=,", 0);
}

/* A word such as $here/app is most likely the file beside the script. */
static bool script_names_hooks(Search *search, const char *path)
{
    g_autofree char *text = g_malloc0(SCRIPT_BYTES + 1), *folder = path ? g_path_get_dirname(path) : NULL;
    int fd = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool is_script =
        read(fd, text, SCRIPT_BYTES) > 0 && (g_str_has_prefix(text, "#!") || g_str_has_suffix(path, ".sh"));
    close(fd);
    g_auto(GStrv) words = split_words(is_script ? text : "");
    for (char **word = words; *word; word++) {
        const char *slash = strchr(*word, '/');
        g_autofree char *beside = slash ? g_build_filename(folder, slash, NULL) : NULL;
        if (file_has_hooks(search, *word, true) || file_has_hooks(search, beside, true))
            return true;
    }
    return false;
}

static bool word_names_hooks(Search *search, const char *word)
{
    if (!*word || *word == '-' || g_hash_table_size(search->seen) >= MAX_FILES)
        return false;
    g_autofree char *in_path = strchr(word, '/') ? NULL : g_find_program_in_path(word);
    return file_has_hooks(search, in_path, true) || file_has_hooks(search, word, true) ||
           script_names_hooks(search, in_path ? in_path : word);
}

bool hooked_command_needs_hooks(char *const *command, LibraryLists *libraries)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {libraries, seen, 0};
    for (; *command; command++) {
        if (word_names_hooks(&search, *command))
            return true;
        g_auto(GStrv) words = split_words(*command);
        for (char **word = words; *word && words[1]; word++)
            if (word_names_hooks(&search, *word))
                return true;
    }
    return false;
}

bool hooked_command_is_static(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(Binary) binary = open_regular(path);
    GElf_Phdr segment;
    for (int i = 0; binary->elf && gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return false;
    return binary->elf && !binary_soname(binary);
}

bool hooked_command_is_32_bit(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(Binary) binary = open_regular(path);
    return gelf_getclass(binary->elf) == ELFCLASS32;
}
