#!/usr/bin/env bash
# The timer sampler, as it serves by default where perf_event is refused: its accuracy, and what it follows.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

# expect_share PART WHOLE SHARE: of those seconds, within twice the stated error.
expect_share() { expect "(($1) / ($2) - $3 | fabs) <= 2 * .summary.sampling_error"; }

expect_even() {
    expect_share 'total("first")' 'total("first") + total("second")' 0.5
    expect 'rows_add_up'
}

test_split_of_50_30_20_as_nobody() {
    statistical
    cp "$PROGRAMS/shares" .
    become_ordinary_user
    profile_without_perf sh -c './shares & ./shares; wait'
    expect '[row("fifty", "thirty", "twenty").total_seconds] as $times | ($times | add) as $sum
        | share_is($times[0]; $sum; 0.5), share_is($times[1]; $sum; 0.3), share_is($times[2]; $sum; 0.2),
          $sum > 0.7 * .summary.cpu_seconds, whole_stacks == 1, rows_add_up, .summary.sampler == "timer",
          has_notice("^Sampled by timer, since perf_event is refused")'
    expect_match err 'Hz on average, by timer, 100% whole'
}

test_seconds_are_true_at_any_rate() {
    statistical
    for hz in 40 100000; do
        profile --sampler=timer -F $hz bash -c '"$0" calls 1000 500; times' "$PROGRAMS/timer-rhythms"
        expect '(.summary.cpu_seconds / $counted - 1 | fabs) < 0.1, total("count_down") > 0.7 * $counted' \
            --argjson counted "$(times_total)"
    done
    expect 'has_notice("^Sampled at [0-9]+ Hz, not 100000")'
}

test_awkward_stacks_reach_main() {
    for kind in kernel:'kernel;work' signal:'interrupted;.*;<signal>;handler;work' realigned:'realigned;work' \
        half-used:'half_used;work' vdso:'reads_clock;.*clock_gettime'; do
        profile_without_perf "$PROGRAMS/stacks" "${kind%%:*}"
        expect_match report.folded "^main;${kind#*:}"
        expect 'whole_stacks == 1'
    done
}

test_deep_and_wide_stacks_are_exact() {
    statistical
    for also in '' --process_vm_readv; do
        expect_status 0 "$PROGRAMS/refuse_perf" $also gpprof sh -c '"$0" deep; "$0" wide; "$0" orphan; "$0" fibre' "$PROGRAMS/stacks"
        report
        expect 'whole_stacks >= 0.95, .summary.estimated_samples == 0, arc("main", "outlives_main"; "wide").seconds > 0,
                arc("fibre"; "work").seconds > 0'
        [ "$(grep ';recurse;work' report.folded | awk '{ print gsub(/;recurse/, "") }' | sort -u)" = 2001 ]
    done
}

test_callers_that_alternate_above_a_wide_frame_keep_their_shares() {
    statistical
    profile_without_perf "$PROGRAMS/alternating" apart
    expect_share 'total("turns::heavy")' 'total("turns::fill")' 0.75
    expect_no_match report.folded 'heavy;turns::also_wide|light;turns::wide'
}

test_a_stopped_gpprof_does_not_hold_the_program() {
    profile_without_perf sh -c 'kill -STOP $PPID; for i in 1 2 3; do "$0" wide; done; kill -CONT $PPID' "$PROGRAMS/stacks"
    expect 'rows_add_up, .summary.samples > 0'
}

