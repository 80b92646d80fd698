#include "cli/commands.h"
#include "cli/message.h"

int compare_command(int argc, char **argv)
{
    (void)argc;
    message("%s is reserved for a command; to profile a program of that name, run: gpprof -- %s", argv[0], argv[0]);
    return EXIT_OWN_FAILURE;
}
