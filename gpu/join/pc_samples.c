#include "gpu/join/pc_samples.h"

#include "base/hex.h"
#include "base/number_table.h"
#include "symbolizer/cubin/cubin.h"
#include "symbolizer/names/function_name.h"

typedef struct {
    GBytes *bytes;
    bool opened, separate_code_sampled;
    Cubin *cubin;
    ProfileId module;
} Image;

typedef struct {
    uint64_t image, function, offset, reason, symbol_index;
    uint64_t count; /* Last, since it is no part of the key. */
} Tally;

struct PcSamples {
    const Stream *stream;
    ProfileBuilder *builder;
    const Operations *operations;
    GHashTable *kernel_times;
    GHashTable *images;    /* key -> Image */
    GHashTable *tallies;   /* set of Tally, not yet written */
    GHashTable *sampled;   /* set of task rows */
    GHashTable *samplings; /* the agent's device number -> PcSamplingRow, not yet written */
    bool has_failed;
};

static void image_destroy(gpointer data)
{
    Image *image = data;
    cubin_destroy(image->cubin);
    g_bytes_unref(image->bytes);
    g_free(image);
}

static guint tally_hash(gconstpointer data)
{
    const Tally *tally = data;
    return number_key_hash(NUMBER_KEY(tally->image ^ tally->function ^ tally->reason ^ tally->offset));
}

static gboolean tally_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(Tally, count)) == 0;
}

PcSamples *pc_samples_create(const Stream *stream, const Operations *operations)
{
    PcSamples *samples = g_new(PcSamples, 1);
    *samples = (PcSamples){
        .stream = stream,
        .builder = stream->output->builder,
        .operations = operations,
        .kernel_times = operations_kernel_times(operations),
        .images = g_hash_table_new_full(number_key_hash, NULL, NULL, image_destroy),
        .tallies = g_hash_table_new_full(tally_hash, tally_equal, g_free, NULL),
        .sampled = g_hash_table_new(NULL, NULL),
        .samplings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    return samples;
}

void pc_samples_destroy(PcSamples *samples)
{
    if (!samples)
        return;
    g_hash_table_unref(samples->images);
    g_hash_table_unref(samples->tallies);
    g_hash_table_unref(samples->sampled);
    g_hash_table_unref(samples->samplings);
    g_free(samples);
}

void pc_samples_note_sampling(PcSamples *samples, const SamplingRecord *record)
{
    PcSamplingRow *sums = g_hash_table_lookup(samples->samplings, NUMBER_KEY(record->device));
    if (!sums)
        g_hash_table_insert(samples->samplings, NUMBER_KEY(record->device), sums = g_new0(PcSamplingRow, 1));
    sums->period_log2 = record->period_log2 <= MAX_PERIOD_LOG2 ? record->period_log2 : 0;
}

void pc_samples_note_failure(PcSamples *samples)
{
    samples->has_failed = true;
}

void pc_samples_add_counts(PcSamples *samples, const SampleCountsRecord *record)
{
    PcSamplingRow *sums = g_hash_table_lookup(samples->samplings, NUMBER_KEY(record->device));
    if (!sums)
        return;
    sums->total += record->total;
    sums->dropped += record->dropped;
    sums->non_user += record->non_user;
    sums->overflows += record->overflows;
}

void pc_samples_add_image(PcSamples *samples, uint64_t key, GBytes *image)
{
    Image *entry = g_new0(Image, 1);
    entry->bytes = g_bytes_ref(image);
    g_hash_table_insert(samples->images, NUMBER_KEY(key), entry);
}

void pc_samples_add(PcSamples *samples, const PcSampleRecord *record, size_t stall_count)
{
    for (const StallCount *stall = record->stalls; stall < record->stalls + stall_count; stall++) {
        Tally key = {record->image, record->function, record->offset, stall->reason, record->symbol_index, 0};
        Tally *tally = g_hash_table_lookup(samples->tallies, &key);
        if (!tally)
            g_hash_table_add(samples->tallies, tally = g_memdup2(&key, sizeof key));
        tally->count += (uint32_t)stall->count;
    }
}

static void open_image(PcSamples *samples, uint64_t key, Image *image)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = g_strdup_printf("cubin %" G_GINT64_MODIFIER "x", key);
    image->opened = true;
    image->cubin = cubin_open(image->bytes, &error);
    if (!image->cubin) {
        profile_builder_notice(samples->builder, "Source lines are missing for %s: %s.", name, error->message);
        return;
    }
    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, image->bytes);
    ModuleRow row = {.kind = MODULE_CUBIN, .name = name, .build_id = checksum};
    image->module = profile_builder_find(samples->builder, TABLE_MODULE, &row);
    if (!image->module) {
        image->module = profile_builder_intern(samples->builder, TABLE_MODULE, &row);
        namer_add_cubin(samples->stream->output->namer, image->module, image->bytes);
    }
}

static ProfileId kernel_that_ran(const PcSamples *samples, const char *symbol)
{
    ProfileId task =
        profile_builder_find(samples->builder, TABLE_TASK, &(TaskRow){.kind = TASK_KERNEL, .symbol = symbol});
    return g_hash_table_contains(samples->kernel_times, NUMBER_KEY(task)) ? task : 0;
}

