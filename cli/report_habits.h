/* Advice for command lines that are gprof's, or that lack the word `report`. */
#pragma once
#include <stdbool.h>

/* Each takes what message_bad_option does, and is false, saying nothing, unless it knows what was meant. */
bool explain_gprof_option(int result, char **argv);
bool explain_report_option_when_recording(int result, char **argv);

/* `command` is about to be run. Says so if it looks like gprof's operands. */
void mention_gprof_operands(char **command);
