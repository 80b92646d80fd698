#include "sampler/agent/own_maps.h"

#include <fcntl.h>

static bool line_covers(MapsLine *line, uint64_t address)
{
    const char *next = line->text;
    line->text[line->size] = 0;
    line->start = bare_take_hex(&next);
    line->end = bare_take_hex(&next);
    return address >= line->start && address < line->end;
}

static bool search(long fd, uint64_t address, MapsLine *line)
{
    line->size = 0;
    for (long size; (size = SYSCALL(read, fd, line->chunk, sizeof line->chunk)) > 0;) {
        for (long i = 0; i < size; i++) {
            if (line->chunk[i] == '\n' && line_covers(line, address))
                return true;
            if (line->chunk[i] == '\n')
                line->size = 0;
            else if (line->size + 1 < sizeof line->text)
                line->text[line->size++] = line->chunk[i];
        }
    }
    return false;
}

bool own_maps_find(uint64_t address, MapsLine *line)
{
    /* /proc/self/maps is empty once its first thread has ended. */
    long fd = SYSCALL(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool found = search(fd, address, line);
    SYSCALL(close, fd);
    return found;
}
