#!/usr/bin/env bash
# What only AArch64 has. scripts/test-aarch64 runs these on another processor.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$SOURCE/tests/end_to_end/harness.sh"

expect_only_true_callers() {
    grep -E 'first|second|third|leaf|strlen' report.folded >ours
    grep -vE '^main;first(;second(;third(;leaf)?|;[^;]*strlen[^;]*)?)?(;<kernel>.*)? [0-9]+$|;_dl_runtime_resolve|;<[^;]*plt' ours >wrong || true
    [ ! -s wrong ] || fail "$1:"$'\n'"$(cat wrong)"
    expect 'whole_stacks >= 0.99, arc("first"; "second").seconds > 0'
}

tiny_builds() {
    for build in "$PROGRAMS"/tiny-*; do
        [[ $build != *-sve ]] || grep -qw sve /proc/cpuinfo || continue
        [[ $build != *-b-key ]] || grep -qw paca /proc/cpuinfo || continue
        echo "$build"
    done
}

test_no_caller_is_skipped_in_a_prologue_an_epilogue_or_a_stub() {
    mapfile -t builds < <(tiny_builds)
    for build in "${builds[@]}"; do
        profile -F 3001 "$build"
        expect_only_true_callers "$build"
        expect 'arc("third"; "leaf").seconds > 0'
    done
    profile --sampler=ptrace -F 2000 sh -c '"$0"; "$0"; "$0"' "$PROGRAMS/tiny-signed"
    expect_only_true_callers ptrace
}

test_the_timer_has_true_callers_with_signed_returns_and_vector_frames() {
    mapfile -t builds < <(tiny_builds)
    profile_without_perf sh -c 'for build; do "$build" || exit; done' sh "${builds[@]}"
    expect '.summary.sampler == "timer", total("first") > 0.7 * .summary.cpu_seconds'
    expect_only_true_callers timer
}

test_the_timer_gives_an_ordinary_user_the_split_of_50_30_20() {
    statistical
    chmod 777 .
    expect_status 0 setpriv --reuid=65534 --regid=65534 --clear-groups "$PROGRAMS/refuse_perf" gpprof "$PROGRAMS/shares"
    report
    expect '[row("fifty", "thirty", "twenty").total_seconds] as $times | ($times | add) as $sum
        | share_is($times[0]; $sum; 0.5), share_is($times[1]; $sum; 0.3), share_is($times[2]; $sum; 0.2),
          $sum > 0.8 * .summary.cpu_seconds, whole_stacks == 1, .summary.sampler == "timer"'
}

# The C library's hook takes the caller from an argument, which the agent's must leave alone. calls-fentry signs it.
test_pg_calls_have_their_callers_whether_counted_or_passed_on() {
    local exact='arc("jump_back"; "jump").calls == 100, arc("jump_back"; "leaf").calls == 100'
    for build in "$PROGRAMS"/calls-{pg,fentry}; do
        profile_without_perf "$build" longjmp 100
        expect "$exact"
        [ ! -e gmon.out ]
        profile_without_perf --hooks=off "$build" longjmp 100
        gpprof report --format=json -o report.json "$build" gmon.out
        expect "$exact"
        rm gmon.out
    done
}

# An emulated processor cannot unwind 2000 frames at the usual rate, and gpprof cuts stacks once it is far behind.
test_stacks_past_the_copy_are_estimated() {
    for kind in deep:recurse wide:wide; do
        profile -F 100 sh -c '"$0" "$1"; "$0" "$1"' "$PROGRAMS/stacks" "${kind%:*}"
        expect 'whole_stacks >= 0.9, .summary.estimated_samples > 0.8 * .summary.samples'
        expect_match report.folded "^main;(${kind#*:};)+work"
    done
}

test_a_programs_first_instruction_is_a_whole_stack() {
    profile -F 10007 sh -c 'for _ in $(seq 600); do /bin/true; done'
    expect_no_match report.folded '^<truncated>;_start'
}

test_blocked_leaves_have_their_callers_for_an_ordinary_user() {
    chmod 777 .
    expect_status 0 setpriv --reuid=65534 --regid=65534 --clear-groups gpprof --wall "$PROGRAMS/blocked-leaves"
    report
    expect 'arc("main"; "naps").seconds > 0.4, arc("naps"; "syscall").seconds > 0.4, row("locks").total_seconds > 0.4'
    expect_match report.folded 'locks;.*lll_lock_wait.*;<blocked in futex: mutex'
}

test_ptrace_loses_no_signals_interruption() {
    for stack in own alternate; do
        profile --sampler=ptrace -F 2000 "$PROGRAMS/handled-waits" $stack
        expect '.summary.samples > 0'
    done
}

test_breakpoints_own_up_to_signals_and_ptrace() {
    profile --count leaf "$PROGRAMS/calls" signals 100
    read -r alarms calls <out
    expect "(row(\"leaf\").calls - $calls | fabs) <= $alarms + 1, has_notice(\"each signal .* off by one\")"
    profile --sampler=ptrace --count leaf "$PROGRAMS/calls" signals 100
    expect 'all(.functions[]; .calls == null), has_notice("^No exact count of leaf: .*--sampler=perf")'
}

run_tests "$@"
