/* Reads the operands of `gpprof report`: profiles, or a program and its gmon.out files. */
#pragma once
#include "cli/report/options.h"

/* Adds the operands to the analysis. False after a message. */
bool report_operands_add(const ReportOptions *options, Analysis *analysis);
