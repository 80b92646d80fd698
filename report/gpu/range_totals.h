/* GPU totals within a range of time. They are exact from a whole timeline, and estimates from a thinned one. */
#pragma once
#include "profile/builder.h"
#include "report/tree/selection.h"
#include "report/views/summary.h"

/* Totals like the profile's own, of the part of each operation that ran within the selection's range. They belong to
 * `builder`. Their extremes are of whole operations. `whole_times` gets, by id, each total's time with its operations
 * uncut. A notice says if the totals are estimates or too low. */
Profile *range_totals(const Selection *selection, Summary *summary, ProfileBuilder *builder, GArray *whole_times);
