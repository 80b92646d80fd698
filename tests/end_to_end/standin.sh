# shellcheck shell=bash disable=SC2016,SC2119 # Single quotes hold jq's variables.
# The harness, and what the tests that run CUDA programs on the stand-in share.
# shellcheck source=tests/end_to_end/harness.sh
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"
STANDIN=$BUILD/standin
export LD_LIBRARY_PATH=$STANDIN STANDIN_LEDGER=ledger
unset CUDA_HOME CUDA_PATH CONDA_PREFIX VIRTUAL_ENV
read -ra SANITIZER_FLAGS <<<"${NVCC_SANITIZERS:-}"
export SANITIZER_FLAGS

# run_cuda STATUS [GPPROF_OPTIONS] -- PROGRAM [ARGS]: with sampling on for any user, unless an option says otherwise.
run_cuda() {
    local status=$1 options=()
    shift
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    rm -f ledger
    # ThreadSanitizer cannot see GLib's locks, so it reports on the program, and with it the agent, alone.
    local checked=$TSAN_OPTIONS:report_bugs=1:halt_on_error=1
    TSAN_OPTIONS=report_bugs=0 expect_status "$status" gpprof --gpu=sample "${options[@]}" \
        env TSAN_OPTIONS="$checked" "${@:2}"
    expect_no_match err misuse
    TSAN_OPTIONS=report_bugs=0 report
}

# Holds the report against what the program printed of itself. Event times are left out: on a busy machine they take
# in the gaps between launches.
expect_known_answers() {
    jq -c 'del(.seconds)' out >expected
    jq -r --slurpfile expected expected -f "$SOURCE/tests/hardware/judge.jq" report.json >findings
    expect_match findings '^PASS'
    expect_no_match findings '^FAIL'
}

# The report has exactly the operations and PC samples that the stand-in handed over.
expect_ledger_operations() {
    expect '[.functions[] | select(.side == "gpu")] as $rows | ($ledger | map(select(.op))) as $ops
        | ($rows | map(.calls) | add) == ($ops | map(.count - .untimed) | add),
          ($rows | map(.bytes // 0) | add) == ($ops | map(.bytes) | add) or .summary.untimed_operations > 0,
          .summary.untimed_operations == ($ops | map(.untimed) | add),
          (.summary.gpu_seconds * 1e9 - ($ops | map(.ns) | add) | fabs) < 2, rows_add_up' --slurpfile ledger ledger
}

expect_ledger() {
    expect_ledger_operations
    expect '([.functions[].pc_samples, .shared_device_code.pc_samples] | add) as $samples
        | $samples > 0 and $samples == ($ledger | map(.samples) | add)' --slurpfile ledger ledger
}

# The one notice, which the short report shows too. A failure may cost enough PC samples for a second.
expect_notice() {
    expect '(gpu_notices | map(select(test($pattern) or (startswith("PC samples are missing") | not))) | length) == 1,
            has_notice($pattern)' --arg pattern "$1"
    expect_match err "^  note  .*$1"
}
