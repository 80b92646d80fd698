#include "report/text/parts.h"

/* The sum of the chosen functions on one line. */
typedef struct {
    uint64_t self, total, entries;
    GPtrArray *stalls;
    const char *text;
} ListedLine;

static void line_destroy(gpointer line)
{
    g_clear_pointer(&((ListedLine *)line)->stalls, g_ptr_array_unref);
    g_free(line);
}

/* The chosen part of a file's lines. */
typedef struct {
    const SourceFile *file;
    GHashTable *lines; /* number -> ListedLine */
    uint64_t self, longest;
    bool has_entries;
    int calls_width, stalls_width; /* 0 to leave the column out. */
    bool stalls_estimated;
} Listing;

static void listing_destroy(gpointer listing)
{
    g_hash_table_unref(((Listing *)listing)->lines);
    g_free(listing);
}

static ListedLine *line_of(Listing *listing, uint32_t number)
{
    ListedLine *line = g_hash_table_lookup(listing->lines, NUMBER_KEY(number));
    if (!line) {
        line = g_new0(ListedLine, 1);
        g_hash_table_insert(listing->lines, NUMBER_KEY(number), line);
    }
    return line;
}

static Listing *listing_of(GHashTable *listings, const SourceFile *file)
{
    Listing *listing = g_hash_table_lookup(listings, file);
    if (!listing) {
        listing = g_new0(Listing, 1);
        listing->file = file;
        listing->lines = g_hash_table_new_full(number_key_hash, NULL, NULL, line_destroy);
        g_hash_table_insert(listings, (gpointer)file, listing);
    }
    return listing;
}

static void add_row(Listing *listing, const Line *row)
{
    ListedLine *line = line_of(listing, row->line);
    listing->self += row->cost->self;
    listing->stalls_estimated |= row->stalls && row->function->detail->stalls_estimated;
    line->self += row->cost->self;
    /* A line's functions may call each other, as a lambda's owner calls it. */
    line->total = MIN(line->total + row->cost->total, row->in_file->cost->total);
    listing->longest = MAX(listing->longest, line->total);
    listing->has_entries |= row->entries > 0;
    line->entries += row->entries;
    line->text = row->text ? row->text : line->text;
    if (row->stalls && task_detail_has_reasons(row->function->detail))
        stalls_add_all(&line->stalls, row->stalls);
}

static void measure_columns(Listing *listing)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, listing->lines);
    for (const ListedLine *line; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&line);) {
        g_autofree char *stalls = stalls_in_brief(line->stalls);
        if (line->entries)
            listing->calls_width = MAX(MAX(listing->calls_width, 8), (int)strlen(figure_count(line->entries).text));
        if (line->stalls)
            listing->stalls_width = MAX(MAX(listing->stalls_width, 6), (int)strlen(stalls));
    }
}

static void write_columns(const Page *page, const Listing *listing, const char *const cells[static 6])
{
    fprintf(page->out, "%8s %8s", cells[0], cells[1]);
    if (listing->calls_width)
        fprintf(page->out, " %*s", listing->calls_width, cells[2]);
    if (listing->stalls_width)
        fprintf(page->out, "  %-*s", listing->stalls_width, cells[3]);
    fprintf(page->out, " %6s%s%s\n", cells[4], *cells[5] ? "  " : "", cells[5]);
}

static void write_line(const Page *page, const Listing *listing, const SourceText *text, uint32_t number)
{
    static const ListedLine cold = {0};
    const ListedLine *found = g_hash_table_lookup(listing->lines, NUMBER_KEY(number)), *line = found ? found : &cold;
    const char *source = source_text_line(text, number);
    g_autofree char *stalls = stalls_in_brief(line->stalls);
    if (line->text && (text->state >= SOURCE_CHANGED || !source))
        source = line->text;
    write_columns(page, listing,
                  (const char *[]){figure_listed_seconds(page, line->self).text,
                                   figure_listed_seconds(page, line->total > line->self ? line->total : 0).text,
                                   figure_count(line->entries).text, stalls, figure_count(number).text,
                                   source ? source : ""});
}

static void write_heading(const Page *page, const Listing *listing, const SourceText *text)
{
    static const char *const states[] = {
        [SOURCE_UNCHECKED] = "Whether it is the file that was profiled cannot be checked.",
        [SOURCE_CHANGED] = "It has changed since the run, so times may stand beside the wrong lines.",
        [SOURCE_MISSING] = "It is missing or unreadable; --source-map OLD=NEW says where it is now.",
    };
    const char *path = listing->file->path;
    fprintf(page->out, "\n*** File %s: %s s, %.1f%%\n", path, figure_seconds(page, listing->self).text,
            percent(listing->self, page->analysis->total));
    if (text->path && !g_str_equal(text->path, path))
        fprintf(page->out, "*** Read from %s\n", text->path);
    if (text->state == SOURCE_MISSING && g_str_has_prefix(path, "<source "))
        fputs("*** The program gave it to OpenCL as a string; only the lines that were sampled are kept.\n", page->out);
    else if (states[text->state])
        fprintf(page->out, "*** %s\n", states[text->state]);
    if (text->state <= SOURCE_UNCHECKED && g_str_equal(text->path, path) &&
        source_file_is_newer_than_binary(listing->file))
        fputs("*** It is newer than its binary: if it was edited after the build, times may stand beside the wrong "
              "lines.\n",
              page->out);
    if (listing->stalls_estimated)
        fputs(STALLS_ARE_ESTIMATES, page->out);
    write_columns(page, listing, (const char *[]){"self", "total", "calls", "stalls", "line", "source"});
}

