/* The tally of one profile's GPU work: operations under their launch paths, and PC samples under their kernels. */
#pragma once
#include "report/tally.h"

void tally_gpu(Tally *tally);
