#include "symbolizer/loop_lines.h"

#include "base/key_sort.h"
#include "base/pointer_array.h"

enum { MOST_PROBES = 16, STRAY_PARTS = 5, MOST_STRAY_LINES = 3, WIDEST_CONTINUATION = 2 };
/* How far a search goes beside a loop's code. */
enum { NEARBY_BYTES = 512, NEARBY_LINES = 8 };

/* An inline chain, within an array of the locations of many. */
typedef struct {
    const GArray *all;
    guint end, count;
} Chain;

/* A row that says something new. */
typedef struct {
    CodeRow at;
    uint64_t bytes;   /* Of its code; 0 for a mark. */
    bool is_doubtful; /* A mark at the edge of the loop, which may be of the code before. */
    Chain chain;      /* Empty unless it was probed. */
} Row;

typedef struct {
    ElfNames *names;
    GArray *rows, *locations;
    Chain test;
    bool is_by_gcc; /* Other compilers give line 0 to code with no line, so each of their rows is sure. */
    bool test_has_line;
    guint level;
} Search;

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

/* Appends the rows of the range from bounds[0] up to bounds[1]. `is_edge` unless the code before is the loop's too. */
static void add_rows(Search *search, const uint64_t *bounds, bool is_edge, uint64_t test)
{
    g_autoptr(GArray) found = elf_names_list_rows(search->names, bounds[0], bounds[1]);
    const CodeRow *rows = (const CodeRow *)(void *)found->data;
    for (guint i = 0, code = 0; i < found->len; i++) {
        for (code = MAX(code, i); code + 1 < found->len && rows[code + 1].address == rows[i].address;)
            code++;
        Row row = {rows[i], (i + 1 < found->len ? rows[i + 1].address : bounds[1]) - rows[i].address,
                   .is_doubtful = is_edge && rows[i].address == bounds[0] && rows[i].line != rows[code].line};
        row.at.is_statement |= row.bytes && !search->is_by_gcc;
        row.at.is_new |= row.at.is_statement;
        if (row.bytes ? !row.at.is_new && (!i || rows[i - 1].address != row.at.address) : !row.at.is_statement)
            continue;
        search->test_has_line |= row.at.address <= test && test < bounds[1];
        g_array_append_val(search->rows, row);
    }
}

/* Whether a probe would tell nothing: the loop is not inlined, and the row is on the test's line or just after it. */
static bool is_beside_test(const Search *search, const CodeRow *row)
{
    const CodeLocation *test = at_level(&search->test, 0);
    return search->test.count == 1 && row->line - test->line <= 1 && same_text(row->file, test->file);
}

/* Inline chains are costly, so only rows that are spread evenly over the code get one. */
static void probe_rows(Search *search)
{
    uint64_t bytes = 0, passed = 0, next = 0;
    ELEMENT_FOR_EACH (Row, row, search->rows)
        bytes += row->bytes;
    for (guint i = 0; i < search->rows->len; i++) {
        Row *row = &g_array_index(search->rows, Row, i);
        if ((passed += row->bytes) <= next)
            continue;
        if (!is_beside_test(search, &row->at))
            row->chain = describe(search->names, row->at.address, search->locations);
        next = MAX(passed, next + bytes / MOST_PROBES);
    }
}

/* The innermost call that has the loop's test and most of its code. Optimisers mix a little of a caller's code in. */
static guint find_level(const Search *search)
{
    guint levels = search->test.count, probes = 0;
    g_autofree guint *sharing = g_new0(guint, levels + 1);
    ELEMENT_FOR_EACH (Row, row, search->rows) {
        sharing[levels_in_common(&row->chain, &search->test)] += row->chain.count > 0;
        probes += row->chain.count > 0;
    }
    for (guint within = sharing[levels]; levels > 1 && 4 * within < 3 * probes;)
        within += sharing[--levels];
    return levels - 1;
}

/* 0 unless it is in the file of the loop's function. Compilers give the function's own line to code that they add, such
 * as reloads. */
