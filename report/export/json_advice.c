#include "report/export/json.h"

static json_t *finding_json(const Finding *finding, const GPtrArray *findings)
{
    const SourceLocation *at = &finding->at;
    json_t *overlaps = json_array();
    for (guint i = 0; i < findings->len; i++)
        if (findings_overlap(finding, findings->pdata[i]))
            json_array_append_new(overlaps, json_integer(i));
    return json_pack("{ss so ss ss ss ss? ss? so so}", "kind", finding->kind, "seconds", seconds(finding->ns), "title",
                     finding->title, "evidence", finding->evidence, "remedy", finding->remedy, "function",
                     at->function ? at->function->name : NULL, "file", at->file, "line", count_or_null(at->line),
                     "overlaps", overlaps);
}

json_t *findings_json(const GPtrArray *findings)
{
    json_t *array = findings ? json_array() : NULL;
    for (guint i = 0; findings && i < findings->len; i++)
        json_array_append_new(array, finding_json(findings->pdata[i], findings));
    return array;
}
