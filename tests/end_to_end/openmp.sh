#!/usr/bin/env bash
# OpenMP programs with known answers, on libgomp and libomp.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

# Threads that spin get little done on a busy machine.
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OMP_MAX_ACTIVE_LEVELS=2

# seconds PATTERN: of the matching lines of report.folded.
seconds() { PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum / 1e6 }' report.folded; }

expect_no_runtime_frames() {
    expect 'rows_add_up, (has_row("^(libg?omp|GOMP_|gomp_|__kmp|\\.omp_)") | not), all(.arcs[]; .caller != .callee)'
}

# expect_75_25 PATH: how the callers share the work beneath PATH. Only the opening thread's half of the samples tell.
expect_75_25() {
    expect_no_runtime_frames
    expect '($heavy + $light) as $joined | $joined > 9 * $alone, share_is($heavy / 2; $joined / 2; 0.75)' \
        --argjson heavy "$(seconds "heavy;$1;work")" --argjson light "$(seconds "light;$1;work")" \
        --argjson alone "$(seconds '^<OpenMP worker>.*;work')"
}

test_two_callers_of_long_and_short_regions() {
    statistical
    for compiler in gcc clang; do
        for microseconds in 130 17000; do
            profile "$PROGRAMS/regions-$compiler" balanced $microseconds 300
            expect_75_25 balanced
        done
    done
}

test_an_opener_that_sleeps_while_its_team_works() {
    statistical
    profile "$PROGRAMS/regions-gcc" uneven 37000 300
    expect_75_25 uneven
}

test_nested_regions_and_tasks() {
    statistical
    profile "$PROGRAMS/regions-gcc" nested 19000 310
    expect_75_25 'nested;balanced'
    profile "$PROGRAMS/regions-clang" tasks 7000 300
    expect_75_25 tasks
}

test_two_threads_with_a_team_each() {
    statistical
    profile "$PROGRAMS/regions-gcc" balanced 2300 300 threads
    expect_75_25 balanced
}

test_a_region_is_part_of_its_function_however_it_was_built() {
    for case in gcc:tail_call:jumping gcc:inlined:'inlined;open_inline' clang:inlined:'inlined;open_inline' \
        static:inlined:'inlined;open_inline' clang{,-unoptimised}:conditional:conditional; do
        IFS=: read -r build shape path <<<"$case"
        profile "$PROGRAMS/regions-$build" "$shape" 10000 40
        expect_no_runtime_frames
        expect_match report.folded "^main;heavy;$path;work"
        grep -E '^main;(heavy|light);' report.folded >regions
        ! grep -vE "^main;(heavy|light);($path|<kernel>|<OpenMP runtime>|_dl_|${path%%;*};(<|_dl_))" regions || fail "$case"
    done
}

test_a_stripped_region_takes_the_name_of_its_function() {
    statistical
    strip -K main -K heavy -K light -K balanced -K work -o stripped "$PROGRAMS/regions-gcc"
    profile ./stripped balanced 10000 40
    expect_no_runtime_frames
    expect 'arc("balanced"; "work").seconds > 0.8 * row("work").total_seconds'
}

test_spinning_for_a_lock_or_a_barrier_is_waiting() {
    for compiler in gcc clang; do
        OMP_WAIT_POLICY=active profile "$PROGRAMS/regions-$compiler" locked 25000 100
        expect_no_runtime_frames
        expect 'arc("locked"; "<OpenMP wait>").seconds > 0, (row("<OpenMP wait>") | .self_seconds == .total_seconds),
                $runtime < 0.1 * .summary.cpu_seconds' --argjson runtime "$(seconds '<OpenMP runtime> ')"
    done
}

test_handing_out_chunks_is_not_waiting() {
    statistical
    for case in gcc:20000 clang:300; do
        profile "$PROGRAMS/regions-${case%:*}" chunks "${case#*:}" $((${case#*:} * 60 / 1000))
        expect '$runtime > 0.1 * .summary.cpu_seconds, $runtime > 2 * $wait' \
            --argjson runtime "$(seconds 'chunks;<OpenMP runtime>')" --argjson wait "$(seconds 'chunks;<OpenMP wait>')"
    done
}

run_tests "$@"
