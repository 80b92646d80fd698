#!/usr/bin/env bash
# The findings on allocation, unoptimised code and locks, and the table of what threads wait for.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

line_of() { grep -n "/\* $1 \*/" "$SOURCE/tests/programs/advice/host_habits.c" | cut -d: -f1; }

test_allocation_is_found_however_the_report_is_folded() {
    statistical
    profile "$PROGRAMS/host-habits" allocation
    expect_match err '^1\. .*Allocating and freeing memory in (allocation|obtain), at host_habits\.c:'
    expect '.summary.wall_seconds as $wall | [.host_advice[].kind] == ["allocation"], .host_advice[0].seconds <= $wall'
    local plain
    plain=$(jq .host_advice report.json)
    report --own-code --no-inline
    expect '.host_advice == $plain' --argjson plain "$plain"
    report --focus main
    expect 'has("host_advice") | not'
}

test_unoptimised_code_is_known_by_its_flags_or_its_instructions() {
    statistical
    for program in host-habits-O0 host-habits-O0-no-g host-habits-clang-O0; do
        profile "$PROGRAMS/$program" arithmetic
        expect '[.host_advice[] | [.kind, .function]] == [["unoptimised", "mix"]]'
    done
    profile "$PROGRAMS/unoptimised-fortran"
    expect '.host_advice[0] | .kind == "unoptimised", (.evidence | test("unoptimised.f90 that was compiled at -O0"))'
}

test_optimised_code_is_healthy() {
    for program in host-habits host-habits-clang; do
        profile "$PROGRAMS/$program" arithmetic
        expect '.host_advice == []'
    done
}

test_a_contended_mutex_is_on_the_first_screen() {
    statistical
    [ "$(nproc)" -gt 1 ] || skip 'needs two CPUs'
    profile --wall "$PROGRAMS/host-habits" contention
    expect_match err "^1\. .*victim waits for the mutex hot, at host_habits\.c:$(line_of waits)$"
    expect_match err ' mutex hot +victim \(100%\)$'
    expect_match err ' join +contention \(100%\)$'
}

# expect_waits MEMBER ELEMENT: the names of the two mutexes that are parts of variables.
expect_waits() {
    expect 'first(.blocked_calls[] | select(.name == "futex")).locks as $locks
        | def waits($waiter; $kind; $name): first($locks[] | select(.waiters[0].function == $waiter and .seconds > 0.15))
            // error("no wait by \($waiter)") | .kind == $kind and (.name // "" | test($name));
        waits("for_plain"; "mutex"; "^plain$"), waits("for_inheriting"; "mutex"; "^inheriting$"),
        waits("for_retaken"; "mutex"; "^retaken$"), waits("for_heap"; "mutex"; "^$"),
        waits("for_member"; "mutex"; $member), waits("for_element"; "mutex"; $element),
        waits("for_rwlock"; "rwlock"; "^store::pool"), waits("for_condition"; "condition"; "^store::pool"),
        waits("for_semaphore"; "semaphore"; "^slots$"), waits("for_barrier"; "barrier"; "^gate$"),
        waits("for_stream"; "lock"; "^flockfile$"), waits("for_future"; "future"; "^$"), waits("for_once"; "once"; "^set_up$"),
        waits("for_join"; "join"; "^$"), rows_add_up' --arg member "$1" --arg element "$2"
}

test_each_kind_of_wait_has_its_name_and_its_waiter() {
    statistical
    profile --wall "$PROGRAMS/lock-waits"
    expect_waits '^store::pool\.queues\[1\]\[2\]\.lock$' '^stripes\[5\]$'
    report --own-code --no-inline
    expect_waits '^store::pool\.queues\[1\]\[2\]\.lock$' '^stripes\[5\]$'
    report --focus for_plain
    expect '[.blocked_calls[].locks[]?.name] == ["plain"]'
    profile --wall --sampler=timer "$PROGRAMS/lock-waits-clang"
    expect_waits '^store::pool\.queues\[1\]\[2\]\.lock$' '^stripes\[5\]$'
}

test_waits_are_told_apart_with_no_debug_information() {
    statistical
    # Nothing leads from this copy to the C library's debug file.
    objcopy -R .note.gnu.build-id -R .gnu_debuglink "$(gcc -print-file-name=libc.so.6)" libc.so.6
    objcopy --strip-debug "$PROGRAMS/lock-waits" lock-waits
    profile --wall --sampler=ptrace env LD_LIBRARY_PATH="$PWD" ./lock-waits
    expect_waits '^store::pool\+0x' '^stripes\+0x'
    expect 'has_row("^pthread_join$"), has_row("^libc\\.so\\.6\\+")'
}

run_tests "$@"
