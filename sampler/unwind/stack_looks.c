#include "sampler/unwind/stack_looks.h"

#include <sys/uio.h>

#include "base/system/clock.h"
#include "profile/profile.h"

/* A sample that comes during a look is handled after the next look, so a page keeps three looks. */
enum { PAGE_BYTES = 4096, KEPT_LOOKS = 3, MAX_PAGES = 1024, PAGES_AT_ONCE = 128 };
enum { CALM_LOOKS_NS = 1000000, HURRY_NS = 50000000, TIME_PER_LOOKING_TIME = 8 };
/* Pages are watched for longer with each time that they are needed, so that a stray deep stack costs little. */
enum { WATCH_STEP_NS = 20000000, MAX_WATCH_NS = 500000000 };

typedef struct {
    uint64_t start_ns, end_ns;
    bool readable;
    uint64_t words[PAGE_BYTES / sizeof(uint64_t)];
} Look;

typedef struct {
    uint64_t address;
    uint32_t pid, tid;
    uint64_t needed_ns, watch_ns; /* When a sample last needed the page, and how long after that it is watched. */
    uint64_t count;
    Look looks[KEPT_LOOKS];
} Page;

struct StackLooks {
    GHashTable *pages; /* A set. */
    Page spare;        /* Stands in for a page that there is no room to watch. */
    Page *last;        /* The page that was last needed, or NULL. */
    uint64_t last_ns, rested_ns, hurry_until_ns;
};

static guint page_hash(gconstpointer key)
{
    const Page *page = key;
    return number_key_hash(NUMBER_KEY(page->address + page->pid));
}

static gboolean page_equal(gconstpointer a, gconstpointer b)
{
    const Page *left = a, *right = b;
    return left->address == right->address && left->pid == right->pid;
}

StackLooks *stack_looks_create(void)
{
    StackLooks *looks = g_new0(StackLooks, 1);
    looks->pages = g_hash_table_new_full(page_hash, page_equal, g_free, NULL);
    return looks;
}

void stack_looks_destroy(StackLooks *looks)
{
    g_hash_table_unref(looks->pages);
    g_free(looks);
}

static Look *next_look(Page *page)
{
    return &page->looks[page->count % KEPT_LOOKS];
}

/* In one system call where possible, so that the pages of a stack are seen at nearly the same moment. */
static void look_at(Page **pages, guint count)
{
    struct iovec local[PAGES_AT_ONCE], remote[PAGES_AT_ONCE];
    for (guint asked, done; count > 0; pages += done, count -= done) {
        for (asked = 0; asked < MIN(count, PAGES_AT_ONCE) && pages[asked]->tid == pages[0]->tid; asked++) {
            local[asked] = (struct iovec){next_look(pages[asked])->words, PAGE_BYTES};
            remote[asked] = (struct iovec){(void *)pages[asked]->address, PAGE_BYTES};
        }
        uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
        ssize_t bytes = process_vm_readv(pages[0]->tid, local, asked, remote, asked, 0);
        uint64_t end_ns = clock_ns(CLOCK_MONOTONIC);
        done = MAX(bytes / PAGE_BYTES, 1);
        for (guint i = 0; i < done; i++) {
            Look *look = next_look(pages[i]);
            look->start_ns = start_ns;
            look->end_ns = end_ns;
            look->readable = bytes >= PAGE_BYTES;
            pages[i]->count++;
        }
    }
}

static int compare_pages(gconstpointer a, gconstpointer b)
{
    const Page *left = *(Page *const *)a, *right = *(Page *const *)b;
    return left->tid != right->tid ? number_key_compare(NUMBER_KEY(left->tid), NUMBER_KEY(right->tid), NULL)
                                   : number_key_compare(NUMBER_KEY(left->address), NUMBER_KEY(right->address), NULL);
}

void stack_looks_take(StackLooks *looks)
{
    if (g_hash_table_size(looks->pages) == 0 || (looks->last_ns = clock_ns(CLOCK_MONOTONIC)) < looks->rested_ns)
        return;
    looks->last = NULL;
    uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    g_autoptr(GPtrArray) pages = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, looks->pages);
    for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        Page *page = key;
        if (looks->last_ns > page->needed_ns + page->watch_ns)
            g_hash_table_iter_remove(&iterator);
        else
            g_ptr_array_add(pages, page);
    }
    g_ptr_array_sort(pages, compare_pages);
    look_at((Page **)pages->pdata, pages->len);
    looks->rested_ns = looks->last_ns + TIME_PER_LOOKING_TIME * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - used_ns);
}

uint64_t stack_looks_due_ns(const StackLooks *looks)
{
    if (g_hash_table_size(looks->pages) == 0)
        return 0;
    uint64_t interval_ns = looks->last_ns < looks->hurry_until_ns ? CLOSE_LOOKS_NS : CALM_LOOKS_NS;
    /* The interval is random, or callers that alternate in step with the looks would seem never to change. */
    return MAX(looks->last_ns + (uint64_t)(interval_ns * g_random_double_range(0.5, 1.5)), looks->rested_ns);
}

void stack_looks_hurry(StackLooks *looks)
{
    looks->hurry_until_ns = clock_ns(CLOCK_MONOTONIC) + HURRY_NS;
}

static Page *find_page(const StackView *view, uint64_t address)
{
    StackLooks *looks = view->looks;
    Page *spare = &looks->spare;
    if (spare->address != address || spare->pid != view->pid)
        spare->count = 0;
    spare->address = address;
    spare->pid = view->pid;
    Page *page = g_hash_table_lookup(looks->pages, spare);
    if (!page && g_hash_table_size(looks->pages) == MAX_PAGES) {
        page = spare;
    } else if (!page) {
        page = g_new0(Page, 1);
        page->address = address;
        page->pid = view->pid;
        g_hash_table_add(looks->pages, page);
    }
    return page;
}

static Page *watch(const StackView *view, uint64_t address)
{
    Page *page = view->looks->last;
    if (!page || page->address != address || page->pid != view->pid)
        page = view->looks->last = find_page(view, address);
    if (page->needed_ns != view->moment_ns)
        page->watch_ns = MIN(page->watch_ns + WATCH_STEP_NS, MAX_WATCH_NS);
    page->needed_ns = view->moment_ns;
    page->tid = view->tid;
    return page;
}

bool stack_view_read(StackView *view, uint64_t address, uint64_t *word)
{
    Page *page = watch(view, address - address % PAGE_BYTES);
    const Look *before = NULL, *after = NULL;
    for (uint64_t age = 1; !before && age <= MIN(page->count, KEPT_LOOKS); age++) {
        const Look *look = &page->looks[(page->count - age) % KEPT_LOOKS];
        *(look->end_ns < view->moment_ns ? &before : &after) = look;
    }
    if (!after) {
        after = next_look(page);
        look_at(&page, 1);
    }
    size_t position = address % PAGE_BYTES / sizeof *word;
    view->differs |=
        !before || before->readable != after->readable || before->words[position] != after->words[position];
    view->after_ns = MAX(view->after_ns, after->end_ns - view->moment_ns);
    if (before)
        view->before_ns = MAX(view->before_ns, view->moment_ns - before->start_ns);
    const Look *look = view->is_before ? before : after;
    if (look && look->readable)
        *word = look->words[position];
    return look && look->readable;
}
