#include "report/views/recorded_notices.h"

#include <stdbool.h>

#include "base/display_text.h"

enum { MAX_NOTICES = 20, MAX_NOTICE_LENGTH = 1000 };

typedef struct {
    char *text, *wording;
    unsigned first_profile, last_profile, profiles;
    bool varies;
} Notice;

struct RecordedNotices {
    Notice kept[MAX_NOTICES];
    unsigned count, profiles;
    uint64_t dropped;
};

RecordedNotices *recorded_notices_create(void)
{
    return g_new0(RecordedNotices, 1);
}

void recorded_notices_destroy(RecordedNotices *notices)
{
    for (unsigned i = 0; notices && i < notices->count; i++) {
        g_free(notices->kept[i].text);
        g_free(notices->kept[i].wording);
    }
    g_free(notices);
}

/* Ranks word a notice alike, but for pids, counts and the numbers of their hosts. */
static char *without_digits(const char *text)
{
    char *wording = g_strdup(text), *end = wording;
    for (; *text; text++)
        if (!g_ascii_isdigit(*text))
            *end++ = *text;
    *end = '\0';
    return wording;
}

static Notice *find_same(RecordedNotices *notices, const char *text, const char *wording)
{
    Notice *alike = NULL;
    for (Notice *notice = notices->kept; notice < notices->kept + notices->count; notice++) {
        if (g_str_equal(notice->text, text))
            return notice;
        if (!alike && notice->first_profile != notices->profiles && g_str_equal(notice->wording, wording))
            alike = notice;
    }
    if (alike)
        alike->varies = true;
    return alike;
}

void recorded_notices_add(RecordedNotices *notices, const Profile *profile)
{
    notices->profiles++;
    PROFILE_FOR_EACH (NoticeRow, row, profile, TABLE_NOTICE) {
        g_autofree char *whole = display_text(row->text);
        g_autofree char *text = display_text_cut(whole, MAX_NOTICE_LENGTH);
        g_autofree char *wording = without_digits(text);
        Notice *notice = find_same(notices, text, wording);
        if (!notice && notices->count == MAX_NOTICES) {
            notices->dropped++;
            continue;
        }
        if (!notice) {
            notice = &notices->kept[notices->count++];
            *notice = (Notice){g_steal_pointer(&text), g_steal_pointer(&wording), .first_profile = notices->profiles};
        }
        notice->profiles += notice->last_profile != notices->profiles;
        notice->last_profile = notices->profiles;
    }
}

void recorded_notices_list(const RecordedNotices *notices, GPtrArray *lines)
{
    for (const Notice *notice = notices->kept; notice < notices->kept + notices->count; notice++) {
        if (notice->profiles == notices->profiles && !notice->varies)
            g_ptr_array_add(lines, g_strdup(notice->text));
        else
            g_ptr_array_add(lines, g_strdup_printf("%s (%s %u of %u profiles.)", notice->text,
                                                   notice->varies ? "This or the like is in" : "In", notice->profiles,
                                                   notices->profiles));
    }
    if (notices->dropped)
        g_ptr_array_add(lines,
                        g_strdup_printf("%" G_GUINT64_FORMAT " more notes are in the notice table; see gpprof(5).",
                                        notices->dropped));
}
