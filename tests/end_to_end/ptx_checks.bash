# shellcheck shell=bash
# What the tests of gpprof ptx share.

# count FILE [OPTIONS]: writes report.json and report.txt, for `expect`.
count() {
    gpprof ptx --format=json -o report.json "$@"
    gpprof ptx -o report.txt "$@"
}

# The kernels of loops.cu in FILE have the counts that the host gets by running them.
expect_counts_of_a_run() {
    count "$1"
    "$PROGRAMS/ptx-oracle" >expected
    expect_match expected '^thousand 2000 '
    jq -r '.kernels[] | .name + if .exact then " \(.float_ops) \(.global_load_bytes)" else " not exact" end' report.json |
        diff expected -
}