/* A library's debug information names many files that are not here. */
static bool matters(const Page *page, const Listing *listing, const SourceText *text)
{
    bool is_here = text->state != SOURCE_MISSING;
    return page->choices->parts[PART_SOURCE].only || (is_here && listing->has_entries) ||
           percent(MAX(listing->self, is_here ? listing->longest : 0), page->analysis->total) >=
               page->choices->cutoff_percent;
}

/* A line with no text says little. */
static void write_lines_past_end(const Page *page, const Listing *listing, const SourceText *text)
{
    const TextChoices *choices = page->choices;
    bool wants_all = text->state != SOURCE_MISSING || choices->all_lines || choices->parts[PART_SOURCE].only;
    bool hides = false;
    for (guint i = 0; i < listing->file->lines->len; i++) {
        uint32_t number = ((const Line *)listing->file->lines->pdata[i])->line;
        const ListedLine *line = g_hash_table_lookup(listing->lines, NUMBER_KEY(number));
        if (!line || number <= text->lines->len)
            continue;
        if (wants_all || line->text || percent(line->total, page->analysis->total) >= choices->cutoff_percent)
            write_line(page, listing, text, number);
        else
            hides = true;
    }
    if (hides)
        write_columns(page, listing, (const char *[]){"", "", "", "", "...", ""});
}

/* False if it is left out. */
static bool write_listing(const Page *page, Listing *listing)
{
    const SourceFile *file = listing->file;
    g_autoptr(SourceText) text = source_text_read(page->analysis->source_map, file->raw_path, file->sha256);
    if (!matters(page, listing, text))
        return false;
    guint count = text->lines->len;
    g_autofree bool *shown = g_new(bool, count);
    for (guint i = 0; i < count; i++)
        shown[i] = page->choices->all_lines || g_hash_table_contains(listing->lines, NUMBER_KEY(i + 1));
    widen_listing(shown, count);
    measure_columns(listing);
    write_heading(page, listing, text);
    for (guint i = 0; i < count; i++) {
        if (shown[i])
            write_line(page, listing, text, i + 1);
        else if (i == 0 || shown[i - 1])
            write_columns(page, listing, (const char *[]){"", "", "", "", "...", ""});
    }
    write_lines_past_end(page, listing, text);
    return true;
}

static void write_lineless(const Page *page, const GPtrArray *rows)
{
    enum { MAX_ROWS = 10 };
    uint64_t rest = 0;
    bool is_code = false;
    for (guint i = 0; i < rows->len; i++) {
        const Line *row = rows->pdata[i];
        const Function *function = row->function;
        is_code |= function->module || (function->detail && function->detail->is_kernel && !row->has_no_samples);
    }
    if (rows->len > 0)
        fprintf(page->out, "\n*** Time with no source line%s\n",
                is_code ? " (for lines, build with -g, and kernels with -lineinfo)" : "");
    for (guint i = 0; i < rows->len; i++) {
        const Line *row = rows->pdata[i];
        g_autofree char *name = line_name(row);
        if (i < MAX_ROWS)
            fprintf(page->out, "%8s  %s\n", figure_listed_seconds(page, row->cost->self).text, name);
        else
            rest += row->cost->self;
    }
    if (rest)
        fprintf(page->out, "%8s  (%s more)\n", figure_listed_seconds(page, rest).text,
                figure_grouped_count(rows->len - MAX_ROWS).text);
}

void write_annotated_source(const Page *page)
{
    const Lines *times = page->analysis->lines;
    g_autoptr(GHashTable) listings = g_hash_table_new_full(NULL, NULL, NULL, listing_destroy);
    g_autoptr(GPtrArray) lineless = g_ptr_array_new();
    for (guint i = 0; i < times->rows->len; i++) {
        Line *row = times->rows->pdata[i];
        if (!part_shows(&page->choices->parts[PART_SOURCE], row->function, row->file ? row->file->path : NULL,
                        row->line))
            continue;
        if (row->file)
            add_row(listing_of(listings, row->file), row);
        else if (row->cost->self)
            g_ptr_array_add(lineless, row);
    }
    fprintf(page->out, "\nAnnotated source:%s\n", g_hash_table_size(listings) ? "" : " no time is on a known line.");
    uint64_t minor_files = 0, minor = 0;
    for (guint i = 0; i < times->files->len; i++) {
        Listing *listing = g_hash_table_lookup(listings, times->files->pdata[i]);
        if (!listing || write_listing(page, listing))
            continue;
        minor_files++;
        minor += listing->self;
    }
    if (minor_files)
        fprintf(page->out, "\n*** %s more file%s: %s s; --cutoff=0 lists all\n", figure_grouped_count(minor_files).text,
                minor_files == 1 ? "" : "s", figure_seconds(page, minor).text);
    write_lineless(page, lineless);
    if (g_hash_table_size(listings))
        write_explanation(page, PART_SOURCE);
}
