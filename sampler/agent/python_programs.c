#include "sampler/agent/python_programs.h"

#include "sampler/agent/bare.h"

enum { CHUNK_BYTES = 2048, LONGEST_NAME = 32, MOST_NAME_BYTES = 128 << 10, MOST_ENTRIES = 512 };
enum { HAS_PYTHON = 1, LEADS_ON = 2, IS_SANITIZED = 4 };

/* The linker stores a name that ends another name only as part of that one, so a name may have anything before it. */
static const struct {
    char text[LONGEST_NAME];
    bool is_prefix;
    int meaning;
} NAMES[] = {
    {"Py_Initialize", true, HAS_PYTHON}, {"libpython3", true, HAS_PYTHON},    {"execv", true, LEADS_ON},
    {"execl", true, LEADS_ON},           {"posix_spawn", true, LEADS_ON},     {"system", false, LEADS_ON},
    {"popen", false, LEADS_ON},          {"dlopen", false, LEADS_ON},         {"libopen-rte", true, LEADS_ON},
    {"libprrte", true, LEADS_ON},        {"__asan_init", true, IS_SANITIZED}, {"__tsan_init", true, IS_SANITIZED},
    {"__msan_init", true, IS_SANITIZED}, {"liblsan", true, IS_SANITIZED},
};

static int read_names(long fd, uint64_t start, uint64_t size)
{
    /* Few places pass this test of a name's first two bytes: the first picks a word, and the second a bit. */
    uint32_t beginnings[32] = {0};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        beginnings[NAMES[i].text[0] & 31] |= 1U << (NAMES[i].text[1] & 31);
    int meanings = 0;
    for (uint64_t done = 0; done < size && !(meanings & HAS_PYTHON); done += CHUNK_BYTES) {
        char text[CHUNK_BYTES + LONGEST_NAME + 1];
        long count = SYSCALL(pread64, fd, text, sizeof text - 1, start + done);
        text[count > 0 ? count : 0] = 0;
        for (long at = 0; at < count && at < CHUNK_BYTES && done + at < size; at++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the system call has filled `text`. */
            bool can_begin = beginnings[text[at] & 31] >> (text[at + 1] & 31) & 1;
            for (size_t i = 0; can_begin && i < sizeof NAMES / sizeof *NAMES; i++) {
                const char *rest = bare_after(text + at, NAMES[i].text);
                meanings |= rest && (NAMES[i].is_prefix || !*rest) ? NAMES[i].meaning : 0;
            }
        }
    }
    return meanings;
}

/* The first segment of that type; for PT_LOAD, the one that has `address`. All zeros if there is none. */
static Elf64_Phdr find_segment(long fd, const Elf64_Ehdr *header, uint32_t type, uint64_t address)
{
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment = {0};
        SYSCALL(pread64, fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment);
        if (segment.p_type == type && (type != PT_LOAD || address - segment.p_vaddr < segment.p_filesz))
            return segment;
    }
    return (Elf64_Phdr){0};
}

bool program_may_run_python(long fd, const Elf64_Ehdr *header)
{
    Elf64_Phdr dynamic = find_segment(fd, header, PT_DYNAMIC, 0);
    uint64_t names = 0, size = 0;
    for (uint64_t i = 0; i < MOST_ENTRIES && (i + 1) * sizeof(Elf64_Dyn) <= dynamic.p_filesz && !(names && size); i++) {
        Elf64_Dyn entry = {0};
        SYSCALL(pread64, fd, &entry, sizeof entry, dynamic.p_offset + i * sizeof entry);
        names = entry.d_tag == DT_STRTAB ? entry.d_un.d_ptr : names;
        size = entry.d_tag == DT_STRSZ ? entry.d_un.d_val : size;
    }
    /* To read so many would take longer than to load the agent, and they are exported for the sake of plug-ins. */
    if (size > MOST_NAME_BYTES)
        return true;
    Elf64_Phdr segment = find_segment(fd, header, PT_LOAD, names);
    int meanings = segment.p_type ? read_names(fd, names - segment.p_vaddr + segment.p_offset, size) : 0;
    return meanings & HAS_PYTHON || meanings == LEADS_ON;
}
