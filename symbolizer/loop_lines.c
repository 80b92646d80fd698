#include "symbolizer/loop_lines.h"

#include "base/key_sort.h"
#include "base/pointer_array.h"

enum { MOST_PROBES = 24, LEAST_SPACING = 4, STRAY_PARTS = 5 };

/* An inline chain, within an array of the locations of many. */
typedef struct {
    const GArray *all;
    guint end, count;
} Chain;

static Chain describe(ElfNames *names, uint64_t address, GArray *all)
{
    guint start = all->len;
    elf_names_describe(names, address, all);
    return (Chain){all, all->len, all->len - start};
}

static const CodeLocation *at_level(const Chain *chain, guint level)
{
    return &g_array_index(chain->all, CodeLocation, chain->end - 1 - level);
}

static bool same_text(const char *one, const char *other)
{
    return one == other || g_strcmp0(one, other) == 0;
}

/* How many levels of `chain` are in the same inlined calls as `test`. */
static guint levels_in_common(const Chain *chain, const Chain *test)
{
    guint count = 0;
    while (count < MIN(chain->count, test->count) &&
           same_text(at_level(chain, count)->name, at_level(test, count)->name) &&
           (count == 0 || at_level(chain, count - 1)->line == at_level(test, count - 1)->line))
        count++;
    return count;
}

/* The innermost call that has the loop's test and most of its code. Optimisers mix a little of a caller's code in. */
static guint find_level(const GArray *probes, const Chain *test)
{
    g_autofree guint *sharing = g_new0(guint, test->count + 1);
    guint levels = test->count;
    ELEMENT_FOR_EACH (Chain, probe, probes)
        sharing[levels_in_common(probe, test)]++;
    for (guint within = sharing[levels]; levels > 1 && 4 * within < 3 * probes->len;)
        within += sharing[--levels];
    return levels - 1;
}

/* 0 unless the chain is in the loop's function, and in its file. */
static uint32_t line_at(const Chain *chain, const Chain *test, guint level)
{
    if (levels_in_common(chain, test) <= level)
        return 0;
    const CodeLocation *at = at_level(chain, level), *home = at_level(test, level);
    /* Compilers give the function's own line to code that they add, such as reloads. */
    bool is_added = at->line <= at->function_line && home->line > at->function_line;
    return !is_added && (!home->file || same_text(at->file, home->file)) ? at->line : 0;
}

static uint32_t innermost_line(const Chain *chain)
{
    return at_level(chain, chain->count - 1)->line;
}

/* Instructions with no line of their own have that of the code before, which at a range's start is not the loop's. */
static GArray *probe_ranges(ElfNames *names, const uint64_t *bounds, guint count, GArray *all)
{
    uint64_t bytes = 0, skip = 0;
    for (guint i = 0; i + 1 < count; i += 2)
        bytes += bounds[i + 1] - bounds[i];
    uint64_t spacing = MAX(bytes / MOST_PROBES + 1, LEAST_SPACING);
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(Chain));
    for (guint i = 0; i + 1 < count; i += 2) {
        uint64_t size = bounds[i + 1] - bounds[i];
        Chain before = skip < size ? describe(names, bounds[i] - 1, all) : (Chain){0};
        for (bool inherits = true; skip < size; skip += spacing) {
            Chain probe = describe(names, bounds[i] + skip, all);
            inherits &= innermost_line(&probe) == innermost_line(&before);
            if (!inherits)
                g_array_append_val(probes, probe);
        }
        skip -= size;
    }
    return probes;
}

static uint64_t line_key(const void *line, const void *unused G_GNUC_UNUSED)
{
    return *(const uint32_t *)line;
}

/* Whether the `beyond` lines past a gap are of code that was moved in, or shared with another part of the function. */
static bool is_stray(uint32_t gap, uint32_t widest_gap, guint beyond, guint all)
{
    return gap > widest_gap && beyond * STRAY_PARTS <= all;
}

/* The range grows from the test's line. A test ahead of most of the code is the loop's own statement, and so its first
 * line. Values come from earlier lines far more often than from later ones. */
static void set_lines(LoopLines *row, GArray *probed, uint32_t test_line)
{
    key_sort(probed, line_key, NULL);
    const uint32_t *lines = (const uint32_t *)(void *)probed->data;
    guint count = probed->len, earlier = 0, later = 0;
    uint32_t first = test_line || !count ? test_line : lines[count / 2], last = first;
    for (guint i = 0; i < count; i++) {
        earlier += lines[i] < first;
        later += lines[i] > first;
    }
    for (guint left = test_line && later > earlier ? 0 : earlier; left > 0; first = lines[--left])
        if (is_stray(first - lines[left - 1], 2 + (last - first) / 4, left, count))
            break;
    for (guint left = later; left > 0; last = lines[count - left--])
        if (is_stray(lines[count - left] - last, 8 + (last - first), left, count))
            break;
    row->first_line = first;
    row->last_line = last;
}

LoopLines loop_lines_find(ElfNames *names, const GArray *code)
{
    const uint64_t *addresses = (const uint64_t *)(void *)code->data;
    if (code->len < 3)
        return (LoopLines){0};
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(CodeLocation));
    Chain test = describe(names, addresses[0], all);
    if (!at_level(&test, 0)->unit && !at_level(&test, 0)->line)
        return (LoopLines){0};
    g_autoptr(GArray) probes = probe_ranges(names, addresses + 1, code->len - 1, all);
    LoopLines found = {.level = find_level(probes, &test)};
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    ELEMENT_FOR_EACH (Chain, probe, probes) {
        uint32_t line = line_at(probe, &test, found.level);
        if (line)
            g_array_append_val(lines, line);
    }
    set_lines(&found, lines, at_level(&test, found.level)->line);
    return found;
}
