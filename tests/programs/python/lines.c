/* Checks gpprof's reading of line tables against what lines.py prints. */
#include "symbolizer/python/lines.h"

#include <stdio.h>
#include <stdlib.h>

/* -1 at the end. */
static long next_number(void)
{
    char word[16];
    return scanf("%15s", word) == 1 ? strtol(word, NULL, 10) : -1;
}

int main(void)
{
    static uint64_t room[(sizeof(PythonCode) + UINT16_MAX) / sizeof(uint64_t) + 1];
    PythonCode *code = (PythonCode *)room;
    long checked = 0, wrong = 0;
    for (long minor; (minor = next_number()) >= 0;) {
        code->first_line = next_number();
        code->sizes[PYTHON_CODE_LINES] = next_number();
        for (int i = 0; i < code->sizes[PYTHON_CODE_LINES]; i++)
            code->parts[i] = next_number();
        for (long i = 0, count = next_number(); i < count; i++, checked++)
            wrong += python_line_at(code, minor, 2 * i) != next_number();
    }
    printf("%ld of %ld lines are wrong\n", wrong, checked);
    return wrong || checked < 1000;
}
