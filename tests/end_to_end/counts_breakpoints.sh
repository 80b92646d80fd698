#!/usr/bin/env bash
# --count, on programs that were not built for it.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016
. "$SOURCE/tests/end_to_end/harness.sh"

test_threads_are_counted_with_their_callers_and_the_cost() {
    cp "$PROGRAMS/calls" .
    become_ordinary_user
    profile --count leaf --count fibonacci --count never_called ./calls threads 300
    expect 'row("leaf").calls == 1228, arc("repeat"; "leaf").calls == 1200, arc("worker"; "leaf").calls == 28,
        arc("fibonacci"; "fibonacci").calls == 704, row("repeat").calls == null, has_notice("--count cost about")'
    expect_match err '^ +1,228 +leaf'
    expect_match err '^ +0 +never_called'
}

expect_the_cost_apart() {
    profile --count brief ./brief_calls
    expect '(row("caller").total_seconds + row("other").total_seconds) as $own | row("<call counting>").self_seconds as $cost
        | row("brief").calls == 100000, share_is(row("brief").total_seconds; $own; 0.25),
          share_is(row("caller").total_seconds; $own; 0.5), $cost > 0.01,
          .summary.cpu_seconds - $own - $cost < 0.2 * .summary.cpu_seconds, rows_add_up'
}

test_the_cost_is_in_no_functions_time() {
    statistical
    cp "$PROGRAMS/brief_calls" .
    expect_the_cost_apart
    rm report.* gpprof.out
    become_ordinary_user
    expect_the_cost_apart
    [ "$(cat /proc/sys/kernel/perf_event_max_sample_rate)" -gt 15000 ] ||
        skip "the trial of the traps' system time samples at 10 kHz, which perf_event_max_sample_rate is too low for"
    [ "$(sqlite3 gpprof.out "SELECT kernel_sampled + (SELECT count(*) FROM module
        WHERE name = '<call counting>' AND 0 + path BETWEEN 0 AND 0.99) FROM run")" = 1 ]
}

test_the_total_stays_exact_when_callers_are_lost() {
    # gpprof reads nothing while it is stopped.
    mkfifo in
    gpprof --count leaf "$PROGRAMS/calls" serve 160000 <in >out 2>err &
    exec 3>in
    eventually grep -q ready out
    kill -STOP $!
    echo >&3
    eventually grep -q 'done' out
    kill -CONT $!
    exec 3>&-
    wait $!
    report
    expect 'row("leaf").calls == 160000, all(.arcs[]; .calls == null)'
}

test_forks_execs_endings_and_static_programs() {
    profile --count leaf --count repeat --count main --count fork_and_exec sh -c 'exec "$0" fork 100' "$PROGRAMS/calls"
    expect 'row("leaf").calls == 500, arc("repeat"; "leaf").calls == 500, row("main").calls == 3'
    expect_status 137 gpprof --count leaf "$PROGRAMS/calls" kill 77
    report
    expect 'row("leaf").calls == 77'
    profile --count leaf "$PROGRAMS/calls-static" threads 100
    expect 'row("leaf").calls == 428'
    profile --count leaf sh -c '"$0" _exit 5; env -i "$0" _exit 6' "$PROGRAMS/calls"
    expect 'row("leaf").calls == null, has_notice("No exact count of leaf: .* lost LD_AUDIT")'
}

test_signals_and_the_ptrace_sampler_add_no_calls() {
    [ "$(uname -m)" = x86_64 ] || skip 'it is for x86-64; tests/aarch64 has what happens there'
    profile --sampler=ptrace --count leaf --count on_alarm "$PROGRAMS/calls" signals 100
    read -r alarms calls <out
    expect "row(\"leaf\").calls == $calls, row(\"on_alarm\").calls == $alarms"
}

test_library_functions_with_versions_and_resolvers() {
    profile --count sin --count exp --count memcpy "$PROGRAMS/optimised"
    expect '[.arcs[] | select(.caller == "main") | .calls // empty] == [100, 100, 100],
        has_notice("count of memcpy includes the calls of memmove")'
    expect_match err '^ +100 +(sin|.* \(sin\))'
    profile --count sin env GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA "$PROGRAMS/optimised"
    expect 'has_notice("No count of sin: its code is chosen")'
}

