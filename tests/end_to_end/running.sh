#!/usr/bin/env bash
# Blocked time, attaching, windows, and machines with little lockable memory or many CPUs.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

# A sleep is at least as long as was asked; the wait for a core after it is not blocked time.
expect_blocking() {
    expect '(row("polls").total_seconds / row("naps").total_seconds) as $ratio | $ratio > 0.25 and $ratio < 0.45,
            row("reads").total_seconds / $wall > 0.9, row("reads").total_seconds <= .summary.wall_seconds,
            arc("main"; "naps").seconds == row("naps").total_seconds, .summary.cpu_seconds < 0.5 * row("naps").total_seconds,
            (has_row("<truncated>") | not)' --argjson wall "$(cat out)"
    expect_match report.folded '^main;naps;.*<blocked in clock_nanosleep> '
    expect_match report.folded '^reads;.*<blocked in read> '
}

test_blocked_time_by_stack_and_system_call() {
    statistical
    cp "$PROGRAMS"/blocking* .
    become_ordinary_user
    profile --wall ./blocking-unoptimised
    expect_blocking
    profile --wall --sampler=ptrace ./blocking
    expect_blocking
}

test_blocked_time_of_brief_threads_and_children() {
    statistical
    profile --wall --sampler=ptrace -F 10 "$PROGRAMS/brief_sleepers"
    expect 'row("in_thread", "in_child").total_seconds / 0.4 | . > 0.6 and . < 1.6'
}

test_mostly_blocked_run_suggests_wall() {
    profile sleep 0.6
    expect 'has_notice("--wall"), (has_row("<blocked") | not), .summary.blocked_seconds == null'
}

# start_phases COMMAND...: sets `job`. It works until stop_phases.
start_phases() {
    rm -f input ready && mkfifo input
    "$@" <input >ready 2>phases.err &
    job=$!
    exec 7>input
    eventually test -s ready
}

stop_phases() {
    local status=0
    exec 7>&-
    wait "$job" || status=$?
    [ "$status" -eq 7 ] || fail "the program's status is $status: $(cat phases.err)"
}

has_sampled() { gpprof report --format=folded gpprof.out.*.partial | grep -q "^$1"; }

test_attaching_follows_old_and_new_threads_and_leaves_the_program_running() {
    statistical
    for sampler in perf ptrace; do
        start_phases "$PROGRAMS/phases"
        gpprof --pid "$job" --sampler=$sampler 2>err 7>&- &
        eventually has_sampled 'main;before'
        kill -USR1 "$job"
        eventually has_sampled new_thread
        eventually has_sampled 'main;after'
        eventually has_sampled old_thread
        kill -TERM $!
        wait $!
        [ "$(grep -h '^TracerPid' "/proc/$job"/task/*/status | sort -u)" = $'TracerPid:\t0' ]
        stop_phases
        report
        expect 'row("before", "after", "old_thread", "new_thread").total_seconds > 0, whole_stacks >= 0.98, rows_add_up,
                .summary.exit_status == null, .summary.complete, (.summary.command | endswith("/phases")),
                has_notice("only the host")'
    done
}

test_attaching_takes_in_children_and_only_the_time_from_then_on() {
    start_phases sh -c '"$0"; exit $?' "$PROGRAMS/phases"
    sleep 0.5
    profile --pid "$job" --duration 0.4 7>&-
    stop_phases
    expect '(.summary.wall_seconds - 0.4 | fabs) < 1e-6, arc("main"; "before").seconds > 0,
            row("before").total_seconds + row("old_thread").total_seconds > 0.7 * .summary.cpu_seconds - 0.05'
}

test_attaching_ends_with_the_program() {
    start_phases "$PROGRAMS/phases"
    gpprof record --pid "$job" 2>err 7>&- &
    eventually has_sampled 'main;before'
    stop_phases
    wait $!
    report
}

