/* Advice for an option that is gprof's, perf's or another command's. These OptionExplainers know the options of both
 * recording and reporting, so main hands them to those commands. */
#pragma once
#include <stdbool.h>

bool explain_option_when_reporting(const char *option);
bool explain_option_when_recording(const char *option);
