#include "cli/report_formats.h"

#include "report/html/writer.h"

static const ReportFormat FORMATS[] = {
    {.name = "text", .write = write_text},
    {.name = "json", .write = write_json},
    {.name = "folded", .lacks_notices = true, .write = write_folded},
    {.name = "html", .needs_lines = true, .write = write_html},
};

const ReportFormat *report_format_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (g_str_equal(name, FORMATS[i].name))
            return &FORMATS[i];
    return NULL;
}

char *report_format_names(void)
{
    GString *names = g_string_new(FORMATS[0].name);
    for (size_t i = 1; i < G_N_ELEMENTS(FORMATS); i++)
        g_string_append_printf(names, "%s%s", i + 1 < G_N_ELEMENTS(FORMATS) ? ", " : " or ", FORMATS[i].name);
    return g_string_free(names, FALSE);
}
