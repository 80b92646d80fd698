#include "report/tree/source_location.h"

SourceLocation source_location(const Profile *profile, FunctionTable *table, const LocationRow *location)
{
    if (!location)
        return (SourceLocation){0};
    const SourceRow *source = location->source && location->line ? profile_source(profile, location->source) : NULL;
    return (SourceLocation){function_table_host(table, profile, location->function),
                            source ? function_table_text(table, source->path) : NULL, source ? location->line : 0};
}
