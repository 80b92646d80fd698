#include "tests/fuzz/support.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WINDOW_BYTES = 24, SECTION_LIMIT = 256, ADDRESSES_PER_SECTION = 96, ADDRESS_LIMIT = 400 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

int input_as_fd(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    return fd;
}

static size_t sections_copy(const uint8_t *data, size_t size, Elf64_Shdr sections[SECTION_LIMIT])
{
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(data, ELFMAG, SELFMAG) != 0)
        return 0;
    memcpy(&header, data, sizeof header);
    if (header.e_shoff > size)
        return 0;
    size_t count = MIN(MIN(header.e_shnum, SECTION_LIMIT), (size - header.e_shoff) / sizeof *sections);
    memcpy(sections, data + header.e_shoff, count * sizeof *sections);
    return count;
}

size_t input_mutate_in_place(uint8_t *data, size_t size, unsigned seed)
{
    if (size < WINDOW_BYTES)
        return size;
    if (rand_r(&seed) % 200 == 0)
        return 1 + rand_r(&seed) % size;
    Elf64_Shdr sections[SECTION_LIMIT];
    size_t count = sections_copy(data, size, sections), start = rand_r(&seed) % size;
    const Elf64_Shdr *section = count && rand_r(&seed) % 4 ? &sections[rand_r(&seed) % count] : NULL;
    if (section && section->sh_size)
        start = section->sh_offset + rand_r(&seed) % section->sh_size;
    else if (count && rand_r(&seed) % 2) /* The headers are at both ends. */
        start = (size + rand_r(&seed) % 3072 - 2048) % size;
    LLVMFuzzerMutate(data + MIN(start, size - WINDOW_BYTES), WINDOW_BYTES, WINDOW_BYTES);
    return size;
}

GArray *input_code_addresses(const uint8_t *data, size_t size, bool by_section)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Elf64_Shdr sections[SECTION_LIMIT];
    size_t count = sections_copy(data, size, sections);
    for (size_t i = 0; i < count && addresses->len < ADDRESS_LIMIT; i++) {
        uint64_t step = MAX(sections[i].sh_size / ADDRESSES_PER_SECTION, 8);
        for (uint64_t n = 0; (sections[i].sh_flags & SHF_EXECINSTR) && n < sections[i].sh_size / step; n++) {
            uint64_t address = (by_section ? (uint64_t)i << 32 : sections[i].sh_addr) + n * step;
            g_array_append_val(addresses, address);
        }
    }
    /* With no sections, where a small library's code usually is. */
    for (uint64_t address = 0x1000; !count && address < 0x1400; address += 16)
        g_array_append_val(addresses, address);
    return addresses;
}

void text_touch(const char *text)
{
    g_free(g_strdup(text));
}
