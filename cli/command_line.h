/* A command's options, as one table that gives both its parser and its --help. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The least id of an option with no short form. */
enum { FIRST_LONG_OPTION = 256 };

typedef struct {
    int id;            /* The letter of the short form, if any. 0 for a heading, which has only `help`. */
    const char *name;  /* Without its dashes. */
    const char *value; /* NULL if it takes none; in brackets if it may be left out. */
    const char *help;  /* Lines of at most 52 characters. */
} Option;

/* Says what an unknown `option`, as -x or --name, was meant to do, or returns false. */
typedef bool OptionExplainer(const char *option);

typedef struct {
    const char *command;          /* As "gpprof report". */
    const char *usage, *examples; /* The lines of --help before and after the options. */
    const Option *options;        /* Ended by zeros. Every command also has -h and --help. */
    bool operand_ends_options;
    OptionExplainer *explain; /* May be NULL. */
} CommandLine;

/* False after a message. `value` is NULL if there is none. */
typedef bool (*OptionTaker)(const Option *option, char *value, void *context);

/* Gives each option to `take`, and returns the operands, ended by NULL; or NULL after a message. For --help it prints
 * the help and exits. Call it once in a process. */
char **command_line_parse(const CommandLine *line, int argc, char **argv, OptionTaker take, void *context);

/* `option` is as -x, or as --name in full. */
bool command_line_has(const CommandLine *line, const char *option);
