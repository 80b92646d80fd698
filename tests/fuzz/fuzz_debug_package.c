#include <unistd.h>

#include "symbolizer/dwarf/debug_package.h"
#include "tests/fuzz/support.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, G_GNUC_UNUSED size_t capacity, unsigned seed)
{
    return input_mutate_in_place(data, size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { INDEX_HEADER_BYTES = 16, ID_LIMIT = 16 };
    int fd = input_as_fd(data, size);
    ObjectFile *package = object_file_from_fd(fd, "input");
    const Elf_Data *index =
        package ? object_file_read_section(object_file_find_section(package, ".debug_cu_index", NULL)) : NULL;
    uint64_t ids[ID_LIMIT] = {0};
    if (index && index->d_size > INDEX_HEADER_BYTES)
        memcpy(ids, (const char *)index->d_buf + INDEX_HEADER_BYTES,
               MIN(sizeof ids, index->d_size - INDEX_HEADER_BYTES));
    Damage damage = {0};
    for (size_t i = 0; package && i < ID_LIMIT; i++) {
        g_autoptr(GByteArray) image = debug_package_extract(package, ids[i], &damage);
        g_assert(!image || image->len > sizeof(Elf64_Ehdr));
    }
    g_free(damage.phrase);
    object_file_destroy(package);
    close(fd);
    return 0;
}
