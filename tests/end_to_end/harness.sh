# shellcheck shell=bash
# Sourced by each test script, which defines test_* functions and ends with run_tests "$@". Each test runs in an empty
# folder and stops at the first command that fails. CTest sets BUILD and SOURCE; arguments name the tests to run.
# A test also fails if a sanitizer reports anything in any of its processes. scripts/test shows the lines of the output
# that begin with "skipped", "retried" or "|".
set -uo pipefail
: "${BUILD:?}" "${SOURCE:?}"
PATH=$BUILD/bin:$PATH
unset DEBUGINFOD_URLS
export PROGRAMS=$BUILD/tests/programs LC_ALL=C
# Open MPI would load PoCL and with it the OpenCL layer, whose sanitizers mpirun lacks.
export HWLOC_PLUGINS_BLACKLIST=hwloc_opencl
# The tests may themselves be run by a launcher.
unset OMPI_COMM_WORLD_RANK PMI_RANK PMIX_RANK "${!SLURM_@}"

fail() {
    echo "$*" >&2
    exit 1
}

# The first line of a test that holds samples to a bound which chance can break. If the test fails, it runs once more.
statistical() { : >"$ATTEMPT/statistical"; }

# skip REASON: ends the test, or outside any test the script, on a machine that cannot run the rest of it.
skip() {
    [ -n "${ATTEMPT:-}" ] || { echo "skipped ${0##*/}: $*" && exit 77; }
    echo "$*" >"$ATTEMPT/skipped"
    exit 0
}

# skip_for_want_of THING: as `skip`, for what could be installed. A build with GPPROF_REQUIRE_ALL_TESTS fails instead.
skip_for_want_of() {
    [ "${GPPROF_REQUIRE_ALL_TESTS:-0}" = 0 ] || fail "needs $*"
    skip "needs $*"
}

needs_root() { [ "$(id -u)" -eq 0 ] || skip 'needs root'; }
needs_standin() { [ -d "$BUILD/standin" ] || skip_for_want_of 'a CUDA 13 toolkit'; }
needs_core_files() {
    grep -q '^core' /proc/sys/kernel/core_pattern || skip "core_pattern sends core files out of the test's folder"
    ulimit -c unlimited || skip 'core files have a hard limit'
}
is_sanitized() { ldd "$BUILD/bin/gpprof" | grep 'lib[a-z]*san' >/dev/null; }

# What begins or ends a sanitizer's report.
export SANITIZER_REPORT='(ERROR|WARNING|SUMMARY|FATAL): [A-Za-z]+Sanitizer|Sanitizer:? CHECK failed|: runtime error: |ERROR: Can.t open file'

# expect_status STATUS COMMAND...: leaves its output in the files `out` and `err`.
expect_status() {
    local status=0
    timeout -k 5 100 "${@:2}" >out 2>err || status=$?
    # A process that has lost its environment reports there.
    ! grep -qaE "$SANITIZER_REPORT" err || cat err >>"$ATTEMPT/sanitizers/stderr"
    # A hang, a crash or gpprof's own failure is no matter of chance.
    [[ $status -eq $1 || $status -lt 124 ]] || rm -f "$ATTEMPT/statistical"
    [ "$status" -eq "$1" ] || fail "status $status, not $1, from: ${*:2}"$'\n'"$(tail -n 10 out && cat err)"
}

expect_match() { grep -qE -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -n 80 "$1")"; }
expect_no_match() {
    [ -r "$1" ] || fail "cannot read $1"
    ! grep -E -- "$2" "$1" || fail "'$2' in $1"
}

# eventually COMMAND...: waits up to 30 s for it to succeed.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null 2>&1; do
        [ "$SECONDS" -lt "$deadline" ] || fail "never true: $*"
        sleep 0.02
    done
}

# in_state PID LETTERS: the process is in one of these states of ps(1).
in_state() { grep -qE "^State:.[$2]" "/proc/$1/status" 2>/dev/null; }
has_ended() { ! in_state "$1" RSDTt; }

