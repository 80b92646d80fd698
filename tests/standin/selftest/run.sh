#!/bin/bash
# Tests the stand-in with a client that is right, then wrong in one way at a time, then met by each fault.
# Usage: run.sh STANDIN_DIR CLIENT SHARED_PROGRAM STATIC_PROGRAM BUFFERS_PROGRAM
set -u
standin=$1 client=$2 shared_program=$3 static_program=$4 buffers_program=$5
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ulimit -c 0
failures=0
# The shared program is linked with -rdc.
export STANDIN_SEPARATE_SAMPLES=1

# run STATUS [VARIABLE=VALUE...]: runs $program under the client, with its output and then its ledger in one file.
run() {
    local expected=$1
    shift
    label="$(basename "$program") $*"
    : >"$scratch/ledger"
    {
        timeout "${seconds:-60}" env LD_LIBRARY_PATH="$standin" CUDA_INJECTION64_PATH="$client" STANDIN_DEVICES=2 \
            STANDIN_LEDGER="$scratch/ledger" "$@" "$program"
    } >"$scratch/output" 2>&1
    local status=$?
    cat "$scratch/ledger" >>"$scratch/output"
    [ "$status" = "$expected" ] || fail "exit status $status, not $expected"
    ! grep -qE 'SUMMARY: [A-Za-z]+Sanitizer|: runtime error: ' "$scratch/output" || fail "a sanitizer has a finding"
}

fail() {
    echo "FAILED: $label: $1"
    head -n 30 "$scratch/output"
    failures=$((failures + 1))
}

shows() {
    grep -Eq -- "$1" "$scratch/output" || fail "no line matches: $1"
}

is_caught() {
    run 134 "$1"
    shows "^stand-in: misuse: .*$2"
}

ledger_samples() {
    awk -v pattern="$1" '/"samples"/ && $0 ~ pattern { sum += $NF } END { print sum + 0 }' "$scratch/ledger"
}

marked_percent() {
    local line
    line=$(grep -n '// stall marked' "$(dirname "$0")/program.cu" | cut -d: -f1)
    echo $(((200 * $(ledger_samples "\"line\": $line, \"reason\": \"membar\"") / $(ledger_samples '"marked"') + 1) / 2))
}

# The shared program has separate device code, so its callee has a section of its own; the static one has a copy.
for program in "$static_program" "$shared_program"; do
    run 0
    shows '^devices 2, kernels 104, in graphs 100, copies 3, memsets 1, untimed 0, dropped 0$'
    shows '^driver launches 8, under the runtime 6, high ids 0$'
    shows "^reasons 40, samples $(ledger_samples .)$"
    shows 'dropped samples 0%$'
    shows '"op": "marked", "count": 1, "ns": 171800691,'
    shows '"op": "memcpy DtoH", "count": 1, "ns": [0-9]+, "bytes": 4096'
    [ "$(marked_percent)" = 80 ] || fail "the marked line has $(marked_percent)% of the samples"
done
nm "$static_program" | grep -Eq ' libcudart_static_[0-9a-f]+$' || fail "the static runtime's names are not hidden"

program=$buffers_program run 0 CUDA_INJECTION64_PATH=
shows '"count": 1010, .*"untimed": 1}'

mkdir "$scratch/moved"
cp "$standin"/libcupti.so.* "$scratch/moved"
run 0 LD_LIBRARY_PATH="$scratch/moved:$standin/no-cupti"
shows '^reasons 0, samples 0$'
cp "$standin"/libnvperf_*.so "$scratch/moved"
run 0 LD_LIBRARY_PATH="$scratch/moved:$standin/no-cupti"
shows '^reasons 40, samples [1-9]'

is_caught LD_LIBRARY_PATH="$standin/other-release:$standin" "another release's"
is_caught STANDIN_CUPTI_VERSION=24 'below 26'
while read -r mistake message; do
    is_caught MISTAKE="$mistake" "$message"
done <<'END'
subscribe-in-constructor from a constructor
cuda-in-injection during injection
cuda-in-callback cuCtxGetCurrent called in a callback
flush-in-module-callback where it can deadlock
flush-in-context-callback where it can deadlock
flush-in-stream-callback where it can deadlock
keep-cubin-pointer as long as its callback
call-in-child in a forked child
misaligned-buffer not 8-byte aligned
refused-buffer was refused
no-memsets without MEMCPY and MEMSET
wrong-size with a size of
private-field pPriv
old-pc-size PCData 0 has the wrong size
no-data-buffer no SAMPLING_DATA_BUFFER
enable-twice a second context
disable-on-private-thread from a private thread
no-lock concurrent PC sampling calls
no-drain-on-unload no drain between
drain-after-disable after Disable
END

while read -r fault pattern; do
    run 0 STANDIN_FAULT="$fault"
    shows "$pattern"
done <<'END'
no-permission ^state 1 gave 35$
subscribed ^cuptiSubscribe gave 39$
driver-mismatch ^cuptiSubscribe gave 15$
counters-busy ^cuptiPCSamplingEnable gave 26$
other-process ^cuptiPCSamplingGetData gave 999$
buffer-full ^cuptiPCSamplingGetData gave 8$
no-samples ^reasons 40, samples 0$
dropped-records dropped 10$
bad-times untimed 21,
wrap-ids,no-samples under the runtime 6, high ids [1-9]
lose-launch kernels 103,.*dropped 0$
slow-records "op": "marked", "count": 1, "ns": 188980760,
dropped-samples dropped samples 20%$
hidden-device ^device record 3 hides id 0: Hidden
END
run 0 STANDIN_FAULT=tracing-stops
shows 'kernels 10,.*dropped 0$'
shows '"kernel": ".*gemm.*"samples"'
run 0 STANDIN_FAULT=get-data-hangs MISTAKE=abandon-drains
shows '^private drains 1,'
shows 'kernels 104,'
run 0 STANDIN_FAULT=wrong-line
[ "$(marked_percent)" -lt 50 ] || fail "the marked line keeps its samples"
seconds=2 run 124 STANDIN_FAULT=disable-hangs
run 134 STANDIN_FAULT=misspelt
shows "unknown fault 'misspelt'"

[ "$failures" = 0 ]
