#!/usr/bin/env bash
# The profile survives crashes, kills, full disks and other runs.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold other programs' variables.
. "$(dirname "$0")/harness.sh"

test_program_that_empties_its_folder() {
    statistical
    profile sh -c '"$0"; rm -f gpprof.out*; "$0"; rm -f gpprof.out*' "$PROGRAMS/stacks"
    expect '.summary.complete, row("work").total_seconds > 0.6 * .summary.cpu_seconds'
}

test_previous_profile_is_kept_and_nothing_is_left_behind() {
    mkdir tmp
    TMPDIR=$PWD/tmp gpprof record echo first >/dev/null
    TMPDIR=$PWD/tmp gpprof record echo second >/dev/null
    [ "$(echo gpprof.* tmp/*)" = 'gpprof.out gpprof.out.old tmp/*' ]
    [ "$(stat -c %a gpprof.out)" = 600 ]
    gpprof report gpprof.out.old >report.txt
    expect_match report.txt '^echo first: exit 0'
}

test_program_that_crashes_is_reported_with_its_signal() {
    local signal
    ulimit -c 0
    for signal in 11:Segmentation 6:Aborted 9:Killed; do
        expect_status $((128 + ${signal%:*})) gpprof "$PROGRAMS/conduct" raise 40 "${signal%:*}"
        expect_match err "killed by signal ${signal%:*} \\(${signal#*:}"
        expect_match err ' spin$'
    done
}

test_core_file_is_the_programs() {
    needs_core_files
    # A gpprof that is built with AddressSanitizer would lower the limit.
    ASAN_OPTIONS=disable_coredump=0 expect_status 139 gpprof record "$PROGRAMS/conduct" raise 1 11
    expect_match err 'the program dumped core'
    [ "$(grep -aoE "$PROGRAMS/conduct|gpprof record" core* | sort -u)" = "$PROGRAMS/conduct" ]
}

test_signals_that_keep_coming_do_not_cut_saving_short() {
    start_conduct until-stopped gpprof record
    while kill -s TERM -- "-$job" && ! has_ended "$profiler"; do :; done 2>/dev/null
    expect_job_status 143
    report
    expect '.summary.complete, .summary.exit_signal == 15'
}

has_saved_work() { gpprof report gpprof.out.*.partial | grep ' work'; }

test_killed_gpprof_leaves_the_program_and_a_profile_and_nothing_else() {
    mkdir tmp
    TMPDIR=$PWD/tmp start_conduct until-stopped gpprof
    eventually has_saved_work
    local helper helpers
    helpers=$(pgrep -P "$profiler" | grep -vx "$program")
    kill -KILL "$profiler"
    expect_job_status 137
    for helper in $helpers; do eventually has_ended "$helper"; done
    touch stop
    eventually grep -q finished out
    [ "$(echo gpprof.* tmp/*)" = "gpprof.out.$profiler.partial tmp/*" ]
    expect_match err "ended early; the profile so far is in gpprof.out.$profiler.partial"
    expect_status 2 gpprof report
    expect_match err 'gpprof.out.[0-9]+.partial is from a run that has not finished'
    report gpprof.out.*.partial
    expect '.summary.complete == false, row("work").total_seconds > 0'
    expect_match report.txt ': incomplete, wall'
}

test_runs_in_one_folder_keep_apart() {
    local run
    for run in 1 2; do gpprof record "$PROGRAMS/conduct" "run$run" >/dev/null & done
    wait
    [ "$(echo gpprof.*)" = 'gpprof.out gpprof.out.old' ]
    for run in gpprof.out gpprof.out.old; do
        report $run
        expect '.summary.complete, row("work").total_seconds > 0'
        grep -o 'run[12]: exit 0' report.txt >>seen
    done
    [ "$(sort -u seen | wc -l)" -eq 2 ]
}

# on_small_disk STATUS SCRIPT: runs it in a small file system that holds an earlier profile, which is copied to `disk`
# afterwards. It may use `fill` and `saved`; $0 is conduct.
on_small_disk() {
    mkdir -p small tmp
    gpprof record -o earlier true
    TMPDIR=$PWD/tmp expect_status "$1" unshare --map-root-user --mount bash -c '
        fill() { cat /dev/zero >filler 2>/dev/null || true; }
        saved() { until gpprof report gpprof.out.*.partial >/dev/null 2>&1; do sleep 0.02; done; }
        export -f fill saved
        mount -t tmpfs -o size=512k none small && cd small && cp ../earlier gpprof.out || exit 99
        '"$2"'; status=$?; cp -r . ../disk; exit $status' "$PROGRAMS/conduct"
    expect_match out '^finished'
}

expect_whole_profile_elsewhere() {
    cmp earlier disk/gpprof.out
    expect_match err '^gpprof: cannot save the profile: gpprof.out: No space left on device; it is in .*/tmp/gpprof-'
    report tmp/*/gpprof.out
    expect '.summary.complete, row("work").total_seconds > 0'
}

test_disk_that_is_full_from_the_start() {
    on_small_disk 125 'fill; gpprof record "$0"'
    expect_whole_profile_elsewhere
    [ "$(echo disk/*)" = 'disk/filler disk/gpprof.out' ]
}

test_disk_that_fills_in_the_middle() {
    on_small_disk 125 'gpprof bash -c "saved; fill; $0 work 300"'
    expect_match err ' spin$'
    expect_whole_profile_elsewhere
    report disk/gpprof.out.*.partial
    expect '.summary.complete == false'
}

test_disk_that_holds_the_temporary_files_too() {
    on_small_disk 125 'TMPDIR=$PWD gpprof bash -c "saved; fill; $0 work 150"'
    cmp earlier disk/gpprof.out
    expect_match err ': exit 0, wall'
    expect_match err ' spin$'
    expect_match err 'No space left on device; what was saved before is in gpprof.out.[0-9]+.partial$'
}

test_disk_that_gets_room_again_costs_nothing() {
    statistical
    on_small_disk 0 'fill; gpprof record bash -c "$0 work 300; rm filler"'
    cmp earlier disk/gpprof.out.old
    report disk/gpprof.out
    expect '.summary.complete, row("work").total_seconds > 0.5 * .summary.cpu_seconds'
}

test_report_is_whole_even_where_no_file_can_be() {
    gpprof record true
    cp gpprof.out earlier
    local blocks
    for blocks in 0 48; do
        # Through a pipe, which has no size.
        (
            ulimit -f $blocks
            gpprof -F 5000 sh -c '"$0" work 300; exit 3' "$PROGRAMS/conduct" 2>&1 || echo "status $?"
        ) | cat >err
        expect_match err '^finished'
        expect_match err '^status 3'
        expect_match err ': exit 3, wall'
        expect_match err '^ +([6-9][0-9]|100)\.[0-9] .* spin$'
        expect_match err '^gpprof: cannot save the profile: gpprof.out: File too large'
        cmp gpprof.out earlier
    done
}

run_tests "$@"
