#!/usr/bin/env bash
# Advice and the GPU's tables, for nvcc-built programs on the stand-in.
# shellcheck source=tests/end_to_end/standin.sh disable=SC2016 # Single quotes hold jq's variables.
. "$(dirname "$0")/standin.sh"
# shellcheck source=tests/programs/advice/idle.sh
. "$SOURCE/tests/programs/advice/idle.sh"

# The program prints the finding that it must get, and its line.
expect_finding() {
    run_cuda 0 -- "$PROGRAMS/habits" "$1" 0.5
    expect '.summary.wall_seconds as $wall | .advice[0]
        | .kind == $want[0].advice, .line == $want[0].line, (.file | endswith("/habits.cu")),
          .seconds > 0, .seconds <= $wall, (.remedy | test("cl[A-Z]|work-") | not)' --slurpfile want out
    expect '.advice | length == 1'
    expect_match err "^1\\. [0-9.]+ s, [0-9]+%: .*, at habits.cu:$(jq .line out)\$"
}

test_tiny_launches() {
    expect_finding tiny_launches
    expect_match report.txt ' 2.02 us +2.02 us +2.02 us +1 +256 +[0-9]+ +0 +100% +\[gpu\] add_one$'
    report --focus=main
    expect '.advice == null'
}

test_a_wait_after_every_launch() {
    expect_finding wait_after_launch
}

test_tiny_copies() {
    expect_finding tiny_copies
}

test_pageable_copies() {
    expect_finding pageable_copies
    expect 'row("[gpu] memcpy HtoD").memory[] | .from == "pageable", .to == "device", (.gbytes_per_second - 10 | fabs) < 0.1'
}

test_a_small_grid() {
    STANDIN_SCALE=200000 expect_finding small_grid
}

test_an_idle_gpu() {
    run_cuda 0 -- "$PROGRAMS/habits" idle_gpu 0.5
    expect_idle_in prepare
    expect '.wall_time.idle_during[0].line == $want[0].line' --slurpfile want out
}

test_a_dominant_stall() {
    STANDIN_SCALE=10 expect_finding barrier
    expect 'row("[gpu] one_warp_works").shape | .occupancy == 0.5, .occupancy_limit == "shared memory"'
}

test_a_memory_stall_far_below_peak_bandwidth() {
    expect_finding scattered_reads
    expect '.advice[0].evidence | test(" 3% of peak bandwidth")'
}

# The scales put the kernel at 79% and at 24% of the device's bandwidth.
test_a_kernel_that_streams_memory_is_healthy() {
    STANDIN_SCALE=0.15 run_cuda 0 -- "$PROGRAMS/habits" healthy 0.3
    expect '.advice == [], row("[gpu] scale").stalls.long_scoreboard > 0.5'
    expect_no_match err Advice
    STANDIN_SCALE=0.5 run_cuda 0 -- "$PROGRAMS/habits" healthy 0
    expect '.advice[0].evidence | test(" 24% of peak bandwidth")'
}

run_tests "$@"
