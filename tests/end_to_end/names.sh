#!/usr/bin/env bash
# shellcheck disable=SC2016,SC2119 # Single quotes hold jq's variables.
# Names in whole runs: other languages, damaged binaries, debuginfod, and the process that reads them.
# shellcheck source=tests/end_to_end/harness.sh
. "$(dirname "$0")/harness.sh"

test_rust_program_has_readable_rows_and_whole_stacks() {
    statistical
    profile_for 200 "$PROGRAMS/roots"
    expect 'arc("roots::main"; "<roots::Roots as roots::Series>::total").seconds > 0, whole_stacks >= 0.99,
        (.functions[].name | test("[0-9a-f]{16}|^_[RZ]|\\$LT") | not)'
}

test_ruined_debug_information_gives_one_warning() {
    objcopy --dump-section .debug_info=info "$PROGRAMS/overloads" app
    tr '\0-\100' '\377' <info >ruined
    objcopy --update-section .debug_info=ruined app
    profile ./app
    [ "$(grep -c 'Names or lines are missing' err)" -eq 1 ] || fail "not one warning: $(cat err)"
    expect 'row("main").total_seconds > 0'
}

test_a_symbol_that_hangs_the_demangler_costs_no_other_name() {
    local symbol=_Z1fDp1AI1AIiiE id
    for id in {1..9} {A..Z}; do symbol+="S_IS${id}_S${id}_S${id}_E"; done
    objcopy --strip-debug --redefine-sym "_ZN4mesh6refineEi=${symbol}E" "$PROGRAMS/overloads" app
    profile ./app
    expect 'any(.functions[]; .name == "f"), row("main").total_seconds > 0, (has_notice("Names or lines") | not)'
}

test_debuginfod_names_a_stripped_program() {
    local id
    id=$(readelf -n "$PROGRAMS/overloads" | awk '/Build ID/ { print $3 }')
    mkdir -p "server/buildid/$id"
    objcopy --only-keep-debug "$PROGRAMS/overloads" "server/buildid/$id/debuginfo"
    objcopy --strip-all "$PROGRAMS/overloads" app
    DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_TIMEOUT=60 profile ./app
    expect 'arc("main"; "mesh::refine(int)").seconds > 0'
}

# Sets `nursery` and `namer`, once the latter has read the program's debug information.
find_helpers() {
    nursery=$(pgrep -P "$profiler" -x nursery)
    eventually eval 'ls -l "/proc/$(pgrep -P "$nursery" -x namer)/fd" | grep /conduct'
    namer=$(pgrep -P "$nursery" -x namer)
}

expect_a_new_namer_after_a_kill() {
    start_conduct until-stopped gpprof record "$@"
    find_helpers
    kill -KILL "$namer"
    touch stop
    expect_job_status 0
    report
    expect 'row("main").total_seconds > 0, .summary.processes == 1, (has_notice("Names or lines") | not)'
    has_ended "$nursery"
}
test_a_killed_namer_costs_no_names() { expect_a_new_namer_after_a_kill; }
test_a_killed_namer_costs_no_names_under_ptrace() { expect_a_new_namer_after_a_kill --sampler=ptrace; }

test_the_namer_holds_nothing_of_the_programs_and_ends_with_gpprof() {
    local helper
    start_conduct until-stopped gpprof record 5>inherited
    find_helpers
    for helper in "$nursery" "$namer"; do
        [ "$(ps -o sid= -p "$helper")" -eq "$nursery" ]
        ls -l "/proc/$helper/fd" >descriptors
        expect_no_match descriptors "$PWD/(out|err|inherited|gpprof)"
    done
    # Stopped, they cannot see their sockets close.
    kill -STOP "$nursery" "$namer"
    kill -KILL "$profiler"
    eventually has_ended "$nursery"
    eventually has_ended "$namer"
}

test_report_leaves_no_process_to_reap() {
    profile true
    python3 - "$BUILD/bin/gpprof" <<'END'
import ctypes, os, subprocess, sys
PR_SET_CHILD_SUBREAPER = 36
assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
reader, writer = os.pipe()
os.close(reader)
for option in "--help", "--format=json":
    subprocess.run([sys.argv[1], "report", option], stdout=writer)
    try:
        sys.exit(f"{option} left process {os.wait()[0]}")
    except ChildProcessError:
        pass
END
}

run_tests "$@"
