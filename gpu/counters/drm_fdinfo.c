#include "gpu/counters/drm_fdinfo.h"

#include <errno.h>
#include <glib.h>
#include <math.h>

typedef struct {
    const char *name;
    uint64_t factor;
} Unit;

static const Unit PLAIN[] = {{"", 1}, {0}}, NANOSECONDS[] = {{"ns", 1}, {0}};
static const Unit HERTZ[] = {{"", 1}, {"Hz", 1}, {"KHz", 1000}, {"MHz", 1000000}, {0}};
static const Unit BYTES[] = {{"", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {0}};

/* Where one prefix begins with another, the longer comes first. */
static const struct {
    const char *prefix;
    DrmFigure figure;
    const Unit *units;
} ENGINE_KEYS[] = {
    {"drm-engine-capacity-", DRM_CAPACITY, PLAIN}, {"drm-engine-", DRM_BUSY_NS, NANOSECONDS},
    {"drm-cycles-", DRM_BUSY_CYCLES, PLAIN},       {"drm-total-cycles-", DRM_ALL_CYCLES, PLAIN},
    {"drm-maxfreq-", DRM_MAX_HZ, HERTZ},           {"drm-curfreq-", DRM_CURRENT_HZ, HERTZ},
};

/* Best first. The second is amdgpu's older name for the first. */
static const char *const MEMORY_KEYS[] = {"drm-resident-", "drm-memory-", "drm-total-"};

static bool parse_number(const char *text, const Unit *units, uint64_t *number)
{
    char *end;
    errno = 0;
    uint64_t value = g_ascii_strtoull(text, &end, 10);
    if (!g_ascii_isdigit(*text) || errno)
        return false;
    for (const Unit *unit = units; unit->name; unit++)
        if (g_ascii_strcasecmp(end + strspn(end, " \t"), unit->name) == 0)
            return g_uint64_checked_mul(number, value, unit->factor);
    return false;
}

static const DrmEngine *find_engine(const DrmClient *client, const char *name)
{
    for (unsigned i = 0; i < client->engine_count; i++)
        if (g_str_equal(client->engines[i].name, name))
            return &client->engines[i];
    return NULL;
}

/* NULL if there is no room. */
static DrmEngine *intern_engine(DrmClient *client, const char *name)
{
    DrmEngine *engine = (DrmEngine *)find_engine(client, name);
    if (engine || client->engine_count == DRM_MAX_ENGINES || !*name || strlen(name) >= DRM_NAME_SIZE)
        return engine;
    engine = &client->engines[client->engine_count++];
    g_strlcpy(engine->name, name, sizeof engine->name);
    return engine;
}

static void parse_pair(const char *key, const char *value, DrmClient *client, double *memory)
{
    uint64_t number;
    if (g_str_equal(key, "drm-driver"))
        g_strlcpy(client->driver, value, sizeof client->driver);
    else if (g_str_equal(key, "drm-pdev"))
        g_strlcpy(client->pci_address, value, sizeof client->pci_address);
    else if (g_str_equal(key, "drm-client-id"))
        client->has_id = parse_number(value, PLAIN, &client->id);

    for (size_t i = 0; i < G_N_ELEMENTS(ENGINE_KEYS); i++) {
        if (!g_str_has_prefix(key, ENGINE_KEYS[i].prefix))
            continue;
        DrmEngine *engine = parse_number(value, ENGINE_KEYS[i].units, &number)
                                ? intern_engine(client, key + strlen(ENGINE_KEYS[i].prefix))
                                : NULL;
        if (engine) {
            engine->has[ENGINE_KEYS[i].figure] = true;
            engine->values[ENGINE_KEYS[i].figure] = number;
        }
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(MEMORY_KEYS); i++)
        if (g_str_has_prefix(key, MEMORY_KEYS[i]) && parse_number(value, BYTES, &number))
            memory[i] = (isnan(memory[i]) ? 0 : memory[i]) + (double)number;
}

bool drm_fdinfo_parse(const char *text, DrmClient *client)
{
    double memory[] = {NAN, NAN, NAN};
    *client = (DrmClient){0};
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (!colon)
            continue;
        *colon = '\0';
        parse_pair(*line, g_strstrip(colon + 1), client, memory);
    }
    client->memory_bytes = !isnan(memory[0]) ? memory[0] : !isnan(memory[1]) ? memory[1] : memory[2];
    return client->driver[0] != '\0';
}

static double advance_engine(DrmEngine *engine, const DrmEngine *earlier, uint64_t elapsed_ns)
{
    double gained[DRM_CAPACITY];
    for (DrmFigure counter = 0; counter < DRM_CAPACITY; counter++) {
        engine->has[counter] |= earlier->has[counter];
        engine->values[counter] = MAX(engine->values[counter], earlier->values[counter]);
        gained[counter] = (double)(engine->values[counter] - earlier->values[counter]);
    }
    double used = gained[engine->has[DRM_BUSY_NS] ? DRM_BUSY_NS : DRM_BUSY_CYCLES];
    double possible = engine->has[DRM_BUSY_NS]        ? (double)elapsed_ns
                      : !engine->has[DRM_BUSY_CYCLES] ? 0
                      : engine->has[DRM_ALL_CYCLES]   ? gained[DRM_ALL_CYCLES]
                                                      : (double)engine->values[DRM_MAX_HZ] * (double)elapsed_ns / 1e9;
    /* A job's time may be entered when it ends, all at once. */
    return possible > 0 ? fmin(used / possible / (double)MAX(engine->values[DRM_CAPACITY], 1), 1) : NAN;
}

void drm_client_advance(DrmClient *client, const DrmClient *earlier, uint64_t elapsed_ns, double busy[DRM_MAX_ENGINES])
{
    /* amdgpu leaves out an engine until it has been used. */
    static const DrmEngine unused;
    for (unsigned i = 0; i < earlier->engine_count; i++)
        intern_engine(client, earlier->engines[i].name);
    for (unsigned i = 0; i < client->engine_count; i++) {
        const DrmEngine *before = find_engine(earlier, client->engines[i].name);
        busy[i] = advance_engine(&client->engines[i], before ? before : &unused, elapsed_ns);
    }
}
