#include "cli/option_values.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "cli/message.h"
#include "sampler/perf/machine_events.h"

enum { MAX_FREQUENCY_HZ = 100000, MAX_SECONDS = 1000000000 };

static bool parse_count(const char *what, const char *text, unsigned least, unsigned most, unsigned *count)
{
    guint64 value;
    if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL)) {
        message("%s must be a whole number from %u to %u, not '%s'", what, least, most, text);
        return false;
    }
    *count = value;
    return true;
}

bool option_parse_count(const Option *option, const char *text, unsigned least, unsigned most, unsigned *count)
{
    g_autofree char *what = g_strconcat("--", option->name, NULL);
    return parse_count(what, text, least, most, count);
}

bool option_parse_real(const Option *option, const char *text, RealRange range, double *number)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    if (end > text && (!*end || g_str_equal(end, range.unit)) && *number >= range.least && *number <= range.most)
        return true;
    message("--%s must be %s, not '%s'", option->name, range.description, text);
    return false;
}

bool option_parse_seconds(const Option *option, const char *text, double least, uint64_t *ns)
{
    g_autofree char *description = g_strdup_printf("a number of seconds from %g to %d", least, MAX_SECONDS);
    double seconds;
    if (!option_parse_real(option, text, (RealRange){least, MAX_SECONDS, "s", description}, &seconds))
        return false;
    *ns = llround(seconds * 1e9);
    return true;
}

bool option_parse_choice(const Option *option, const char *text, const char *choices, unsigned *position)
{
    g_auto(GStrv) words = g_strsplit(choices, ", ", 0);
    for (unsigned i = 0; words[i]; i++) {
        if (!g_str_equal(text, words[i]))
            continue;
        if (position)
            *position = i;
        return true;
    }
    message("--%s must be one of %s, not '%s'", option->name, choices, text);
    return false;
}

bool option_parse_path(const Option *option, const char *text, const char **path)
{
    if (!*text)
        message("--%s has an empty name", option->name);
    *path = text;
    return *text;
}

bool option_parse_result_path(const Option *option, const char *text, const char **path)
{
    *path = NULL;
    return g_str_equal(text, "-") || option_parse_path(option, text, path);
}

bool option_parse_readable(const Option *option, const char *text, const char **path)
{
    if (!option_parse_path(option, text, path))
        return false;
    if (access(text, R_OK) == 0)
        return true;
    message("cannot read --%s %s: %s", option->name, text, g_strerror(errno));
    return false;
}

bool option_parse_frequency(const char *text, unsigned *hz)
{
    return parse_count("the sampling rate (-F)", text, 1, MAX_FREQUENCY_HZ, hz);
}

bool option_parse_sampler(const Option *option, const char *text, SamplerKind *kind)
{
    unsigned position = SAMPLER_AUTO;
    bool is_known = option_parse_choice(option, text, "auto, perf, timer, ptrace", &position);
    *kind = position;
    return is_known;
}

bool option_parse_events(const char *text, const PerfEventKind **events)
{
    g_auto(GStrv) names = g_strsplit(*text ? text : ",", ",", -1);
    for (char **name = names; *name; name++) {
        g_autoptr(GError) error = NULL;
        const PerfEventKind *event = machine_events_find(*name, &error);
        size_t place = 0;
        while (events[place] && events[place] != event)
            place++;
        if (!event)
            message("--event: %s", error->message);
        else if (place == MAX_EVENTS)
            message("--event: at most %d events can be sampled at once", MAX_EVENTS);
        if (!event || place == MAX_EVENTS)
            return false;
        events[place] = event;
    }
    return true;
}

const char *option_parse_metric(const char *text)
{
    const PerfEventKind *event = event_kind_find(text);
    return event ? event->name : text;
}
