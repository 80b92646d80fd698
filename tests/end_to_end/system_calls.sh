#!/usr/bin/env bash
# The table of time by system call.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

expect_calls() {
    expect 'def call($name): first(.system_calls[] | select(.name == $name)) // error("no \($name)");
        (call("read") | .caller == "reads" and .cpu_seconds > 0), (call("getrandom") | .caller == "draws"),
        call("read").cpu_seconds <= row("reads").total_seconds + 0.01,
        call("getrandom").cpu_seconds >= 0.9 * ([.arcs[] | select(.callee == "<kernel>" and (.caller | test("getrandom"))).seconds] | add),
        (call("clock_nanosleep") | .caller == "naps" and .blocked_seconds > .cpu_seconds),
        ([.system_calls[].cpu_seconds] | add) <= row("<kernel>").total_seconds + 1e-9,
        (([.blocked_calls[].seconds] | add) - .summary.blocked_seconds | fabs < 1e-6), rows_add_up'
    expect_match report.txt '^  share  seconds  blocked   on cpu  system call'
}

test_cpu_time_and_blocked_time_through_ptrace() {
    statistical
    profile --wall --sampler=ptrace "$PROGRAMS/system_calls"
    expect_calls
    report --focus draws
    expect 'any(.system_calls[]; .name == "getrandom"), all(.system_calls[]; .name != "read")'
}

test_perf_event_divides_the_kernels_time_or_says_how_to() {
    statistical
    profile --wall --sampler=perf "$PROGRAMS/system_calls"
    if [ "$(sqlite3 gpprof.out 'SELECT kernel_sampled FROM run')" = 1 ]; then
        expect_calls
        rm report.* gpprof.out
        cp "$PROGRAMS/system_calls" .
        become_ordinary_user
        profile --wall --sampler=perf ./system_calls
    fi
    [ "$(sqlite3 gpprof.out 'SELECT kernel_sampled FROM run')" = 1 ] ||
        expect_match report.txt '^To divide <kernel> among system calls'
}

run_tests "$@"
