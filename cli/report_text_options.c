#include "cli/report_text_options.h"

#include "cli/message.h"
#include "symbolizer/elf/function_name.h"

enum { TOP_DOWN = 1024, BOTTOM_UP, INSTRUCTIONS, CUTOFF };

const struct option TEXT_OPTIONS[] = {{"brief", no_argument, NULL, 'b'},
                                      {"flat-profile", optional_argument, NULL, 'p'},
                                      {"no-flat-profile", optional_argument, NULL, 'P'},
                                      {"graph", optional_argument, NULL, 'q'},
                                      {"no-graph", optional_argument, NULL, 'Q'},
                                      {"annotated-source", optional_argument, NULL, 'A'},
                                      {"no-annotated-source", optional_argument, NULL, 'J'},
                                      {"line", no_argument, NULL, 'l'},
                                      {"all-lines", no_argument, NULL, 'x'},
                                      {"top-down", optional_argument, NULL, TOP_DOWN},
                                      {"bottom-up", optional_argument, NULL, BOTTOM_UP},
                                      {"instructions", optional_argument, NULL, INSTRUCTIONS},
                                      {"cutoff", required_argument, NULL, CUTOFF},
                                      {0}};

TextChoices text_options_defaults(void)
{
    return (TextChoices){.explain = true, .cutoff_percent = 0.5};
}

bool is_text_option(int option)
{
    for (const struct option *known = TEXT_OPTIONS; known->name; known++)
        if (known->val == option)
            return true;
    return false;
}

static bool parse_cutoff(const char *text, double *percent)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    if (end != text && (!*end || g_str_equal(end, "%")) && *percent >= 0 && *percent <= 100)
        return true;
    message("--cutoff must be a percentage from 0 to 100, not '%s'", text);
    return false;
}

static bool choose_part(TextChoices *choices, int option, const char *name)
{
    static const int asking[PARTS] = {'p', 'q', TOP_DOWN, BOTTOM_UP, 'A', INSTRUCTIONS};
    static const int refusing[PARTS] = {[PART_FLAT] = 'P', [PART_GRAPH] = 'Q', [PART_SOURCE] = 'J'};
    if (name && !*name) {
        message("an option has an empty name after its =");
        return false;
    }
    /* gprof knows C++ functions by their linkage names alone. */
    FunctionName demangled = name && g_str_has_prefix(name, "_Z") ? function_name_from_symbol(name) : (FunctionName){0};
    if (demangled.name)
        name = demangled.signature ? demangled.signature : demangled.name;
    for (TextPart part = 0; part < PARTS; part++)
        if (option == asking[part] || option == refusing[part])
            (option == asking[part] ? text_choices_ask : text_choices_refuse)(choices, part, name);
    function_name_clear(&demangled);
    return true;
}

bool text_option_apply(TextChoices *choices, int option, const char *argument)
{
    if (option == 'b')
        choices->explain = false;
    else if (option == 'l')
        choices->by_line = true;
    else if (option == 'x')
        choices->all_lines = true;
    else if (option == CUTOFF)
        return parse_cutoff(argument, &choices->cutoff_percent);
    else
        return choose_part(choices, option, argument);
    return true;
}