# start_conduct MODE [COMMAND...]: runs `COMMAND conduct MODE` in the background as the leader of a process group, with
# its output in `out` and `err`. Sets `job`, and the pids `program` and `profiler`. The group is killed with the test.
# shellcheck disable=SC2034 # The caller reads them.
start_conduct() {
    rm -f pid stop
    set -m
    "${@:2}" "$PROGRAMS/conduct" "$1" </dev/null >out 2>err &
    job=$!
    set +m
    trap 'kill -KILL -- "-$job" 2>/dev/null || true' EXIT
    eventually test -s pid
    read -r program profiler <pid
}

# expect_job_status STATUS: of what start_conduct began.
expect_job_status() {
    local status=0
    eventually has_ended "$job"
    wait -f "$job" || status=$?
    [ "$status" -eq "$1" ] || fail "status $status, not $1"$'\n'"$(cat err)"
}

# expect_refusal STATUS PATTERN COMMAND...: it says one line, and nothing else.
expect_refusal() {
    expect_status "$1" "${@:3}"
    expect_match err "^gpprof: .*$2"
    [ "$(cat out err | wc -l)" -eq 1 ] || fail "more than one line: $(cat out err)"
}

# Writes report.json, report.folded and report.txt from gpprof.out.
# shellcheck disable=SC2120 # Other files pass arguments.
report() {
    gpprof report --format=json -o report.json "$@"
    gpprof report --format=folded -o report.folded "$@"
    gpprof report -o report.txt "$@"
}

# profile COMMAND...: a one-shot run that must succeed, and its reports.
profile() {
    expect_status 0 gpprof "$@"
    report
}

# profile_without_perf COMMAND...: as `profile`, with perf_event refused as in a container.
profile_without_perf() {
    expect_status 0 "$PROGRAMS/refuse_perf" gpprof "$@"
    report
}

# Prints the CPU seconds that a shell's `times` left in the file `out`: the kernel's own account of the tree.
times_total() { tr 'ms' '  ' <out | awk '{ sum += 60 * ($1 + $3) + $2 + $4 } END { print sum }'; }

