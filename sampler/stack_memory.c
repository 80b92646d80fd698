#include "sampler/stack_memory.h"

#include <glib.h>
#include <sys/uio.h>

enum { PAGE_BYTES = 4096, CACHED_PAGES = 251 };

typedef struct {
    uint64_t address, round;
    uint64_t words[PAGE_BYTES / sizeof(uint64_t)];
} Page;

struct LivePages {
    pid_t pid;
    Page *pages[CACHED_PAGES];
};

LivePages *live_pages_create(uint32_t pid)
{
    LivePages *pages = g_new0(LivePages, 1);
    pages->pid = pid;
    return pages;
}

void live_pages_destroy(LivePages *pages)
{
    for (int i = 0; pages && i < CACHED_PAGES; i++)
        g_free(pages->pages[i]);
    g_free(pages);
}

static const Page *read_page(LivePages *live, uint64_t address, uint64_t round)
{
    Page **slot = &live->pages[address / PAGE_BYTES % CACHED_PAGES];
    bool cached = *slot && (*slot)->address == address;
    if (cached && (*slot)->round == round)
        return *slot;

    Page *page = g_new(Page, 1);
    struct iovec local = {page->words, PAGE_BYTES}, remote = {(void *)address, PAGE_BYTES};
    if (process_vm_readv(live->pid, &local, 1, &remote, 1, 0) == PAGE_BYTES) {
        g_free(*slot);
        *slot = page;
        page->address = address;
    } else {
        g_free(page);
        if (!cached)
            return NULL;
    }
    (*slot)->round = round;
    return *slot;
}

/* The kernel's copy stops at the first page that was never touched, as in a large local array. Reading such pages
 * maps the shared page of zeros there, which costs the program no memory, and later copies then run through. */
static void bridge_untouched_pages(const StackMemory *memory, uint64_t needed)
{
    uint64_t end = MIN(needed, memory->start + memory->copy_capacity);
    for (uint64_t address = memory->start + memory->copy_size; address < end; address += PAGE_BYTES)
        read_page(memory->live, address - address % PAGE_BYTES, memory->round);
}

bool stack_memory_read(StackMemory *memory, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - memory->start;
    if (offset < memory->copy_size && memory->copy_size - offset >= sizeof *word) {
        memcpy(word, memory->copy + offset, sizeof *word);
        return true;
    }
    if (!memory->live || address % sizeof *word != 0)
        return false;
    if (!memory->read_too_late)
        bridge_untouched_pages(memory, address);
    const Page *page = read_page(memory->live, address - address % PAGE_BYTES, memory->round);
    if (!page)
        return false;
    *word = page->words[address % PAGE_BYTES / sizeof *word];
    memory->read_too_late = !memory->held;
    return true;
}
