#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"

void print_help(void)
{
    fputs("Usage: gpprof [OPTIONS] [--] PROGRAM [ARGS]         run PROGRAM, then print a short report\n"
          "       gpprof record [OPTIONS] [--] PROGRAM [ARGS]  only save the profile\n"
          "       gpprof report [OPTIONS] [FILE...]            print saved profiles in full\n"
          "       gpprof compare [OPTIONS] [A B...]            compare commands or saved profiles\n"
          "       gpprof ptx [OPTIONS] FILE                    count each kernel's operations and bytes\n"
          "       gpprof top [--pid PID]                       show the GPUs, and a process's hottest functions, live\n"
          "       gpprof doctor                                say what works on this machine\n"
          "\n"
          "Recording:\n"
          "  -o, --output FILE       save to FILE (gpprof.out); the previous one becomes FILE.old\n"
          "                          in FILE, %r is the MPI rank, %p the pid and %h the host\n"
          "  -F, --frequency HZ      host samples per second of CPU time (997)\n"
          "      --wall              add the time that threads spend blocked\n"
          "      --count FUNCTION    count its calls exactly; -pg programs get all counted\n"
          "      --pid PID           attach to a running process, in place of PROGRAM (host only)\n"
          "      --delay SECONDS     leave out the start\n"
          "      --duration SECONDS  record for this long; the program runs on\n"
          "      --profile-from-start off\n"
          "                          record from cudaProfilerStart to cudaProfilerStop\n"
          "      --sampler KIND      auto: perf_event, or ptrace where that is refused; perf; ptrace\n"
          "      --gpu MODE          auto: stalls where permitted; sample: skip that check; trace: times only; off\n"
          "      --gpu-period N      take a PC sample every 2^N GPU cycles, N from 5 to 31\n"
          "      --gpu-drain HOW     collect PC samples by timer (the default), one-buffer or callbacks\n"
          "      --cupti PATH        use this libcupti, or the one in this folder\n"
          "      --gpu-records DIR   also keep the raw GPU records and cubins in DIR\n"
          "  -h, --help              print this\n"
          "  -V, --version           print the version\n"
          "\n"
          "See gpprof(1). The other commands have their own --help.\n",
          stdout);
}

/* Or the profile's file could become stderr. They close on exec, so the program still finds them closed. */
static void occupy_closed_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    occupy_closed_standard_streams();
    if (argc > 1 && strcmp(argv[1], "report") == 0)
        return report_command(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "record") == 0)
        return record_command(argc - 1, argv + 1, false);
    if (argc > 1 && strcmp(argv[1], "compare") == 0)
        return compare_command(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "ptx") == 0)
        return ptx_command(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "doctor") == 0)
        return doctor_command(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "top") == 0)
        return top_command(argc - 1, argv + 1);
    return record_command(argc, argv, true);
}