/* The one among `kernels` that has run; 0 if several have, since a sample does not say which it is from. */
static ProfileId only_kernel_that_ran(const PcSamples *samples, const GPtrArray *kernels)
{
    ProfileId only = 0;
    for (guint i = 0; i < kernels->len; i++) {
        ProfileId task = kernel_that_ran(samples, kernels->pdata[i]);
        if (task && only)
            return 0;
        only = task ? task : only;
    }
    return only;
}

static void write_tally(PcSamples *samples, const Tally *tally, ProfileId task, ProfileId frame)
{
    PcSampleRow key = {.process = samples->stream->process,
                       .task = task,
                       .frame = frame,
                       .reason = stream_text(samples->stream, tally->reason)};
    PcSampleRow *row = profile_builder_edit(samples->builder, TABLE_PC_SAMPLE,
                                            profile_builder_intern(samples->builder, TABLE_PC_SAMPLE, &key));
    row->count += tally->count;
    g_hash_table_add(samples->sampled, NUMBER_KEY(task));
}

static ProfileId instruction_frame(PcSamples *samples, const Image *image, uint64_t address)
{
    InstructionRow row = {.frame = profile_builder_frame(samples->builder, image->module, address)};
    const uint8_t *bytes = cubin_instruction(image->cubin, address);
    if (bytes && !profile_builder_find(samples->builder, TABLE_INSTRUCTION, &row)) {
        g_autofree char *hex = hex_from_bytes(bytes, CUBIN_INSTRUCTION_BYTES);
        row.hex = hex;
        profile_builder_intern(samples->builder, TABLE_INSTRUCTION, &row);
    }
    return row.frame;
}

/* False if the tally must wait for its cubin or its kernel, which at the end it cannot. */
static bool settle_tally(PcSamples *samples, const Tally *tally, bool at_end)
{
    const char *function = stream_text(samples->stream, tally->function);
    Image *image = g_hash_table_lookup(samples->images, NUMBER_KEY(tally->image));
    if (image && !image->opened)
        open_image(samples, tally->image, image);

    uint64_t address;
    if (image && image->cubin && cubin_locate(image->cubin, tally->symbol_index, function, tally->offset, &address)) {
        g_autoptr(GPtrArray) kernels = g_ptr_array_new();
        cubin_kernels_at(image->cubin, address, kernels);
        ProfileId task = only_kernel_that_ran(samples, kernels);
        if (!at_end && (!task || kernels->len > 1))
            return false;
        write_tally(samples, tally, task, instruction_frame(samples, image, address));
        image->separate_code_sampled |= cubin_is_separate_code(image->cubin, address);
    } else if (at_end) {
        FunctionName name = function_name_from_symbol(function);
        write_tally(samples, tally, kernel_that_ran(samples, function),
                    profile_builder_label_with(samples->builder, (Label){LABEL_GPU_FUNCTION, name.name}, NULL));
        function_name_clear(&name);
    } else {
        return false;
    }
    return true;
}

static void settle_all(PcSamples *samples, bool at_end)
{
    GHashTableIter iterator;
    gpointer tally;
    g_hash_table_iter_init(&iterator, samples->tallies);
    while (g_hash_table_iter_next(&iterator, &tally, NULL))
        if (settle_tally(samples, tally, at_end))
            g_hash_table_iter_remove(&iterator);
}

void pc_samples_settle(PcSamples *samples)
{
    settle_all(samples, false);
}

static void write_samplings(const PcSamples *samples)
{
    bool never_worked = samples->has_failed && g_hash_table_size(samples->sampled) == 0;
    GHashTableIter iterator;
    gpointer number;
    g_hash_table_iter_init(&iterator, samples->samplings);
    for (PcSamplingRow *sums; g_hash_table_iter_next(&iterator, &number, (gpointer *)&sums);) {
        PcSamplingRow key = {.process = samples->stream->process,
                             .device = operations_device(samples->operations, GPOINTER_TO_UINT(number))};
        if (!key.device)
            continue;
        PcSamplingRow *row = profile_builder_edit(samples->builder, TABLE_PC_SAMPLING,
                                                  profile_builder_intern(samples->builder, TABLE_PC_SAMPLING, &key));
        row->period_log2 = never_worked ? 0 : sums->period_log2;
        row->total += sums->total;
        row->dropped += sums->dropped;
        row->non_user += sums->non_user;
        row->overflows += sums->overflows;
    }
}

/* CUPTI 13.0 on an H100 leaves these samples out without a word. */
static void notice_unsampled_functions(const PcSamples *samples)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, samples->images);
    for (Image *image; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&image);)
        if (image->cubin && !image->separate_code_sampled)
            cubin_kernels_with_separate_code(image->cubin, kernels);
    ProfileId longest = 0;
    for (guint i = 0; i < kernels->len; i++) {
        ProfileId task = kernel_that_ran(samples, kernels->pdata[i]);
        if (task && g_hash_table_contains(samples->sampled, NUMBER_KEY(task)) &&
            number_table_get(samples->kernel_times, NUMBER_KEY(task)) >
                number_table_get(samples->kernel_times, NUMBER_KEY(longest)))
            longest = task;
    }
    if (longest)
        profile_builder_notice(samples->builder,
                               "CUPTI gave no samples in the separately compiled functions that %.80s calls: for their "
                               "stalls, build without -rdc and -G.",
                               ((const TaskRow *)profile_builder_row(samples->builder, TABLE_TASK, longest))->name);
}

void pc_samples_finish(PcSamples *samples)
{
    settle_all(samples, true);
    write_samplings(samples);
    notice_unsampled_functions(samples);
}
