#!/usr/bin/env bash
# What gpprof leaves undone to be cheap, and that it loses nothing by it. The times are in tests/benchmarks.
# shellcheck disable=SC2016 # Inner shells expand these.
# shellcheck source=tests/end_to_end/harness.sh
. "$(dirname "$0")/harness.sh"

# expect_seldom_wakes SCRIPT: in the second after it. At every 10 ms they would be 100. A busy machine makes them fewer.
expect_seldom_wakes() {
    profile bash -c 'wakes() { while read -r key count && [ "$key" != voluntary_ctxt_switches: ]; do :; done </proc/$PPID/status; }
        mkfifo never && exec 3<>never
        eval "$0"; wakes; before=$count
        read -rt 1 <&3; wakes; echo $((count - before))' "$1"
    [ "$(cat out)" -lt 70 ] || fail "gpprof woke $(cat out) times in a second"
}

test_a_program_that_maps_nothing_wakes_gpprof_seldom() {
    expect_seldom_wakes 'read -rt 0.6 <&3'
}

test_one_brief_deep_stack_does_not_keep_gpprof_awake() {
    expect_seldom_wakes 'spin() { for ((end = ${EPOCHREALTIME/[.,]/} + 3000; ${EPOCHREALTIME/[.,]/} < end; )); do :; done; }
        descend() { if (($1)); then descend $(($1 - 1)); else spin; fi; }
        descend 100; read -rt 3 <&3'
}

test_a_program_that_comes_after_a_calm_and_is_deleted_keeps_its_names() {
    statistical
    cp "$PROGRAMS/shares" brief
    profile sh -c 'sleep 0.5; ./brief; rm brief'
    expect 'row("fifty").total_seconds > row("twenty").total_seconds, whole_stacks > 0.98'
}

# gpprof is held up, as on a busy machine. Only a build id would tell the two files apart.
test_a_program_that_is_replaced_before_gpprof_looks_does_not_get_the_new_names() {
    objcopy --remove-section=.note.gnu.build-id "$PROGRAMS/shares" brief
    objcopy --strip-debug --redefine-sym fifty=impostor brief later
    profile sh -c 'kill -STOP $PPID; timeout 0.1 ./brief; cp later brief; kill -CONT $PPID'
    expect '[.. | strings | select(. == "impostor")] == []'
    expect_match report.txt 'missing for .*/brief: .*replaced'
}

run_tests "$@"