static uint32_t line_at_home(const Search *search, const char *file, uint32_t line)
{
    const CodeLocation *home = at_level(&search->test, search->level);
    bool is_added = line <= home->function_line && home->line > home->function_line;
    return !is_added && (!home->file || same_text(file, home->file)) ? line : 0;
}

/* Where the next function of the loop's file begins, of those that the probes saw. */
static uint32_t end_of_home(const Search *search)
{
    const CodeLocation *home = at_level(&search->test, search->level);
    uint32_t end = UINT32_MAX;
    ELEMENT_FOR_EACH (CodeLocation, other, search->locations)
        if (other->function_line > home->function_line && same_text(other->function_file, home->file))
            end = MIN(end, other->function_line);
    return end;
}

/* A function that is inlined from further down the file would lend its lines, so the last line gets a probe too. */
static void probe_last_line(Search *search)
{
    for (guint tries = 0; tries < MOST_STRAY_LINES; tries++) {
        uint32_t end = end_of_home(search);
        Row *last = NULL;
        for (guint i = 0; i < search->rows->len; i++) {
            Row *row = &g_array_index(search->rows, Row, i);
            if (row->bytes && row->at.line < end && (!last || row->at.line > last->at.line) &&
                line_at_home(search, row->at.file, row->at.line))
                last = row;
        }
        if (!last || last->chain.count || is_beside_test(search, &last->at))
            return;
        last->chain = describe(search->names, last->at.address, search->locations);
    }
}

/* A row with no probe goes by its place in the file. Statements are sure, as is an inlined call. Where gcc marks
 * statements, the other rows are of code that may have been moved from anywhere. */
