/* Which functions have an entry in the text's call graph. */
#pragma once
#include "report/text/text.h"

/* A flag for each index. The caller frees them. */
bool *graph_entries_choose(const Page *page);