test_what_cannot_be_attached_to() {
    expect_refusal 125 'cannot attach to 2147483647: there is no such process' gpprof --pid 2147483647
    expect_refusal 125 "--pid must be a whole number.*'me'" gpprof --pid me
    expect_refusal 125 'not both' gpprof --pid $$ true
    expect_refusal 125 'host only' gpprof --pid $$ --gpu=trace
    expect_refusal 125 "--duration must be a number of seconds.*'nan'" gpprof --duration nan true
    expect_refusal 125 "--delay must be a number of seconds.*'-1'" gpprof --delay -1 true
    start_phases "$PROGRAMS/phases"
    expect_refusal 125 "it is a thread of process $job" \
        gpprof --pid "$(find "/proc/$job/task" -mindepth 1 -maxdepth 1 ! -name "$job" -printf %f)"
    stop_phases
    [ "$(echo gpprof.*)" = 'gpprof.*' ]
}

test_another_users_process_cannot_be_attached_to() {
    needs_root
    start_phases "$PROGRAMS/phases"
    become_ordinary_user
    expect_refusal 125 'belongs to another user' gpprof --pid "$job"
    stop_phases
    [ "$(echo gpprof.*)" = 'gpprof.*' ]
}

test_window_is_reported_while_the_program_runs_on() {
    statistical
    for sampler in perf ptrace; do
        rm -f gpprof.out
        start_phases gpprof --sampler=$sampler --delay 0.4 --duration 0.5 "$PROGRAMS/phases"
        eventually test -e gpprof.out
        in_state "$job" RSD
        stop_phases
        expect_match phases.err 'Flat profile'
        report
        expect '(.summary.wall_seconds - 0.5 | fabs) < 1e-6, .summary.exit_status == null, has_notice("first 0.4 s"),
                row("before").total_seconds + row("old_thread").total_seconds > 0.7 * .summary.cpu_seconds - 0.05'
        [ "$(sqlite3 gpprof.out 'SELECT count(*) FROM sample, run WHERE time_ns < start_ns')" -eq 0 ]
    done
    profile --delay 20 true
    expect 'has_notice("Nothing was recorded"), .summary.cpu_seconds == 0, .summary.exit_status == 0'
}

test_two_thousand_threads() {
    statistical
    start_phases "$PROGRAMS/phases" 2000
    profile --pid "$job" --duration 0.5 --wall 7>&-
    expect 'row("before").total_seconds > 0, row("brief").total_seconds > 0.5 * 2000 * .summary.wall_seconds'
    (ulimit -n 200 && expect_refusal 125 'raise ulimit -n' gpprof --pid "$job" --duration 0.5 7>&-)
    (ulimit -n 200 && profile --sampler=ptrace --pid "$job" --duration 0.5 7>&-)
    stop_phases
}

on_many_cpus() {
    LD_PRELOAD=$PWD/many_cpus.so ASAN_OPTIONS=verify_asan_link_order=0 profile env -u LD_PRELOAD ./stacks
    expect 'arc("main"; "work").seconds > 0.7 * .summary.cpu_seconds'
}

test_many_cpus_and_little_lockable_memory() {
    statistical
    cp "$PROGRAMS"/{stacks,many_cpus.so} .
    become_ordinary_user
    ulimit -l 8192 2>/dev/null || true
    on_many_cpus
    expect 'has_notice("^Sampled by timer, since there is too little lockable memory")'
    ulimit -l 0
    profile ./stacks
    expect 'arc("main"; "work").seconds > 0.7 * .summary.cpu_seconds'
}

test_a_program_that_is_bound_to_few_of_many_cpus_keeps_perf_event() {
    statistical
    [ "$(nproc)" -le 2 ] || skip 'its figures are for at most 2 CPUs'
    ulimit -l 8192 || skip 'less than 8 MB may be locked'
    cp "$PROGRAMS"/{stacks,many_cpus.so} .
    become_ordinary_user
    BOUND=1 on_many_cpus
    expect '.summary.sampler == "perf", (has_notice("^Little memory") | not)'
}

run_tests "$@"
