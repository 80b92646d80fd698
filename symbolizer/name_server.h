/* The worker that reads symbol tables and debug information, and answers the requests of name_messages.h. */
#pragma once
#include "base/system/worker.h"

extern const WorkerRole NAME_SERVER;
