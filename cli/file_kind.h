/* Tells files apart by their first bytes, since they may have any name (a.out), and some file systems make every file
 * executable. */
#pragma once

typedef enum { FILE_OTHER, FILE_PROFILE, FILE_GMON, FILE_PROGRAM } FileKind;

/* FILE_OTHER too for what is missing, unreadable or no regular file. */
FileKind file_kind(const char *path);