test_libraries_that_are_loaded_later() {
    export PLUGINS=$PROGRAMS/libfirst-pg.so:$PROGRAMS/libother-pg.so:$PROGRAMS/libother-pg.so
    profile --hooks=off --count in_first --count in_other "$PROGRAMS/calls-plugins"
    expect 'row("in_first").calls == 10, row("in_other").calls == 20'
}

test_cpp_and_fortran_names() {
    profile --count geometry::scale --count 'geometry::check<int>' "$PROGRAMS/shapes"
    expect 'row("geometry::scale(int)").calls == 5, row("geometry::scale(double)").calls == 10,
        row("geometry::check<int>").calls == 10'
    profile --count 'geometry::scale(double)' --count _ZN8geometry4passEi --count geometry::Shape::~Shape "$PROGRAMS/shapes"
    expect 'row("geometry::scale").calls == 10, row("geometry::pass").calls == 10,
        row("geometry::Shape::~Shape").calls == 20'
    profile --hooks=off --count grid::relax --count halve --count grid::relax::nudge "$PROGRAMS/procedures"
    expect 'row("grid::relax").calls == 50, row("halve").calls == 50, row("grid::relax::nudge").calls == 150'
}

test_what_a_breakpoint_would_miscount_is_left_blank() {
    profile --count copied --count starts_with_loop --count cloned --count region "$PROGRAMS/optimised"
    expect 'row("copied").calls == null, row("starts_with_loop").calls == null, row("cloned").calls == 120,
        row("region").calls == 1, has_notice("No count of starts_with_loop: it has a loop")'
    expect_match err '^ +100\+ +copied'
    profile --count twin "$PROGRAMS/optimised"
    expect 'has_notice("same code share one row.*: other_twin = twin[.]")'
}

test_too_many_unknown_and_refused() {
    profile --count main --count worker --count repeat --count weigh --count leaf --count fibonaci "$PROGRAMS/calls" threads 1
    expect 'row("weigh").calls == 4, has_notice("No count of leaf: the hardware breakpoints ran out"),
        has_notice("No count of fibonaci: no function has that name.*nearest: fibonacci")'
    expect_status 0 "$PROGRAMS/refuse_perf" gpprof --count leaf "$PROGRAMS/calls"
    expect_match err 'No count from --count: perf_event is refused'
    expect_refusal 125 'needs the name of a function' gpprof --count '' true
}

test_programs_still_start_once_gpprof_has_stopped_counting() {
    mkfifo go
    gpprof record --duration 0.05 --count leaf sh -c 'read -r _ <go; "$0" _exit 5; echo ran' "$PROGRAMS/calls" >out 2>err &
    eventually test -s gpprof.out
    echo >go
    eventually grep -q ran out
    wait $!
}

test_a_process_that_waits_for_its_breakpoints_outlives_gpprof() {
    mkfifo go
    gpprof --count leaf sh -c 'echo $$ >pid; read -r _ <go; exec "$0" serve' "$PROGRAMS/calls" </dev/null >out 2>err &
    eventually test -s pid
    kill -STOP $!
    echo >go
    eventually grep -q '/calls$' "/proc/$(cat pid)/maps"
    kill -KILL $!
    eventually grep -q ready out
}

test_a_running_process() {
    mkfifo in
    "$PROGRAMS/calls" serve 50 <in >answers &
    program=$!
    exec 3>in
    echo >&3
    eventually grep -q 'done' answers
    expect_refusal 125 'cannot count laef in process .*nearest: leaf' gpprof --count laef --pid "$program"
    gpprof --count leaf --pid "$program" 2>err 3>&- &
    # Its first save comes after the breakpoint is set.
    eventually sh -c 'cp gpprof.out.*.partial saved && sqlite3 saved "SELECT 1 FROM run" | grep -q 1'
    printf '\n\n\n' >&3
    exec 3>&-
    wait $!
    report
    expect 'arc("repeat"; "leaf").calls == 150'
}

run_tests "$@"
