#!/usr/bin/env bash
# Where the wall time went, on PoCL. cuda_wall.sh runs the same tests on the CUDA stand-in.
# shellcheck disable=SC2016,SC2119 # Single quotes hold jq's variables.
# shellcheck source=tests/end_to_end/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/end_to_end/pocl.bash
. "$(dirname "$0")/pocl.bash"

export POCL_MAX_PTHREAD_COUNT=2
# PoCL never frees its compiler. ThreadSanitizer can see neither its locks nor GLib's.
export ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=report_bugs=0
PATTERNS=${PATTERNS:-$PROGRAMS/patterns-opencl}

# pattern [GPPROF_OPTIONS] -- PATTERN [COUNT]
pattern() {
    local options=()
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    profile "${options[@]}" "$PATTERNS" "${@:2}"
    expect_wall true
}

# As `expect`, with the functions of wall.jq, and once the parts are seen to add up.
expect_wall() { expect "$(cat "$SOURCE/tests/end_to_end/wall.jq") parts_add_up, ($1)" "${@:2}"; }

test_idle_device_is_charged_to_the_host_function() {
    statistical
    pattern -- alternate
    expect_wall '.wall_time.idle_during[0].name == "prepare", .wall_time.idle_during[0].line == $line,
        near(idle_in("prepare"); row("prepare").total_seconds), near(idle_in("tidy"); row("tidy").total_seconds),
        near(waited_for("lengthy"); row("[gpu] lengthy").self_seconds),
        near(waited_for("brief"); row("[gpu] brief").self_seconds), .wall_time.start_up_seconds > 0,
        (site("lengthy") | .launches == 15 and .followed_by_wait == 0 and .idle_before_seconds > 0.3),
        site("brief").followed_by_wait == 15, (has_notice("tracing adds") | not)' \
        --argjson line "$(grep -n 'copies \*/' "$SOURCE/tests/programs/wall/patterns.c" | cut -d: -f1)"
    expect_match err 'GPU idle while the host works, [0-9]+% in prepare \(patterns.c:[0-9]+\)'

    cp report.json once.json
    report --focus=tidy gpprof.out gpprof.out
    expect_wall '(.wall_time.gpu_idle_seconds - 2 * $once[0].wall_time.gpu_idle_seconds | fabs) < 1e-6' --slurpfile once once.json
    expect_match report.txt 'the whole run, with no filter'
}

test_work_beside_a_kernel_leaves_no_idle_time() {
    statistical
    pattern -- overlap 8
    expect_wall 'near(.wall_time.both_working_seconds + idle_in("accompany"); row("accompany").total_seconds),
        .wall_time.host_waiting_seconds > .wall_time.both_working_seconds'
}

test_a_sleeping_host_is_not_working() {
    statistical
    pattern -- sleep 10
    expect_wall '.wall_time | .neither_seconds > 0.09, .both_working_seconds < .host_waiting_seconds / 4,
        .gpu_idle_seconds < .neither_seconds / 3'
}

test_workers_count_while_the_launching_thread_waits() {
    statistical
    pattern -- delegate 10
    expect_wall 'near(.wall_time.both_working_seconds + idle_in("assist"); row("assist").total_seconds)'
}

test_a_bystander_takes_nothing_from_the_thread_that_launches() {
    statistical
    pattern -- bystander 10
    expect_wall 'near(idle_in("prepare"); row("prepare").total_seconds)'
}

test_launching_threads_have_their_own_streams() {
    pattern -- launchers 8
    expect_wall '.summary as $summary | .wall_time.devices[0] | [.streams[].operations] == [8, 8], .overlap_seconds > 0,
        ($summary.gpu_seconds - .busy_seconds - .overlap_seconds | fabs) < 1e-6,
        ($summary.gpu_seconds - ([.streams[].busy_seconds] | add) | fabs) < 1e-6'
}

test_processes_share_one_division() {
    statistical
    profile sh -c '"$0" alternate 6 && "$0" alternate 6' "$PATTERNS"
    expect_wall 'near(idle_in("prepare"); row("prepare").total_seconds),
        ([.wall_time.devices[].streams[].pid] | unique | length) == 2'
}

test_later_set_up_is_start_up_too() {
    pattern -- set-up 3
    [ "$(sqlite3 gpprof.out 'SELECT count(*) FROM phase_total WHERE state = 5 AND count > 3')" = 1 ] ||
        fail "too few phases of setting up: $(sqlite3 gpprof.out 'SELECT * FROM phase_total')"
}

test_by_timer() {
    pattern --sampler=timer -- alternate
    expect_wall '.wall_time | .host_sampled, .idle_during[0].name == "prepare", .host_waiting_seconds > 0'
}

test_without_a_sampler() {
    expect_status 0 "$PROGRAMS/refuse_perf" --timer_create gpprof "$PATTERNS" alternate 4
    report
    expect_wall '.wall_time | .host_sampled == false, .gpu_idle_seconds > 0.07, [.idle_during[].name] == ["<unsampled>"]'
    expect_match err 'With no host samples'
}

test_a_wait_after_each_tiny_launch() {
    pattern -- lockstep 5000
    expect_wall 'site("brief") | .launches == 5000 and .followed_by_wait == 5000'
}

[ "${BASH_SOURCE[0]}" != "$0" ] || run_tests "$@"
