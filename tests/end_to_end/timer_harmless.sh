#!/usr/bin/env bash
# Where perf_event is refused, a program behaves as it does alone; and what cannot be sampled so says why.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

test_no_call_is_cut_short_or_interrupted() {
    profile_without_perf "$PROGRAMS/timer-interruptions" 200
    expect 'total("compute") > 0'
    expect_status 0 setarch --uname-2.6 gpprof record --sampler=timer "$PROGRAMS/timer-interruptions" 100
}

test_programs_with_their_own_ways_with_signals_and_stacks_are_sampled() {
    statistical
    for kind in blocks waits resets owns timer destructor cancels fibre thread stacks crash-stack vfork; do
        "$PROGRAMS/timer-manners" $kind &
        profile_without_perf "$PROGRAMS/timer-manners" $kind
        wait $!
        expect 'total("work") > 0.65 * .summary.cpu_seconds, whole_stacks >= 0.9, total("count") < 0.1 * .summary.cpu_seconds'
    done
}

test_signals_and_stops_reach_the_program_as_they_would() {
    profile_without_perf sh -c '"$0" queue 3000 && "$0" stop 100' "$PROGRAMS/ptrace-signals"
    # The timer's own number, from elsewhere.
    local alone=0
    { sh -c 'kill -32 $$' || alone=$?; } 2>/dev/null
    expect_status $alone gpprof record --sampler=timer sh -c 'kill -32 $$' 2>/dev/null
}

test_a_stop_ends_no_wait() {
    profile_without_perf "$PROGRAMS/timer-manners" stopped
}

test_a_seccomp_filter_ends_the_sampling() {
    profile_without_perf "$PROGRAMS/timer-manners" filtered
    expect 'total("work") > 0, has_notice("timer-manners is <unsampled>, since it installed a seccomp filter")'
    profile_without_perf "$PROGRAMS/refuse_perf" "$PROGRAMS/stacks"
    expect 'has_notice("<unsampled>, since it installed a seccomp filter")'
}

test_a_tracer_sees_no_tick() {
    profile_without_perf "$PROGRAMS/timer-manners" traces
    expect 'has_notice("<unsampled>, since it is being traced")'
}

test_memory_can_be_limited_and_locked_as_before() {
    cp "$PROGRAMS/timer-manners" .
    become_ordinary_user
    profile_without_perf ./timer-manners limits
    expect 'has_notice("<unsampled>, since its ulimit")'
    ulimit -l 6000
    profile_without_perf ./timer-manners locks
    expect_match out '^0$'
}

test_a_process_that_gpprof_may_not_read_has_names() {
    statistical
    cp "$PROGRAMS/timer-manners" .
    become_ordinary_user
    profile_without_perf ./timer-manners hides
    expect 'total("main") > 0.6 * .summary.cpu_seconds, any(.functions[]; .module == "libm.so.6")'
}

test_sanitizers_still_find_faults_and_only_those() {
    local build
    for build in address:LeakSanitizer thread:'data race' undefined:'integer overflow'; do
        # ThreadSanitizer cannot cope with every randomized layout.
        profile_without_perf setarch -R "$PROGRAMS/defects-${build%:*}"
        expect 'arc("main"; "work").seconds > 0'
        # These faults are meant, so they stay out of the harness's log.
        if gpprof record --sampler=timer env --unset={L,T,UB}SAN_OPTIONS \
            setarch -R "$PROGRAMS/defects-${build%:*}" faults 2>err; then fail "$build passed"; fi
        expect_match err "${build#*:}"
    done
    ASAN_OPTIONS=detect_leaks=1 profile_without_perf sh -c 'for i in $(seq 10); do "$0" holds || exit; done' \
        "$PROGRAMS/timer-manners-address"
}

# expect_quiet_child CAUSE COMMAND...
expect_quiet_child() {
    profile_without_perf sh -c '"$@" 2>complaints' sh "${@:2}"
    diff /dev/null complaints
    expect 'has_notice("is <unsampled>, since " + $cause)' --arg cause "$1"
}

test_children_that_cannot_load_the_agent_do_not_complain() {
    expect_quiet_child 'it is a static program' "$PROGRAMS/shares-static"
    expect_quiet_child 'it is built on musl' "$PROGRAMS/timer-children" system "$PROGRAMS/shares-musl"
    expect_quiet_child 'its ulimit -v' prlimit --as=30000000 "$PROGRAMS/stacks"
    expect_quiet_child 'it runs under valgrind' valgrind -q --tool=none "$PROGRAMS/stacks"
    expect_quiet_child '.*out of reach' unshare --map-root-user --pid --fork "$PROGRAMS/stacks"
    expect_quiet_child '.*out of reach' unshare --map-root-user --mount sh -c 'mount -t tmpfs none "$0" && exec "$1"' \
        "$BUILD/lib" "$PROGRAMS/stacks"
}

test_a_32_bit_child_does_not_complain() {
    "$PROGRAMS/narrow" calls || skip 'this machine runs no 32-bit programs'
    expect_quiet_child 'it is a 32-bit program' "$PROGRAMS/narrow" calls
}

test_a_child_of_another_user_does_not_complain() {
    needs_root
    cp "$PROGRAMS/stacks" .
    chmod a+rx .
    expect_quiet_child 'it runs as another user' setpriv --reuid=65534 --regid=65534 --clear-groups ./stacks
}

test_ldd_does_not_list_the_agent() {
    profile_without_perf ldd "$PROGRAMS/stacks"
    expect_match out libc.so
    expect_no_match out gpprof-host
}

test_where_nothing_harmless_can_sample_one_line_names_ptrace_and_its_risk() {
    profile_without_perf "$PROGRAMS/shares-static"
    expect '.summary.samples == 0, has_notice("^No host profile: .*static program.*--sampler=ptrace.*stops threads")'
    sleep 100 &
    trap 'kill $!' EXIT
    expect_refusal 125 'perf_event is refused.*--sampler=ptrace.*stops threads' \
        "$PROGRAMS/refuse_perf" gpprof --pid $!
    expect_refusal 125 'only programs that gpprof starts' gpprof --sampler=timer --pid $!
}

test_the_program_runs_on_if_gpprof_is_killed() {
    expect_status 137 gpprof record --sampler=timer sh -c 'kill -KILL $PPID; "$0" wide && "$0" && touch ended' \
        "$PROGRAMS/stacks" 2>/dev/null
    eventually test -e ended
}

run_tests "$@"
