/* Advice for command lines that are gprof's or perf's, or that lack the word `report`. */
#pragma once
#include <stdbool.h>

/* As a CommandLine's `explain`. */
bool explain_option_when_reporting(const char *option);
bool explain_option_when_recording(const char *option);

/* `command` is about to be run. Says so if it looks like gprof's operands. */
void mention_gprof_operands(char **command);
