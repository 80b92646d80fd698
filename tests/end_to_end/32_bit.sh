#!/usr/bin/env bash
# 32-bit programs get a flat profile, and come to no harm.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

"$PROGRAMS/narrow" calls 2>/dev/null || skip 'this machine runs no 32-bit programs'

test_flat_profile_and_one_notice_beside_a_64_bit_parent() {
    statistical
    for sampler in perf ptrace; do
        profile --sampler=$sampler sh -c '"$0"; "$1"' "$PROGRAMS/narrow" "$PROGRAMS/stacks"
        expect '[row("most", "rest").total_seconds] as $times | ($times | add) as $sum
            | ($times[0] / $sum - 0.75 | fabs) < 2 * $chance * .summary.cpu_seconds / $sum, $sum > 0.25,
              arc("main"; "work").seconds > 0, all(.arcs[] | select(.callee | test("^(most|rest)$")); .caller == "<truncated>"),
              [.summary.notices[] | select(test("32-bit|cut stacks|JIT"))] == ["32-bit code has no callers in this profile."]' \
            --argjson chance "$(chance_error)"
    done
}

test_ptrace_stops_disturb_no_call() {
    profile --sampler=ptrace -F 2000 "$PROGRAMS/narrow" calls
    expect '.summary.samples > 0'
}

test_a_wrappers_32_bit_program_is_offered_no_openmp_agent() {
    expect_status 0 gpprof record sh -c env "$PROGRAMS/narrow"
    expect_no_match out '^ACC_PROFLIB='
}

test_counting_says_that_it_cannot() {
    profile --hooks=on --count most "$PROGRAMS/narrow"
    expect 'has_notice("^No call counts: .*narrow is a 32-bit program"), all(.functions[]; .calls == null)'
    profile sh -c '"$0"; "$1" _exit 5' "$PROGRAMS/narrow" "$PROGRAMS/calls-pg"
    expect 'row("leaf").calls == 5, has_notice("32-bit processes are not counted")'
}

run_tests "$@"
