#include "base/text/display_text.h"

#include <glib.h>

/* Line separators and the marks that reverse the direction of text are controls in all but name. */
static gboolean is_control(gunichar character)
{
    return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *display_text(const char *text)
{
    if (!text)
        return NULL;
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    if (!text[plain])
        return g_strdup(text);
    GString *shown = g_string_new(NULL);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (*text == '\t') {
            g_string_append_c(shown, ' ');
            text++;
        } else if (!g_unichar_validate(character) || is_control(character)) {
            g_string_append_printf(shown, "\\x%02x", (unsigned char)*text++);
        } else {
            g_string_append_unichar(shown, character);
            text = g_utf8_next_char(text);
        }
    }
    return g_string_free(shown, FALSE);
}

enum { NARROWEST = 20, ELLIPSIS = 3 };

char *display_text_cut(const char *text, long width)
{
    long length = g_utf8_strlen(text, -1);
    width = MAX(width, NARROWEST);
    if (length <= width)
        return g_strdup(text);
    long tail = (width - ELLIPSIS) / 3, head = width - ELLIPSIS - tail;
    return g_strdup_printf("%.*s...%s", (int)(g_utf8_offset_to_pointer(text, head) - text), text,
                           g_utf8_offset_to_pointer(text, length - tail));
}
