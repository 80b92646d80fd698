/* Which programs may come to run Python, and so get the agent when it serves nothing else. Signal-safe. */
#pragma once
#include <elf.h>
#include <stdbool.h>

/* Judges by the names of the program's dynamic symbols and libraries: it has an interpreter, or can load one, or can
 * start another program. A program under a sanitizer needs the interpreter itself. One with very many names passes
 * unread. */
bool program_may_run_python(long fd, const Elf64_Ehdr *header);
