/* Text that is fit to show, made from a profile's text, which may be any bytes. The caller frees the results. */
#pragma once

/* Valid UTF-8 on one line: control characters and invalid bytes become \xNN, and tabs a space. NULL for NULL. */
char *display_text(const char *text);

/* `text` (valid UTF-8), with "..." for its middle if it has more than `width` characters. */
char *display_text_cut(const char *text, long width);
