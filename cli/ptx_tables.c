/* JSON and CSV, which share their names for the counts. */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "cli/ptx_writers.h"
#include "report/csv_cell.h"

enum { ALL_DIGITS = 16, INTENSITY_DIGITS = 6 };

static const char *const KEYS[COUNT_KINDS] = {
    [COUNT_INSTRUCTIONS] = "instructions",
    [COUNT_HALF] = "half_ops",
    [COUNT_BFLOAT16] = "bfloat16_ops",
    [COUNT_SINGLE] = "single_ops",
    [COUNT_DOUBLE] = "double_ops",
    [COUNT_TENSOR] = "tensor_ops",
    [COUNT_INTEGER] = "integer_ops",
    [COUNT_BIT] = "bit_ops",
    [COUNT_MOVES] = "moves",
    [COUNT_BRANCHES] = "branches",
    [COUNT_OTHER] = "other_ops",
    [COUNT_UNKNOWN] = "unknown_ops",
    [COUNT_GLOBAL_LOAD] = "global_load_bytes",
    [COUNT_GLOBAL_STORE] = "global_store_bytes",
    [COUNT_SHARED_LOAD] = "shared_load_bytes",
    [COUNT_SHARED_STORE] = "shared_store_bytes",
    [COUNT_LOCAL_LOAD] = "local_load_bytes",
    [COUNT_LOCAL_STORE] = "local_store_bytes",
    [COUNT_CONSTANT_LOAD] = "constant_load_bytes",
};

static json_t *strings_json(const GPtrArray *strings)
{
    json_t *array = json_array();
    for (guint i = 0; i < strings->len; i++)
        json_array_append_new(array, json_string(strings->pdata[i]));
    return array;
}

/* Takes `object`, and leaves it open for more members. A library has tens of thousands of kernels, and building all
 * their counts as objects would take longer than counting them. */
static void open_object(json_t *object, FILE *out)
{
    g_autofree char *text = json_dumps(object, JSON_EMBED | JSON_REAL_PRECISION(15));
    fprintf(out, "{%s", text);
    json_decref(object);
}

static void write_counts(const PtxCounts *counts, FILE *out)
{
    fprintf(out, ", \"float_ops\": %" PRIu64, (uint64_t)ptx_float_ops(counts));
    for (int i = 0; i < COUNT_KINDS; i++)
        fprintf(out, ", \"%s\": %" PRIu64, KEYS[i], (uint64_t)counts->of[i]);
}

static void write_loop(const PtxLoop *loop, FILE *out)
{
    g_autofree char *function = loop->function ? ptx_function_name(loop->function) : NULL;
    open_object(json_pack("{sI so ss?}", "line", (json_int_t)loop->line, "outer_line",
                          loop->outer_line ? json_integer(loop->outer_line) : json_null(), "function", function),
                out);
    write_counts(&loop->turn, out);
    fputc('}', out);
}

static void write_kernel(const PtxKernel *kernel, const char *name, FILE *out)
{
    g_autoptr(GPtrArray) reasons = ptx_reasons(kernel);
    double intensity = ptx_kernel_intensity(kernel);
    open_object(json_pack("{ss ss ss sb sb so so so}", "name", name, "symbol", kernel->symbol, "target", kernel->target,
                          "exact", !kernel->doubts, "uneven", kernel->is_uneven, "reasons", strings_json(reasons),
                          "unknown_instructions", strings_json(kernel->unknown_instructions), "intensity",
                          isnan(intensity) ? json_null() : json_real(intensity)),
                out);
    write_counts(&kernel->counts, out);
    fputs(", \"loops\": [", out);
    for (guint i = 0; i < kernel->loops->len; i++) {
        fputs(i ? ", " : "", out);
        write_loop(kernel->loops->pdata[i], out);
    }
    fputs("]}", out);
}

void ptx_write_json(const PtxListing *listing, FILE *out)
{
    const PtxFile *file = listing->file;
    open_object(json_pack("{sI sI so}", "modules", (json_int_t)file->modules, "ptx_bytes", (json_int_t)file->ptx_bytes,
                          "unknown_instructions", strings_json(listing->unknown_instructions)),
                out);
    fputs(", \"kernels\": [", out);
    for (guint i = 0; i < file->kernels->len; i++) {
        fputs(i ? ",\n " : "\n ", out);
        write_kernel(file->kernels->pdata[i], listing->names->pdata[i], out);
    }
    fputs("\n]}\n", out);
}

static void write_row(const PtxKernel *kernel, const char *name, const PtxLoop *loop, FILE *out)
{
    const PtxCounts *counts = loop ? &loop->turn : &kernel->counts;
    csv_text(name, ',', out);
    csv_text(kernel->target, ',', out);
    csv_text(kernel->doubts ? "false" : "true", ',', out);
    csv_text(kernel->is_uneven ? "true" : "false", ',', out);
    csv_number(loop ? loop->line : NAN, ALL_DIGITS, ',', out);
    csv_number(loop ? NAN : ptx_kernel_intensity(kernel), INTENSITY_DIGITS, ',', out);
    csv_number(ptx_float_ops(counts), ALL_DIGITS, ',', out);
    for (int i = 0; i < COUNT_KINDS; i++)
        csv_number(counts->of[i], ALL_DIGITS, i + 1 < COUNT_KINDS ? ',' : '\n', out);
}

void ptx_write_csv(const PtxListing *listing, FILE *out)
{
    fputs("name,target,exact,uneven,loop_line,intensity,float_ops,", out);
    for (int i = 0; i < COUNT_KINDS; i++)
        csv_text(KEYS[i], i + 1 < COUNT_KINDS ? ',' : '\n', out);
    for (guint i = 0; i < listing->file->kernels->len; i++) {
        const PtxKernel *kernel = listing->file->kernels->pdata[i];
        write_row(kernel, listing->names->pdata[i], NULL, out);
        for (guint j = 0; j < kernel->loops->len; j++)
            write_row(kernel, listing->names->pdata[i], kernel->loops->pdata[j], out);
    }
}
