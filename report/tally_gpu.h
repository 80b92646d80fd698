/* Enters one profile's GPU work in an analysis: operations under their launch paths, PC samples under their kernels. */
#pragma once
#include "report/tally.h"

void tally_gpu(Tally *tally);
