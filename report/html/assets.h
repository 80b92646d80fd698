/* The files of page/, joined in order of name by embed.cmake. Each ends with a NUL. */
#pragma once

extern const unsigned char html_page_js[], html_page_css[];
