#!/usr/bin/env bash
# gpprof under gVisor, which has no perf_event, little in /proc, and its own ways with signals and ptrace.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/end_to_end/job_control.bash
. "$(dirname "$0")/job_control.bash"

# sandboxed COMMAND...: runs a program, or a function of this script, under gVisor, and returns its status. It works in
# a copy of this folder, whose files are brought back. All that it prints goes to stderr.
sandboxed() {
    local state status=0 options=(--network=none --ignore-cgroups)
    [ "$(id -u)" -eq 0 ] || options+=(--rootless)
    state=$(mktemp -d)
    # gVisor would write a file from its start, so it gets pipes.
    { timeout -k 5 200 runsc --root="$state" "${options[@]}" 'do' bash -c "$(declare -f)"'
        set -uo pipefail
        (set -eE; trap "echo \"failed in the sandbox: \$BASH_COMMAND\" >&2" ERR; "$@") >&2
        status=$?
        [ -z "${ATTEMPT:-}" ] || find "$ATTEMPT/sanitizers" -type f -exec cat {} + >&2
        tar -c . && exit $status' bash "$@" </dev/null | tar -xm; } 2>&1 | cat >&2 || status=$?
    rm -rf "$state"
    return "$status"
}

test_report_is_the_same_inside_and_outside() {
    profile "$PROGRAMS/stacks"
    sandboxed gpprof report -o inside.txt
    cmp report.txt inside.txt
}

# The demangler would search this symbol for years.
test_a_worker_that_hangs_is_ended() {
    local symbol=_Z1fDp1AI1AIiiE id
    for id in {1..9} {A..Z}; do symbol+="S_IS${id}_S${id}_S${id}_E"; done
    printf '.version 8.0 .target sm_90\n.entry %s() { ret; }\n' "${symbol}E" _Z4nexti >kernels.ptx
    sandboxed expect_status 0 gpprof ptx --format=json kernels.ptx
    [ "$(jq -c '[.kernels[].name] | sort' out)" = '["f","next"]' ] || fail "$(cat out)"
}

test_earlier_profile_is_kept() {
    profile true
    cp gpprof.out earlier
    sandboxed expect_status 0 gpprof record true
    cmp earlier gpprof.out.old
}

test_the_timer_serves_by_default() {
    statistical
    sandboxed profile sh -c '"$0" calls 200000 1000; "$1" wide' "$PROGRAMS/timer-rhythms" "$PROGRAMS/stacks"
    expect '(total("first") + total("second")) as $sum | (total("first") / $sum - 0.5 | fabs) <= 3 * $chance,
          $sum > 0.5 * .summary.cpu_seconds, whole_stacks >= 0.95, rows_add_up,
          has_notice("^Sampled by timer, since this kernel or sandbox has no perf_event")' --argjson chance "$(chance_error)"
    expect_no_match report.folded '^<truncated>;.*work'
}

test_the_timer_disturbs_no_call() {
    sandboxed profile "$PROGRAMS/timer-interruptions" 500
    expect '.summary.sampler == "timer"'
}

test_the_timer_follows_programs_with_ways_of_their_own() {
    sandboxed profile sh -c '"$0" && "$0" && "$0" && for kind in blocks resets cancels fibre; do "$1" $kind || exit; done' \
        "$PROGRAMS/family" "$PROGRAMS/timer-manners"
    expect 'total("in_thread", "after_fork", "after_exec", "work") > 0'
}

test_ptrace_gives_true_shares_and_whole_stacks() {
    statistical
    sandboxed profile --sampler=ptrace "$PROGRAMS/timer-rhythms" calls 200000 1200
    expect '(total("first") + total("second")) as $sum | (total("first") / $sum - 0.5 | fabs) <= 2 * $chance,
          $sum > 0.3 * .summary.cpu_seconds, whole_stacks >= 0.9, rows_add_up' --argjson chance "$(chance_error)"
    # The clock is read in the vdso, which has no name here.
    sandboxed profile --sampler=ptrace sh -c '"$0" vdso; "$0" vdso; "$0" vdso; "$0" vdso' "$PROGRAMS/stacks"
    expect_match report.folded '^main;reads_clock;.*(vdso|clock_gettime)'
    expect_no_match report.folded '^<truncated>;<unknown>'
}

test_ptrace_follows_threads_forks_and_execs() {
    statistical
    # Here ptrace gets some ten samples from a run, and four rows each need one.
    sandboxed profile --sampler=ptrace sh -c 'for run in 1 2 3 4 5 6; do "$0"; done' "$PROGRAMS/family"
    expect 'row("in_main", "in_thread", "after_fork", "after_exec").total_seconds > 0, rows_add_up'
}

end_in_several_ways() {
    local busy='i=0; while [ $((i += 1)) -lt 50000 ]; do :; done'
    # 127 is also the number by which gVisor tells of a stop.
    expect_status 127 gpprof record --sampler=ptrace sh -c "$busy; exit 127"
    expect_status 143 gpprof record --sampler=ptrace sh -c "$busy; kill \$\$" 2>/dev/null
}

test_ptrace_keeps_exit_status_and_death() { sandboxed end_in_several_ways; }

test_ptrace_disturbs_no_signal_and_no_wait() {
    sandboxed profile --sampler=ptrace -F 2000 sh -c '"$0" queue 2000 && "$0" stop 100 && "$1" waits 200' \
        "$PROGRAMS/ptrace-signals" "$PROGRAMS/ptrace-calls"
    expect '.summary.samples > 0'
}

send_signals() {
    start_conduct signals gpprof record --sampler=ptrace
    kill -s USR1 "$profiler"
    kill -s USR2 -- "-$job"
    env kill -s RTMIN+5 --queue 42 "$profiler"
    kill -s RTMAX "$profiler"
    expect_job_status 0
}

test_signals_to_gpprof_or_its_group_arrive_once() {
    sandboxed send_signals
    printf '%s %s\n' "$(kill -l USR1)" 0 "$(kill -l USR2)" 0 "$(kill -l RTMIN+5)" 42 "$(kill -l RTMAX)" 0 | diff - <(sort out)
}

test_ptrace_lets_the_job_stop_and_go_on() { sandboxed expect_traced_job_to_stop_and_go_on; }

attach_and_watch() {
    "$PROGRAMS/ptrace-weights" around-calls 100000 5000000 &
    expect_status 0 gpprof record --sampler=ptrace --duration 1 --pid $!
    expect_status 0 gpprof top --sampler=ptrace -n 3 --interval 0.5 --pid $!
    eventually in_state $! R
    kill $!
}

test_ptrace_attaches_for_record_and_top() {
    sandboxed attach_and_watch
    expect_match out '(before|after)_call'
    report
    expect 'arc("both_around_calls"; "before_call", "after_call").seconds > 0'
}

test_ptrace_gives_blocked_time_and_no_false_place() {
    statistical
    sandboxed profile --sampler=ptrace --wall sleep 1
    expect '.summary.blocked_seconds > 0.8, .summary.blocked_seconds < .summary.wall_seconds + 0.05,
            (has_row("^<blocked in .*sleep") or has_notice("blocked time has no stack"))'
}

kill_gpprof() {
    gpprof record --sampler=ptrace sh -c 'until [ -e stop ]; do "$0"; done; touch ended' "$PROGRAMS/stacks" 2>err &
    eventually sh -c 'gpprof report gpprof.out.*.partial | grep spin'
    kill -KILL $!
    wait $! 2>/dev/null || true
    eventually grep -q 'the profile so far is in' err
    touch stop
    eventually test -e ended
}

test_killed_gpprof_leaves_the_program_and_a_profile() {
    sandboxed kill_gpprof
    report gpprof.out.*.partial
    expect '.summary.samples > 0, has_notice("^Incomplete")'
}

if ! runsc_error=$(cd "$(mktemp -d)" && trap 'rm -rf "$PWD"' EXIT && sandboxed /bin/true 2>&1); then
    skip "runsc cannot run /bin/true here: $runsc_error"
fi
run_tests "$@"
