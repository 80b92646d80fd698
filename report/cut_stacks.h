/* The notice that says where stacks are cut, and what would make them whole. */
#pragma once
#include "report/analysis.h"

/* Needs the finished call graph. It adds nothing if few are cut. */
void cut_stacks_notice(Analysis *analysis);
