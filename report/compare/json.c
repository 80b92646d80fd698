#include "report/compare/json.h"

#include <math.h>

#include "report/compare/reasons.h"
#include "report/compare/writers.h"
#include "report/export/json.h"

static json_t *integer_if(bool is_known, json_int_t value)
{
    return is_known ? json_integer(value) : json_null();
}

static json_t *side_json(const Side *side)
{
    json_t *object =
        json_pack("{ss sb sI}", "name", side->label, "saved", !side->is_live, "runs", (json_int_t)side->runs);
    for (TimeKind kind = 0; kind < TIME_COUNT; kind++) {
        g_autofree char *key = g_strconcat(time_name(kind), "_seconds", NULL);
        json_t *times = json_array();
        for (guint run = 0; run < side->runs; run++)
            json_array_append_new(times, json_real(g_array_index(side->seconds[kind], double, run)));
        json_object_set_new(object, key, times);
    }
    return object;
}

static json_t *ratio_json(const TimeRatio *time)
{
    return json_pack("{so so so ss so sf sf}", "value", finite_or_null(time->ratio), "low", finite_or_null(time->low),
                     "high", finite_or_null(time->high), "verdict", verdict_name(time->verdict), "smallest_change",
                     finite_or_null(time->smallest_change), "a_seconds", time->a_seconds, "b_seconds", time->b_seconds);
}

static json_t *kernel_json(const SideRow *row, const Side *side)
{
    if (!row)
        return json_null();
    return json_pack("{sf so so so}", "launches", (double)row->launches / side->runs, "registers",
                     integer_if(row->shape.registers > 0, row->shape.registers), "stalls", stalls_json(row->stalls),
                     "sample_yield", finite_or_null(sample_yield(&row->yield)));
}

static json_t *code_json(const MatchedSide *side)
{
    int bits = evidence_vector_bits(&side->evidence);
    return json_pack("{so ss?}", "vector_bits", integer_if(bits >= 0, bits), "inlined_into",
                     matched_inlined_into(side));
}

static json_t *match_json(const Comparison *comparison, const Match *match)
{
    bool on_gpu = match->kind == ROW_GPU;
    return json_pack("{ss ss sf sf sb so so so so}", "name", match->name, "side", on_gpu ? "gpu" : "host", "a_seconds",
                     match->a.mean_seconds, "b_seconds", match->b.mean_seconds, "significant", match->is_significant,
                     "margin_seconds", finite_or_null(match->estimate.margin), "reasons", texts_json(match->reasons),
                     "a", on_gpu ? kernel_json(match->a.row, comparison->a) : code_json(&match->a), "b",
                     on_gpu ? kernel_json(match->b.row, comparison->b) : code_json(&match->b));
}

static json_t *output_json(const OutputDifference *output)
{
    bool is_placed = output->differs && !output->first_is_in_gap;
    json_t *left_out = output->a_left_out ? json_pack("{sI ss ss}", "line", (json_int_t)output->left_out_line, "a_text",
                                                      output->a_left_out, "b_text", output->b_left_out)
                                          : json_null();
    const char *varies_only_in = output->a_alone_varies ? "a" : output->b_alone_varies ? "b" : NULL;
    return json_pack(
        "{ss sb sb sI so so ss? ss? sb so ss? ss? ss? so}", "name", output->name, "differs", output->differs,
        "complete", !output->gap_varies && !output->is_ragged, "varying_lines", (json_int_t)output->varying_lines,
        "first_line", integer_if(is_placed && !output->is_binary, output->first_line), "first_byte",
        integer_if(is_placed && output->is_binary, output->first_byte), "a_text", output->a_text, "b_text",
        output->b_text, "only_numbers_differ", output->only_numbers_differ, "largest_relative_difference",
        finite_or_null(output->a_number ? output->largest_relative_difference : NAN), "a_number", output->a_number,
        "b_number", output->b_number, "varies_only_in", varies_only_in, "left_out", left_out);
}

json_t *comparison_json(const Comparison *comparison)
{
    json_t *functions = json_array(), *outputs = json_array(), *flags = json_array();
    for (guint i = 0; i < comparison->matches->len; i++)
        json_array_append_new(functions, match_json(comparison, comparison->matches->pdata[i]));
    for (guint i = 0; i < comparison->outputs->len; i++)
        json_array_append_new(outputs, output_json(comparison->outputs->pdata[i]));
    for (guint i = 0; i < comparison->flags.changes->len; i++) {
        const FlagChange *change = comparison->flags.changes->pdata[i];
        json_array_append_new(flags, json_pack("{ss ss ss}", "file", change->file, "a", change->a, "b", change->b));
    }

    bool differs = comparison_output_differs(comparison);
    const TimeRatio *times = comparison->times;
    bool used_gpu = times[TIME_GPU].a_seconds > 0 || times[TIME_GPU].b_seconds > 0;
    return json_pack("{so so ss so so so so so so ss? so so}", "a", side_json(comparison->a), "b",
                     side_json(comparison->b), "verdict", verdict_name(times[TIME_WALL].verdict), "wall_ratio",
                     ratio_json(&times[TIME_WALL]), "cpu_ratio", ratio_json(&times[TIME_CPU]), "gpu_ratio",
                     used_gpu ? ratio_json(&times[TIME_GPU]) : json_null(), "output_differs",
                     differs || comparison->outputs->len ? json_boolean(differs) : json_null(), "outputs", outputs,
                     "flags", flags, "flags_remark", comparison->flags.remark, "warnings",
                     texts_json(comparison->warnings), "functions", functions);
}

void write_comparison_json(const CompareReport *report, FILE *out)
{
    static const char *const stops[] = {[STOP_COUNT] = "count",
                                        [STOP_SETTLED] = "settled",
                                        [STOP_RUN_LIMIT] = "run_limit",
                                        [STOP_TIME_LIMIT] = "time_limit",
                                        [STOP_INTERRUPTED] = "interrupted"};
    json_t *comparisons = json_array();
    for (guint i = 0; i < report->comparisons->len; i++)
        json_array_append_new(comparisons, comparison_json(report->comparisons->pdata[i]));
    json_auto_t *root = json_pack("{ss? so}", "stopped", stops[report->stop], "comparisons", comparisons);
    json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
}
