/* The roofline's part of the text and JSON reports. */
#pragma once
#include "report/export/json.h"
#include "report/text/text.h"

/* Both add nothing if no kernel has counts. */
void write_roofline(const Page *page);
void json_add_roofline(json_t *root, const Analysis *analysis);
