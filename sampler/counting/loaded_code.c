#include "sampler/counting/loaded_code.h"
#include "profile/known_libraries.h"

/* What a process has mapped since its last exec, or since it was first seen. */
typedef struct {
    GHashTable *binaries;
    bool is_from_exec, has_linker, has_libc, has_library;
} Image;

struct LoadedCode {
    const char *library;
    GHashTable *images; /* by pid */
    GHashTable *uncounted, *all;
};

static void image_destroy(gpointer image)
{
    g_hash_table_unref(((Image *)image)->binaries);
    g_free(image);
}

LoadedCode *loaded_code_create(const char *library)
{
    LoadedCode *code = g_new(LoadedCode, 1);
    *code = (LoadedCode){library, g_hash_table_new_full(NULL, NULL, NULL, image_destroy), g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL)};
    return code;
}

void loaded_code_destroy(LoadedCode *code)
{
    if (!code)
        return;
    g_hash_table_unref(code->images);
    g_hash_table_unref(code->uncounted);
    g_hash_table_unref(code->all);
    g_free(code);
}

/* The dynamic linker loads gpprof's libraries before the C library, so an image with neither was only seen in part. */
static void add_uncounted(gpointer pid, gpointer data, gpointer uncounted)
{
    (void)pid;
    const Image *image = data;
    if (image->has_library || !(image->has_libc || (image->is_from_exec && !image->has_linker)))
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, image->binaries);
    for (gpointer binary; g_hash_table_iter_next(&each, &binary, NULL);)
        g_hash_table_add(uncounted, binary);
}

void loaded_code_note(LoadedCode *code, uint32_t pid, Binary *binary)
{
    Image *image = g_hash_table_lookup(code->images, NUMBER_KEY(pid));
    if (image && !binary)
        add_uncounted(NULL, image, code->uncounted);
    if (!image || !binary) {
        image = g_memdup2(&(Image){.binaries = g_hash_table_new(NULL, NULL), .is_from_exec = !binary}, sizeof *image);
        g_hash_table_insert(code->images, NUMBER_KEY(pid), image);
    }
    if (!binary)
        return;
    const char *name = basename(binary->path);
    g_hash_table_add(image->binaries, binary);
    g_hash_table_add(code->all, binary);
    image->has_library |= g_str_equal(name, code->library);
    image->has_linker |= library_kind(name) == LIBRARY_DYNAMIC_LINKER;
    image->has_libc |= library_kind(name) == LIBRARY_LIBC;
}

GHashTable *loaded_code_uncounted(LoadedCode *code)
{
    g_hash_table_foreach(code->images, add_uncounted, code->uncounted);
    return code->uncounted;
}

GHashTable *loaded_code_all(const LoadedCode *code)
{
    return code->all;
}
