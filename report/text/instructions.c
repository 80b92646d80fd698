#include <inttypes.h>

#include "report/text/parts.h"

typedef struct {
    const Page *page;
    GHashTable *texts; /* SourceFile -> SourceText */
    int stalls_width;  /* 0 to leave the column out. */
} Listing;

static const char *source_of(const Listing *listing, const SampledInstruction *instruction)
{
    const Analysis *analysis = listing->page->analysis;
    SourceFile *file = location_table_file(analysis->locations, instruction->file);
    SourceText *text = file ? g_hash_table_lookup(listing->texts, file) : NULL;
    if (file && !text)
        g_hash_table_insert(listing->texts, file,
                            text = source_text_read(analysis->source_map, file->raw_path, file->sha256));
    if (text && text->state == SOURCE_CHANGED)
        return "(the file has changed)";
    const char *line = text ? source_text_line(text, instruction->line) : NULL;
    return line ? line + strspn(line, " ") : "";
}

static void write_columns(const Listing *listing, const char *seconds, const char *stalls, const char *address,
                          const char *text)
{
    fprintf(listing->page->out, "%8s%s%-*s %10s%s%s\n", seconds, listing->stalls_width ? "  " : "",
            listing->stalls_width, listing->stalls_width ? stalls : "", address, *text ? "    " : "", text);
}

static void write_place(const Listing *listing, const SampledInstruction *instruction)
{
    const char *source = instruction->file ? source_of(listing, instruction) : "";
    fprintf(listing->page->out, "%*s", 21 + (listing->stalls_width ? listing->stalls_width + 2 : 0), "");
    if (instruction->file)
        fprintf(listing->page->out, "%s:%u%s%s\n", basename(instruction->file), instruction->line, *source ? "  " : "",
                source);
    else
        fputs("(no line)\n", listing->page->out);
}

static void write_instruction(const Listing *listing, const SampledInstruction *instruction,
                              const SampledInstruction *previous)
{
    if (previous ? previous->line != instruction->line || g_strcmp0(previous->file, instruction->file) != 0
                 : instruction->file != NULL)
        write_place(listing, instruction);
    /* The upper half of a GPU address is its section. */
    uint64_t shown_address = listing->stalls_width ? (uint32_t)instruction->address : instruction->address;
    g_autofree char *stalls = stalls_in_brief(instruction->stalls),
                    *address = g_strdup_printf("%" PRIx64, shown_address);
    write_columns(listing, figure_listed_seconds(listing->page, instruction->self).text, stalls, address,
                  instruction->text ? instruction->text : "?");
}

static void write_heading(const Listing *listing, const Routine *routine)
{
    const Page *page = listing->page;
    const Function *function = routine->function;
    fprintf(page->out, "\n*** %s%s%s: %s s, %.1f%%\n", function->name, function->on_gpu ? "" : " in ",
            function->on_gpu ? "" : function_table_text(page->analysis->table, routine->module),
            figure_seconds(page, routine->self).text, percent(routine->self, page->analysis->total));
    for (guint i = 0; i < routine->remarks->len; i++)
        fprintf(page->out, "*** %s\n", (const char *)routine->remarks->pdata[i]);
    if (function->on_gpu && function->detail->stalls_estimated)
        fputs(STALLS_ARE_ESTIMATES, page->out);
    write_columns(listing, "seconds", "stalls", "address", "instruction");
}

static void write_routine(Listing *listing, const Routine *routine)
{
    g_autoptr(GPtrArray) list = routine_list(routine);
    g_autofree bool *shown = g_new(bool, list->len);
    listing->stalls_width = 0;
    for (guint i = 0; i < list->len; i++) {
        const SampledInstruction *instruction = list->pdata[i];
        g_autofree char *stalls = stalls_in_brief(instruction->stalls);
        listing->stalls_width = MAX(listing->stalls_width, (int)strlen(stalls));
        shown[i] = listing->page->choices->all_lines || instruction->self || instruction->stalls;
    }
    widen_listing(shown, list->len);
    write_heading(listing, routine);
    const SampledInstruction *previous = NULL;
    for (guint i = 0; i < list->len; i++) {
        const SampledInstruction *instruction = list->pdata[i];
        if (shown[i] ? previous && previous->precedes_gap : i == 0 || shown[i - 1])
            write_columns(listing, "", "", "...", "");
        if (shown[i])
            write_instruction(listing, instruction, previous);
        previous = shown[i] ? instruction : NULL;
    }
}

bool routine_is_chosen(const Routine *routine, const TextChoices *choices, const Analysis *analysis)
{
    const PartChoice *part = &choices->parts[PART_INSTRUCTIONS];
    if (!part->only)
        return percent(routine->self, analysis->total) >= choices->cutoff_percent;
    bool named = part_names(part, routine->function, NULL, 0);
    for (guint i = 0; i < routine->inlined->len && !named; i++)
        named = part_names(part, routine->inlined->pdata[i], NULL, 0);
    g_autoptr(GPtrArray) list = routine_list(routine);
    for (guint i = 0; i < list->len && !named; i++) {
        const SampledInstruction *instruction = list->pdata[i];
        named = instruction->file && part_names(part, routine->function, instruction->file, instruction->line);
    }
    return named;
}

void write_instructions(const Page *page)
{
    const GPtrArray *routines = page->analysis->instructions->routines;
    g_autoptr(GHashTable) texts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)source_text_destroy);
    Listing listing = {page, texts, 0};
    guint written = 0;
    for (guint i = 0; i < routines->len; i++) {
        if (!routine_is_chosen(routines->pdata[i], page->choices, page->analysis))
            continue;
        fputs(written++ ? "" : "\nInstructions:\n", page->out);
        write_routine(&listing, routines->pdata[i]);
    }
    if (written)
        write_explanation(page, PART_INSTRUCTIONS);
    else
        fputs("\nInstructions: none of the chosen code has samples of its own.\n", page->out);
}
