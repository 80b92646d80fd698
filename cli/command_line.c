#include "cli/command_line.h"

#include <getopt.h>

#include "cli/message.h"
#include "cli/result_stream.h"

enum { HELP_COLUMN = 28 };

static const Option HELP = {'h', "help", NULL, "print this"};

static bool has_letter(const Option *option)
{
    return option->id < FIRST_LONG_OPTION;
}

static int value_kind(const Option *option)
{
    return !option->value ? no_argument : option->value[0] == '[' ? optional_argument : required_argument;
}

static GPtrArray *list_options(const CommandLine *line)
{
    GPtrArray *options = g_ptr_array_new();
    for (const Option *option = line->options; option->help; option++)
        if (option->id)
            g_ptr_array_add(options, (gpointer)option);
    g_ptr_array_add(options, (gpointer)&HELP);
    return options;
}

static const Option *find_option(const GPtrArray *options, int id)
{
    for (guint i = 0; i < options->len; i++)
        if (((const Option *)options->pdata[i])->id == id)
            return options->pdata[i];
    return NULL;
}

static void print_option(const Option *option, FILE *out)
{
    int column = has_letter(option) ? fprintf(out, "  -%c, ", option->id) : fprintf(out, "      ");
    column += fprintf(out, "--%s", option->name);
    if (option->value)
        column += value_kind(option) == optional_argument ? fprintf(out, "[=%s", option->value + 1)
                                                          : fprintf(out, " %s", option->value);
    g_auto(GStrv) lines = g_strsplit(option->help, "\n", 0);
    for (char **text = lines; *text; text++, column = 0) {
        if (column > HELP_COLUMN - 2) {
            fputc('\n', out);
            column = 0;
        }
        fprintf(out, "%*s%s\n", HELP_COLUMN - column, "", *text);
    }
}

static bool print_help(const CommandLine *line)
{
    g_autofree char *page = g_strdelimit(g_strdup(line->command), " ", '-');
    printf("%s\n", line->usage);
    const Option *option = line->options;
    printf("Options:\n");
    for (; option->id; option++)
        print_option(option, stdout);
    print_option(&HELP, stdout);
    for (; option->help; option++) {
        if (option->id)
            print_option(option, stdout);
        else
            printf("\n%s\n", option->help);
    }
    printf("\nExamples:\n%s\nSee %s(1).\n", line->examples, page);
    return result_stream_close(stdout, NULL, "the help");
}

/* The options that begin with `prefix`, as "--a, --b or --c"; NULL unless there are several. */
static char *list_ambiguous(const GPtrArray *options, const char *prefix)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < options->len; i++)
        if (g_str_has_prefix(((const Option *)options->pdata[i])->name, prefix))
            g_ptr_array_add(names, g_strconcat("--", ((const Option *)options->pdata[i])->name, NULL));
    if (names->len < 2)
        return NULL;
    g_autofree char *last = g_ptr_array_steal_index(names, names->len - 1);
    g_ptr_array_add(names, NULL);
    g_autofree char *others = g_strjoinv(", ", (char **)names->pdata);
    return g_strconcat(others, " or ", last, NULL);
}

/* `result` is what getopt_long returned, and `word` the last argument that getopt_long has finished with. */
static void explain_mistake(const CommandLine *line, const GPtrArray *options, int result, const char *word)
{
    const Option *known = optopt ? find_option(options, optopt) : NULL;
    /* Within a group such as -xy, `word` is still the argument before. */
    bool is_long = !optopt || (known && g_str_has_prefix(word, "--"));
    g_autofree char *typed = is_long ? g_strndup(word, strcspn(word, "=")) : g_strdup_printf("-%c", optopt);
    g_autofree char *ambiguous = is_long && !known ? list_ambiguous(options, typed + 2) : NULL;
    if (known)
        message("option %s %s value (see %s --help)", typed, result == ':' ? "needs a" : "takes no", line->command);
    else if (ambiguous)
        message("option %s could be %s (see %s --help)", typed, ambiguous, line->command);
    else if (!line->explain || !line->explain(typed))
        message("unknown option %s (see %s --help)", typed, line->command);
}

char **command_line_parse(const CommandLine *line, int argc, char **argv, OptionTaker take, void *context)
{
    g_autoptr(GPtrArray) options = list_options(line);
    g_autoptr(GArray) table = g_array_new(TRUE, FALSE, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new(line->operand_ends_options ? "+:" : ":");
    for (guint i = 0; i < options->len; i++) {
        const Option *option = options->pdata[i];
        g_array_append_vals(table, &(struct option){option->name, value_kind(option), NULL, option->id}, 1);
        /* A required value has one colon, and an optional one two. */
        if (has_letter(option))
            g_string_append_printf(letters, "%c%.*s", option->id, value_kind(option), "::");
    }
    for (int id; (id = getopt_long(argc, argv, letters->str, &g_array_index(table, struct option, 0), NULL)) != -1;) {
        if (id == HELP.id)
            exit(print_help(line) ? EXIT_SUCCESS : EXIT_BAD_INPUT);
        if (id == '?' || id == ':') {
            explain_mistake(line, options, id, argv[optind - 1]);
            return NULL;
        }
        if (!take(find_option(options, id), optarg, context))
            return NULL;
    }
    return argv + optind;
}

bool command_line_has(const CommandLine *line, const char *option)
{
    for (const Option *known = line->options; known->help; known++)
        if (known->id && (option[1] == '-' ? g_str_equal(option + 2, known->name) : option[1] == known->id))
            return true;
    return false;
}