static void sort_lines(const Search *search, uint32_t test_line, GArray *sure, GArray *unsure)
{
    uint32_t end = end_of_home(search);
    ELEMENT_FOR_EACH (Row, row, search->rows) {
        bool is_at_home = !row->chain.count && (row->at.line < end || is_beside_test(search, &row->at));
        uint32_t line = is_at_home ? line_at_home(search, row->at.file, row->at.line) : 0;
        if (levels_in_common(&row->chain, &search->test) > search->level) {
            const CodeLocation *at = at_level(&row->chain, search->level);
            line = line_at_home(search, at->file, at->line);
        }
        if (line && !(row->is_doubtful && line < test_line))
            g_array_append_val(row->at.is_statement || row->chain.count > search->level + 1 ? sure : unsure, line);
    }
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

/* The range grows from the test's line. A test ahead of all but a few lines is the loop's own statement, and so its
 * first line. Values come from earlier lines far more often than from later ones. */
static void grow_range(LoopLines *found, GArray *sure)
{
    key_sort(sure, line_key, NULL);
    const uint32_t *lines = (const uint32_t *)(void *)sure->data;
    guint count = sure->len, earlier = 0, later = 0, distinct_earlier = 0;
    uint32_t first = found->test_line ? found->test_line : lines[count / 2], last = first;
    for (guint i = 0; i < count; i++) {
        earlier += lines[i] < first;
        distinct_earlier += lines[i] < first && (!i || lines[i] != lines[i - 1]);
        later += lines[i] > first;
    }
    bool is_headed = found->test_line && later > earlier && distinct_earlier <= MOST_STRAY_LINES;
    for (guint left = later; left > 0; last = lines[count - left--])
        if (is_stray(lines[count - left] - last, 8 + (last - first), left, count))
            break;
    for (guint left = is_headed ? 0 : earlier; left > 0; first = lines[--left])
        if (is_stray(first - lines[left - 1], 2 + (last - first) / 4, left, count))
            break;
    found->first_line = first;
    found->last_line = last;
}

/* The further lines of the last statement. */
static void continue_range(LoopLines *found, GArray *unsure)
{
    key_sort(unsure, line_key, NULL);
    ELEMENT_FOR_EACH (uint32_t, line, unsure)
        if (*line > found->last_line && *line - found->last_line <= WIDEST_CONTINUATION)
            found->last_line = *line;
}

/* gfortran's vector loop has no row of its statement, but in the remainder that follows, that statement and the body
 * take turns. 0 if there is no such line after `outer_line`. */
static uint32_t statement_of_remainder(const Search *search, const LoopLines *found, uint64_t end, uint32_t outer_line)
{
    g_autoptr(GArray) rows = elf_names_list_rows(search->names, end, end + NEARBY_BYTES);
    uint32_t least = UINT32_MAX, times = 0, previous = 0;
    ELEMENT_FOR_EACH (CodeRow, row, rows) {
        uint32_t line = row->is_statement ? line_at_home(search, row->file, row->line) : 0;
        if (!line)
            continue;
        if (line > found->last_line || line <= outer_line || line + NEARBY_LINES < found->first_line)
            break;
        if (previous && previous < found->first_line && previous <= least && line >= found->first_line) {
            times = previous == least ? times + 1 : 1;
            least = previous;
        }
        previous = line;
    }
    /* The outer loop's test ends the search. Without one, other code may follow, so more evidence is needed. */
    return times >= (outer_line ? 1U : 2U) ? least : 0;
}

/* gcc may mark the statement of a `parallel for` only on the way in. It is then the region's one statement outside the
 * loop, on the line after the directive. 0 if there is none. */
static uint32_t statement_of_region(const Search *search, const LoopLines *found, uint64_t start)
{
    uint64_t region = elf_names_region_start(search->names, start);
    if (!region || start - region > NEARBY_BYTES)
        return 0;
    g_autoptr(GArray) rows = elf_names_list_rows(search->names, region, start + 1);
    uint32_t line = 0;
    ELEMENT_FOR_EACH (CodeRow, row, rows) {
        uint32_t directive = g_array_index(rows, CodeRow, 0).line;
        if (!row->is_statement || row->line == directive || row->line >= found->first_line ||
            !line_at_home(search, row->file, row->line))
            continue;
        if (row->line != directive + 1 && (!line || row->address < start))
            return 0;
        line = directive + 1;
    }
    return line;
}

static void find_range(const Search *search, LoopLines *found)
{
    g_autoptr(GArray) sure = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) unsure = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    found->first_line = found->last_line = at_level(&search->test, search->level)->line;
    found->test_line = search->test_has_line ? found->first_line : 0;
    sort_lines(search, found->test_line, sure, unsure);
    if (sure->len || unsure->len)
        grow_range(found, sure->len ? sure : unsure);
    continue_range(found, unsure);
}

LoopLines loop_lines_find(ElfNames *names, const GArray *code)
{
    const uint64_t *numbers = (const uint64_t *)(void *)code->data, *bounds = numbers + 2;
    if (code->len < 4)
        return (LoopLines){0};
    guint count = (code->len - 2) / 2 * 2;
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(CodeLocation));
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    Search search = {names, rows, locations, .test = describe(names, numbers[0], locations)};
    if (!at_level(&search.test, 0)->unit && !at_level(&search.test, 0)->line)
        return (LoopLines){0};
    const char *producer = at_level(&search.test, 0)->producer;
    search.is_by_gcc = producer && g_str_has_prefix(producer, "GNU");
    search.test_has_line = !search.is_by_gcc;
    for (guint i = 0; i < count; i += 2)
        add_rows(&search, bounds + i, !i || bounds[i - 1] != bounds[i], numbers[0]);
    probe_rows(&search);
    LoopLines found = {.level = search.level = find_level(&search)};
    probe_last_line(&search);
    find_range(&search, &found);
    if (found.test_line == found.first_line && found.last_line > found.first_line)
        return found;
    uint32_t statement = statement_of_remainder(&search, &found, bounds[count - 1], numbers[1]);
    if (!statement && !numbers[1] && !found.level)
        statement = statement_of_region(&search, &found, bounds[0]);
    if (statement && statement < found.first_line)
        found.first_line = found.test_line = statement;
    return found;
}
