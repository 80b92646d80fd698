/* Finds PC samples in the cubins of one process. A cubin is opened at its first sample. */
#pragma once
#include "gpu/join/back_end.h"

extern const CodeReader CUBIN_READER;
