#include "sampler/agent/arc_table.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <time.h>

/* Past this many tables, a new thread takes over an ended thread's table, if a few tries find one. */
enum { TABLES_BEFORE_REUSE = 256, REUSE_TRIES = 16 };

/* Wiped by a fork, as the tables are. */
typedef struct {
    uint32_t pid, table_count, last_mapping, last_arc;
    ArcTable *last_table, *next_to_try;
} Process;

CountArea *count_area;
_Thread_local ArcTable *own_arc_table;
static Process *process;
static char area_address[64];
static bool has_address, is_unreachable;
static uint32_t halvings;

static void *map_wiped_on_fork(size_t size)
{
    long memory = SYSCALL(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (memory < 0)
        return NULL;
    SYSCALL(madvise, memory, size, MADV_WIPEONFORK);
    return (void *)memory;
}

static void unmap_spare_pages(const void *array, size_t size)
{
    CountPages spare = count_area_spare_pages(array, size, halvings);
    SYSCALL(munmap, spare.start, spare.size);
}

static void fit_address_limit(CountArea *area)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYSCALL(getrlimit, RLIMIT_AS, &limit);
    uint32_t own = count_area_halvings(limit.rlim_cur);
    halvings = own > area->halvings ? own : area->halvings;
    unmap_spare_pages(area->records, sizeof area->records);
    unmap_spare_pages(area->text, sizeof area->text);
}

/* Tells gpprof that this process is not counted; otherwise the other processes' counts would seem complete. */
static void show_failure(void)
{
    long fd = SYSCALL(memfd_create, COUNT_FAILURE_NAME, MFD_CLOEXEC);
    if (fd < 0)
        return;
    SYSCALL(mmap, NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd);
    SYSCALL(close, fd);
}

static CountArea *attach_area(void)
{
    const char *value = area_address;
    long id = *value ? (long)bare_take_hex(&value) : -1;
    struct shmid_ds status = {0};
    if (id < 0 || SYSCALL(shmctl, id, IPC_STAT, &status) != 0 || status.shm_segsz != sizeof(CountArea))
        return NULL;
    CountArea *area = (CountArea *)SYSCALL(shmat, id);
    if ((long)area < 0)
        return NULL;
    if (area->cookie != bare_take_hex(&value)) {
        SYSCALL(shmdt, area);
        return NULL;
    }
    SYSCALL(madvise, area, sizeof *area, MADV_DONTDUMP);
    fit_address_limit(area);
    return area;
}

void arc_tables_use_area(const char *address)
{
    if (address && bare_length(address) < sizeof area_address)
        bare_append(area_address, address);
    has_address = true;
}

/* Of two threads that race here, one wastes some addresses. */
static bool prepare_process(void)
{
    if (!LOAD(count_area)) {
        CountArea *area = attach_area(), *none = NULL;
        /* A resolver of an indirect function runs before the agent has started. */
        is_unreachable = !area && has_address;
        if (is_unreachable)
            show_failure();
        if (!area)
            return false;
        SWAP_IF(count_area, none, area);
    }
    Process *none = NULL;
    if (!LOAD(process))
        SWAP_IF(process, none, map_wiped_on_fork(sizeof *process));
    if (process && !process->pid)
        process->pid = SYSCALL(getpid, 0);
    return process != NULL;
}

static CountRecord *record_at(uint32_t index)
{
    return &count_area->records[index];
}

/* 0 if the area is full. */
static uint32_t new_record(void)
{
    uint32_t index = __atomic_add_fetch(&count_area->last_record, 1, __ATOMIC_RELAXED);
    return index < (uint32_t)COUNT_RECORDS >> halvings ? index : 0;
}

static void publish(uint32_t index, CountRecordKind kind, uint32_t *last)
{
    STORE(record_at(index)->kind, kind);
    record_at(index)->previous = LOAD(*last);
    while (!SWAP_IF(*last, record_at(index)->previous, index))
        continue;
}

static ArcTable *take_over_table(uint32_t tid)
{
    for (int i = 0; i < REUSE_TRIES && LOAD(process->table_count) >= TABLES_BEFORE_REUSE; i++) {
        ArcTable *table = LOAD(process->next_to_try);
        table = table ? table : LOAD(process->last_table);
        STORE(process->next_to_try, table->previous);
        uint32_t holder = LOAD(table->tid);
        if (SYSCALL(tgkill, process->pid, holder, 0) == -ESRCH && SWAP_IF(table->tid, holder, tid)) {
            record_at(table->owner)->owner.tid = 0;
            return table;
        }
    }
    return NULL;
}

static ArcTable *prepare_table(void)
{
    ArcTable *table = own_arc_table;
    if (table && table->owner)
        return table;
    uint32_t tid = SYSCALL(gettid, 0);
    table = table ? table : take_over_table(tid);
    own_arc_table = table = table ? table : map_wiped_on_fork(sizeof *table);
    if (!table || table->owner)
        return table;
    table->owner = new_record();
    if (!table->owner)
        return NULL;

    record_at(table->owner)->owner = (CountOwner){process->pid, tid, bare_clock_ns(CLOCK_MONOTONIC)};
    STORE(record_at(table->owner)->kind, COUNT_OWNER);
    table->tid = tid;
    table->previous = LOAD(process->last_table);
    while (!SWAP_IF(process->last_table, table->previous, table))
        continue;
    __atomic_add_fetch(&process->table_count, 1, __ATOMIC_RELEASE);
    return table;
}