test_threads_forks_and_execs_are_followed() {
    statistical
    profile_without_perf "$PROGRAMS/family"
    for name in in_main in_thread after_fork after_exec; do expect_share "total(\"$name\")" .summary.cpu_seconds 0.25; done
    expect 'whole_stacks == 1, (has_notice("outlived") | not), all(.functions[]; .module // "" | test("gpprof") | not)'
    [ "$(sqlite3 gpprof.out 'SELECT count(*), count(parent) FROM process WHERE end_ns > start_ns;
        SELECT count(*) FROM thread WHERE end_ns > start_ns' | xargs)" = '3|2 4' ]
}

test_every_way_to_run_a_program_is_followed_and_leaves_its_environment_alone() {
    statistical
    export LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 ACC_PROFLIB='' OMP_TOOL_LIBRARIES=''
    for way in execl execle execlp fexecve spawn system popen; do
        "$PROGRAMS/timer-children" $way "$(command -v env)" -0 | grep -zv '^_=' | sort -z >alone
        expect_status 0 gpprof record --sampler=timer --gpu=off "$PROGRAMS/timer-children" $way "$(command -v env)" -0
        grep -zv '^_=' out | sort -z | cmp - alone
        profile_without_perf "$PROGRAMS/timer-children" $way "$PROGRAMS/stacks"
        expect 'total("work") > 0.5 * .summary.cpu_seconds, whole_stacks >= 0.9'
        unset LD_PRELOAD
    done
    expect_status 7 gpprof record --sampler=timer "$PROGRAMS/timer-children" system sh "-c 'exit 7' # \"it's\""
}

test_library_loaded_where_another_was() {
    statistical
    profile_without_perf "$PROGRAMS/plugins" "$PROGRAMS/libone.so" "$PROGRAMS/libtwo.so"
    [ "$(uniq out | wc -l)" -eq 1 ]
    expect_share 'total("in_one")' 'total("in_one") + total("in_two")' 0.5
    expect 'row("in_one").module == "libone.so", row("in_two").module == "libtwo.so", whole_stacks == 1'
}

test_brief_processes_have_names_and_whole_stacks() {
    statistical
    profile_without_perf sh -c 'for i in $(seq 30); do "$0" calls 1000 1; done' "$PROGRAMS/timer-rhythms"
    expect 'whole_stacks == 1, total("count_down") > 0.5 * .summary.cpu_seconds'
}

test_a_system_call_every_few_microseconds() {
    statistical
    profile_without_perf "$PROGRAMS/timer-rhythms" calls 4 800
    expect '(total("first") / (total("first") + total("second")) - 0.5 | fabs) <= 2 * $chance, $chance < 0.15' \
        --argjson chance "$(chance_error)"
}

test_brief_threads() {
    statistical
    for microseconds in 1200 5000; do
        profile_without_perf "$PROGRAMS/timer-rhythms" brief $microseconds 800
        expect_even
    done
}

test_the_stated_error_covers_a_thread_that_sleeps_in_step_with_the_tick() {
    statistical
    profile_without_perf bash -c '"$0" in-step 700 150; times' "$PROGRAMS/timer-rhythms"
    expect '(total("first") / .summary.cpu_seconds - 0.5 | fabs) <= 2 * .summary.sampling_error,
            .summary.cpu_seconds < 1.4 * $counted' --argjson counted "$(times_total)"
}

test_system_time_counts_for_its_caller() {
    statistical
    profile_without_perf "$PROGRAMS/ptrace-weights" kernel 300
    expect_share 'total("first_in_the_kernel")' .summary.cpu_seconds 0.5
    expect_match report.folded '^main;first_in_the_kernel;.*read.*;<kernel>;<system call read> '
}

test_an_older_kernel_gives_user_time_and_one_sum() {
    statistical
    expect_status 0 setarch --uname-2.6 gpprof --sampler=timer "$PROGRAMS/ptrace-weights" kernel 400
    report
    expect_share 'total("second")' .summary.cpu_seconds 0.5
    expect 'row("<kernel>").self_seconds > 0.3 * .summary.cpu_seconds, all(.arcs[]; .callee != "<kernel>")'
}

test_blocked_time() {
    statistical
    profile_without_perf --wall sh -c 'sleep 0.5; "$0" wide' "$PROGRAMS/stacks"
    expect '.summary.blocked_seconds > 0.9, has_row("^<blocked in .*nanosleep"), (has_row("futex") | not)'
}

test_a_window_ends_the_sampling_but_not_the_program() {
    profile_without_perf --delay 0.1 --duration 0.2 sh -c '"$0"; "$0" wide; echo finished' "$PROGRAMS/stacks"
    expect_match out finished
    expect '.summary.samples > 0, .summary.cpu_seconds < 0.3'
}

test_calls_are_counted_by_the_same_agent_or_left_to_the_c_library() {
    profile_without_perf env -i "$PROGRAMS/calls-pg" threads 1000
    expect 'row("leaf").calls > 0'
    [ ! -e gmon.out ]
    profile_without_perf --hooks=off "$PROGRAMS/calls-pg" threads 1000
    gpprof report --format=json -o report.json "$PROGRAMS/calls-pg" gmon.out
    expect 'row("leaf").calls > 0'
}

test_distribution_programs_as_an_ordinary_user() {
    statistical
    become_ordinary_user
    head -c 2500000 "$(g++ -print-prog-name=cc1plus)" >input
    printf '#include <regex>\nbool f(const char *a, const char *b) { return std::regex_match(a, std::regex(b)); }\n' >f.cpp
    chmod a+r input f.cpp
    profile_without_perf sh -c 'xz -T2 -c input >packed && g++ -O2 -c f.cpp && sqlite3 :memory: "$0"' \
        'WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c LIMIT 2000000) SELECT count(*) FROM c'
    expect 'whole_stacks >= 0.99, has_row("^lzma_code$|^<liblzma|^liblzma"), has_row("^sqlite3_step$"),
            any(.functions[]; .module == "cc1plus")'
}

run_tests "$@"
