#include "report/compare/code_evidence.h"

#include "base/display_text.h"
#include "report/compare/hot_code.h"
#include "report/compare/side.h"

typedef struct {
    const LocationRow *location; /* The innermost. */
    uint64_t samples;
    double seconds;
} Site;

struct CodeSites {
    const Profile *profile;
    Function **functions; /* by function id */
    Site *sites;          /* by frame id */
    WidthVotes *widths;   /* by frame id */
};

uint64_t samples_in_row(const Profile *profile, const SampleRow *sample)
{
    enum { MOST_PERIODS_OF_ONE = 100 }; /* A late sample weighs several. */
    uint64_t periods = sample->weight_ns / 1e9 * ((const RunRow *)profile_row(profile, TABLE_RUN, 1))->frequency_hz;
    return periods > MOST_PERIODS_OF_ONE ? periods : 1;
}

CodeSites *code_sites_create(const Profile *profile, FunctionTable *table)
{
    CodeSites *self = g_new(CodeSites, 1);
    *self = (CodeSites){profile, g_new0(Function *, profile_count(profile, TABLE_FUNCTION) + 1),
                        g_new0(Site, profile_count(profile, TABLE_FRAME) + 1), hot_code_widths(profile)};
    PROFILE_FOR_EACH (FunctionRow, function, profile, TABLE_FUNCTION)
        if (((const ModuleRow *)profile_row(profile, TABLE_MODULE, function->module))->kind == MODULE_ELF)
            self->functions[function->id] = function_table_host(table, profile, function->id);
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION)
        if (!self->sites[location->frame].location)
            self->sites[location->frame].location = location;
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, profile) {
        if (!sample->stack || (sample->flags & (SAMPLE_BLOCKED | SAMPLE_IN_GPU_WAIT | SAMPLE_IN_CPU_KERNEL)))
            continue;
        Site *site = &self->sites[((const StackRow *)profile_row(profile, TABLE_STACK, sample->stack))->frame];
        site->samples += samples_in_row(profile, sample);
        site->seconds += sample->weight_ns / 1e9;
    }
    return self;
}

void code_sites_destroy(CodeSites *sites)
{
    if (!sites)
        return;
    g_free(sites->functions);
    g_free(sites->sites);
    g_free(sites->widths);
    g_free(sites);
}

static void add_widths(const WidthVotes *votes, const Site *site, CodeEvidence *evidence)
{
    unsigned cast = 0;
    for (int width = 0; width < WIDTH_COUNT; width++)
        cast += votes->counts[width];
    for (int width = 0; cast > 0 && width < WIDTH_COUNT; width++)
        evidence->width_seconds[width] += site->seconds * votes->counts[width] / cast;
    evidence->decoded_samples += cast > 0 ? site->samples : 0;
}

static void add_site(const CodeSites *self, const Site *site, SideRow *row)
{
    row->evidence.samples += site->samples;
    row->evidence.seconds += site->seconds;
    add_widths(&self->widths[site->location->frame], site, &row->evidence);

    const LocationRow *inner = site->location, *outer = inner + 1;
    if (row->kind != ROW_FUNCTION || inner->id == profile_count(self->profile, TABLE_LOCATION) ||
        outer->frame != inner->frame || !self->functions[outer->function] ||
        self->functions[outer->function] == self->functions[inner->function])
        return;
    row->evidence.inlined_seconds += site->seconds;
    if (site->seconds > row->hottest_inlined_seconds) {
        row->hottest_inlined_seconds = site->seconds;
        g_free(row->inlined_into);
        row->inlined_into = g_strdup(self->functions[outer->function]->name);
    }
}

static bool add_origin(const Profile *profile, const LocationRow *location, SideRow *row)
{
    if (!row->producer && location->unit)
        row->producer = display_text(((const UnitRow *)profile_row(profile, TABLE_UNIT, location->unit))->producer);
    const FunctionRow *function = profile_row(profile, TABLE_FUNCTION, location->function);
    const ModuleRow *module = profile_row(profile, TABLE_MODULE, function->module);
    if (g_strcmp0(module->name, row->module) != 0)
        return true;
    if (!row->build_id)
        row->build_id = g_strdup(module->build_id);
    return g_strcmp0(row->build_id, module->build_id) == 0;
}

bool code_sites_add_evidence(const CodeSites *sites, GHashTable *rows)
{
    bool is_one_build = true;
    PROFILE_FOR_EACH (LocationRow, location, sites->profile, TABLE_LOCATION) {
        SideRow *row = g_hash_table_lookup(rows, sites->functions[location->function]);
        const Site *site = &sites->sites[location->frame];
        if (row && (row->kind == ROW_FUNCTION || row->kind == ROW_NAMELESS))
            is_one_build &= add_origin(sites->profile, location, row);
        if (row && site->location == location && site->samples)
            add_site(sites, site, row);
    }
    return is_one_build;
}