static bool has_text(const CountMapping *mapping, const MapsLine *line)
{
    uint32_t same = 0;
    while (mapping->text_size == line->size && same < line->size &&
           count_area->text[mapping->text + same] == line->text[same])
        same++;
    return same == line->size;
}

static uint32_t add_mapping(const MapsLine *line)
{
    for (uint32_t index = LOAD(process->last_mapping); index; index = record_at(index)->previous) {
        if (has_text(&record_at(index)->mapping, line)) {
            STORE(record_at(index)->mapping.unloaded, false);
            return index;
        }
    }
    uint32_t text = __atomic_fetch_add(&count_area->text_used, line->size, __ATOMIC_RELAXED);
    uint32_t index = text + line->size <= (uint32_t)COUNT_TEXT_BYTES >> halvings ? new_record() : 0;
    if (!index) {
        count_area->has_lost_calls = true;
        return 0;
    }
    for (uint32_t i = 0; i < line->size; i++)
        count_area->text[text + i] = line->text[i];
    record_at(index)->mapping = (CountMapping){line->start, line->end, process->pid, false, text, line->size};
    publish(index, COUNT_MAPPING, &process->last_mapping);
    return index;
}

/* 0 if it cannot be found. */
static uint32_t mapping_of(ArcTable *table, uint64_t address)
{
    for (uint32_t index = LOAD(process->last_mapping); index; index = record_at(index)->previous) {
        const CountMapping *mapping = &record_at(index)->mapping;
        if (address >= mapping->start && address < mapping->end && !LOAD(mapping->unloaded))
            return index;
    }
    return address && own_maps_find(address, &table->line) ? add_mapping(&table->line) : 0;
}

/* Reuses a retired arc that equals `wanted`, so that a library that is loaded often does not fill the area. */
static bool revive(const CountArc *wanted)
{
    for (uint32_t index = wanted->next_in_bucket; index; index = record_at(index)->arc.next_in_bucket) {
        CountArc *arc = &record_at(index)->arc;
        bool same = true;
        for (int i = 0; i < ARC_ADDRESSES; i++)
            same &=
                (arc->addresses[i] & ~ARC_RETIRED) == wanted->addresses[i] && arc->mappings[i] == wanted->mappings[i];
        if (same) {
            arc->addresses[ARC_HOOK] &= ~ARC_RETIRED;
            arc->count++;
            return true;
        }
    }
    return false;
}

static bool add_arc(uint64_t hook, uint64_t caller, uint64_t function)
{
    ArcTable *table = prepare_table();
    if (!table)
        return false;
    uint32_t *bucket = arc_bucket(table, hook, caller);
    CountArc arc = {.addresses = {hook, caller, function},
                    .mappings = {mapping_of(table, hook), mapping_of(table, caller), mapping_of(table, function)},
                    .count = 1,
                    .owner = table->owner,
                    .next_in_bucket = *bucket};
    if (revive(&arc))
        return true;
    uint32_t index = new_record();
    if (!index)
        return false;
    record_at(index)->arc = arc;
    publish(index, COUNT_ARC, &process->last_arc);
    *bucket = index;
    return true;
}

static __attribute__((noinline)) void add_with_signals_blocked(uint64_t hook, uint64_t caller, uint64_t function)
{
    if (is_unreachable || (count_area && count_area->has_lost_calls))
        return;
    uint64_t all = UINT64_MAX, before = 0;
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    if (!(prepare_process() && add_arc(hook, caller, function)) && count_area)
        count_area->has_lost_calls = true;
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

KEEPS_REGISTERS ALIGNS_STACK void arc_table_add(uint64_t hook, uint64_t caller, uint64_t function)
{
    add_with_signals_blocked(hook, caller, function);
}

void arc_tables_retire_unloaded(void)
{
    bool any = false;
    for (uint32_t index = LOAD(process) ? LOAD(process->last_mapping) : 0; index; index = record_at(index)->previous) {
        CountMapping *mapping = &record_at(index)->mapping;
        if (!mapping->unloaded && SYSCALL(msync, mapping->start, 1, MS_ASYNC) == -ENOMEM)
            mapping->unloaded = any = true;
    }
    for (uint32_t index = any ? LOAD(process->last_arc) : 0; index; index = record_at(index)->previous) {
        CountArc *arc = &record_at(index)->arc;
        for (int i = 0; i < ARC_ADDRESSES; i++)
            if (record_at(arc->mappings[i])->mapping.unloaded)
                arc->addresses[ARC_HOOK] |= ARC_RETIRED;
    }
}

void arc_tables_forget(void)
{
    if (own_arc_table)
        SYSCALL(madvise, own_arc_table, sizeof *own_arc_table, MADV_DONTNEED);
    if (process)
        SYSCALL(madvise, process, sizeof *process, MADV_DONTNEED);
}