# profile_for MS COMMAND...: as `profile`, for work of a fixed size. It runs until it has had that much CPU time in all,
# and the reports are of the sum.
profile_for() {
    local runs=()
    while [ ${#runs[@]} -lt 50 ]; do
        expect_status 0 gpprof "${@:2}"
        runs+=("run${#runs[@]}.out")
        cp -p gpprof.out "${runs[-1]}"
        report "${runs[@]}"
        [ "$(jq "1000 * .summary.cpu_seconds < $1" report.json)" = true ] || return 0
    done
    fail "too little CPU time in ${#runs[@]} runs of: ${*:2}"
}

# amount_for MS COMMAND...: prints the last argument with which it takes about that much CPU time on this machine.
# Its work must be in proportion to that argument.
amount_for() {
    local amount times ms TIMEFORMAT='%3U+%3S'
    for ((amount = 1; amount < 1 << 40; amount *= 3)); do
        times=$({ time "${@:2}" $amount >/dev/null 2>&1; } 2>&1) || fail "failed: ${*:2} $amount"
        times=${times//./}
        ms=$((10#${times%+*} + 10#${times#*+}))
        if ((ms >= 20 && 5 * ms >= $1)); then
            echo $((amount * $1 / ms + 1))
            return
        fi
    done
    fail "it takes no time: ${*:2}"
}

# expect FILTER [JQ_OPTIONS]: the filter, with the functions of report.jq, gives true for report.json.
expect() {
    [ "$(jq -L "$SOURCE/tests/end_to_end" "${@:2}" "include \"report\"; [$1] | length > 0 and all" report.json)" = true ] ||
        fail "not true: $1"$'\n'"$(head -n 40 report.txt)"
}

# Prints two standard errors of a share in gpprof.out. The stated error would also excuse a bias.
chance_error() {
    sqlite3 gpprof.out 'SELECT weight_ns FROM sample' | jq -s 'if . == [] then 1 else (map(. * .) | add | sqrt) / add end'
}

# Makes `gpprof` in this test an installed copy that runs as nobody, if the tests run as root.
become_ordinary_user() {
    [ "$(id -u)" -eq 0 ] || return 0
    cmake --install "$BUILD" --prefix installed >/dev/null
    mkdir wrapper
    printf '#!/bin/sh\nexec setpriv --reuid=65534 --regid=65534 --clear-groups %s "$@"\n' "$PWD/installed/bin/gpprof" >wrapper/gpprof
    chmod -R a+rX . && chmod a+x wrapper/gpprof && chmod 777 .
    PATH=$PWD/wrapper:$PATH
}

# enter_test TEST FOLDER: in a subshell.
enter_test() {
    local log=log_path=$ATTEMPT/sanitizers/log
    # AddressSanitizer reads LSAN_OPTIONS too, which leaves ASAN_OPTIONS to the tests. gcc 12's leak checker can misread
    # the thread-local storage of a dlopened library, and crash.
    export LSAN_OPTIONS=$log:intercept_tls_get_addr=0 TSAN_OPTIONS=$log:${TSAN_OPTIONS:-}
    # Beside AddressSanitizer, gcc's UndefinedBehaviorSanitizer writes only its summary to the log.
    export UBSAN_OPTIONS=$log:print_summary=1
    set -eE
    trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
    cd "$2"
    "$1"
}

# run_attempt TEST: with the new folder $ATTEMPT for its output and marks, and for the sanitizers' logs. Sets `outcome`
# to ok, skipped, failed, or unlucky if it has failed in a way that chance may explain.
run_attempt() {
    local folder status TIMEFORMAT='%1R s, CPU %1U + %1S s'
    folder=$(mktemp -d)
    # Processes of any user must be able to report.
    chmod 755 "$ATTEMPT" && mkdir -m 1777 "$ATTEMPT/sanitizers"
    { time { (enter_test "$1" "$folder") >"$ATTEMPT/output" 2>&1; }; } 2>"$ATTEMPT/times"
    # In a condition, the test would ignore set -e.
    status=$?
    chmod -R u+w "$folder" && rm -rf "$folder"
    find "$ATTEMPT/sanitizers" -type f -exec cat {} + >>"$ATTEMPT/output"
    if grep -qaE "$SANITIZER_REPORT" "$ATTEMPT/output"; then
        outcome=failed
    elif [ "$status" -ne 0 ]; then
        if [ -e "$ATTEMPT/statistical" ]; then outcome=unlucky; else outcome=failed; fi
    elif [ -e "$ATTEMPT/skipped" ]; then
        outcome=skipped
    else
        outcome=ok
    fi
}

# run_test TEST: prints its result, and sets `outcome` to ok, skipped or failed.
run_test() {
    local -x ATTEMPT
    ATTEMPT=$(mktemp -d)
    run_attempt "$1"
    if [ "$outcome" = unlucky ]; then
        echo "retried $1, which is statistical, after this failure:"
        awk '{ print "| " $0 }' "$ATTEMPT/output"
        rm -rf "$ATTEMPT" && ATTEMPT=$(mktemp -d)
        run_attempt "$1"
    fi
    case $outcome in
    ok) echo "ok $1 ($(tail -n 1 "$ATTEMPT/times"))" ;;
    skipped) echo "skipped $1: $(cat "$ATTEMPT/skipped")" ;;
    *) outcome=failed && cat "$ATTEMPT/output" && echo "FAILED $1" ;;
    esac
    rm -rf "$ATTEMPT"
}

run_tests() {
    local name outcome names=("$@")
    local -A outcomes=([ok]=0 [skipped]=0 [failed]=0)
    [ $# -gt 0 ] || mapfile -t names < <(compgen -A function test_)
    for name in "${names[@]}"; do
        run_test "$name"
        outcomes[$outcome]=$((outcomes[$outcome] + 1))
    done
    echo "${outcomes[ok]} passed, ${outcomes[skipped]} skipped, ${outcomes[failed]} failed"
    [ "${outcomes[failed]}" -eq 0 ] && [ "${#names[@]}" -gt 0 ]
}
