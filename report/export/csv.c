#include <inttypes.h>

#include "base/csv_cell.h"
#include "report/export/exports.h"

static void write_seconds(uint64_t ns, char ending, FILE *out)
{
    fprintf(out, "%" PRIu64 ".%09" PRIu64 "%c", ns / 1000000000, ns % 1000000000, ending);
}

static void write_function(const Function *function, FILE *out)
{
    csv_text(function->name, ',', out);
    csv_text(function->on_gpu ? "gpu" : "host", ',', out);
    csv_text(function->module, ',', out);
    csv_text(function->file, ',', out);
}

static void write_groups(const GPtrArray *groups, FILE *out)
{
    fputs("group,name,side,module,file,self_seconds\n", out);
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        for (guint j = 0; j < group->rows->len; j++) {
            const GroupRow *row = group->rows->pdata[j];
            csv_text(group->name, ',', out);
            write_function(row->function, out);
            write_seconds(*row->self, '\n', out);
        }
    }
}

static void write_totals(const Function *function, FILE *out)
{
    write_function(function, out);
    write_seconds(function->cost->self, ',', out);
    write_seconds(function->cost->total, ',', out);
    write_seconds(function->cost->gpu, ',', out);
    if (function->calls)
        fprintf(out, "%" PRIu64, function->calls);
    fputc('\n', out);
}

static void write_functions(const Analysis *analysis, FILE *out)
{
    fputs("name,side,module,file,self_seconds,total_seconds,gpu_seconds,calls\n", out);
    for (guint i = 0; i < analysis->by_self->len; i++)
        write_totals(analysis->by_self->pdata[i], out);
    for (guint i = 0; i < analysis->functions->len; i++) {
        const Function *function = analysis->functions->pdata[i];
        if (!function->cost->self && !function->calls)
            write_totals(function, out);
    }
}

void write_csv(const Analysis *analysis, FILE *out)
{
    if (analysis->groups->grouping != GROUP_NONE)
        write_groups(analysis->groups->list, out);
    else
        write_functions(analysis, out);
}
