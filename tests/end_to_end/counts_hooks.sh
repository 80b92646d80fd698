#!/usr/bin/env bash
# Call counts of programs built with -pg or -finstrument-functions.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016
. "$SOURCE/tests/end_to_end/harness.sh"

test_every_build_is_counted_exactly_across_threads() {
    local n
    n=$(amount_for 10 "$PROGRAMS/calls" threads)
    for build in pg fentry pg-clang instrumented instrumented-clang; do
        profile "$PROGRAMS/calls-$build" threads "$n"
        expect 'row("leaf").calls == 4 * $n + 28, arc("repeat"; "leaf").calls == 4 * $n, arc("worker"; "leaf").calls == 28,
            row("worker").calls == 4, row("main").calls == 1, arc("worker"; "weigh").calls == 4,
            arc("worker"; "fibonacci").calls == 4, arc("fibonacci"; "fibonacci").calls == 704,
            (has_row("never_called|mcount|fentry|cyg_profile|count_pg|GPU") | not),
            all(.functions[]; .name != "start_thread" or .calls == null),
            row("<call counting>").self_seconds > 0, rows_add_up' --argjson n "$n"
    done
    expect_match report.txt " $((4 * n))/$((4 * n + 28)) +repeat "
    [ ! -e gmon.out ]
}

test_counts_equal_callgrinds() {
    valgrind -q --tool=callgrind --separate-recs=1 --compress-strings=no --callgrind-out-file=callgrind.out \
        "$PROGRAMS/calls" threads 20000
    profile "$PROGRAMS/calls-pg" threads 20000
    jq -r '.arcs[] | select(.calls) | "\(.caller) \(.callee) \(.calls)"' report.json | sort >ours
    awk -F '[= ]' '$1 == "fn" { caller = $2 } $1 == "cfn" { callee = $2 } $1 == "calls" { n[caller " " callee] += $2 }
        END { for (arc in n) print arc, n[arc] }' callgrind.out |
        grep -E '^(main|run_threads|worker|repeat|fibonacci) (run_threads|repeat|leaf|fibonacci|weigh) ' | sort >theirs
    [ "$(wc -l <theirs)" -eq 7 ]
    diff ours theirs
}

test_counts_survive_any_ending() {
    ulimit -c 0
    for ending in _exit:0 crash:139 kill:137; do
        expect_status "${ending#*:}" gpprof "$PROGRAMS/calls-pg" "${ending%:*}" 1234
        report
        expect 'row("leaf").calls == 1234'
    done
}

test_fork_and_exec_count_each_call_once_and_for_its_process() {
    profile "$PROGRAMS/calls-pg" fork 1000
    expect 'row("leaf").calls == 5000, row("main").calls == 3'
    report --process "$(sqlite3 gpprof.out 'SELECT max(pid) FROM process WHERE parent')"
    expect 'row("leaf").calls == 2000, row("main").calls == 1'
}

test_signal_handlers_and_longjmp() {
    profile "$PROGRAMS/calls-pg" signals 200
    read -r alarms calls <out
    expect "row(\"leaf\").calls == $calls, arc(\"<signal>\"; \"on_alarm\").calls == $alarms"
    profile "$PROGRAMS/calls-instrumented" longjmp 100
    expect 'arc("jump_back"; "jump").calls == 100, arc("jump_back"; "leaf").calls == 100'
}

test_threads_that_take_over_tables_lose_nothing() {
    profile "$PROGRAMS/calls-pg" many-threads 10
    expect 'row("worker").calls == 600, row("leaf").calls == 600 * 17'
    [ "$(sqlite3 gpprof.out 'SELECT count(*) > 0 FROM call_count WHERE thread IS NULL')" = 1 ]
    report --thread main
    expect 'row("run_threads").calls == 200, all(.functions[]; .name != "leaf" or .calls == null)'
}

test_an_optimised_function_has_all_its_calls_or_none() {
    profile "$PROGRAMS/optimised-pg"
    expect 'row("copied").calls == null, has_notice("left blank for copied: inlined"), row("region").calls == 1,
        row("cloned").calls == 120, arc("region"; "cloned").calls == 20, row("jumped_to").calls == 100,
        has_notice("same code share one row.*: other_twin = twin[.]"), (has_notice("may lack") | not)'
    profile "$PROGRAMS/optimised-pg-no-g"
    expect 'has_notice("If optimised-pg-no-g is optimised, its counts may lack calls that were inlined")'
    profile "$PROGRAMS/optimised-instrumented"
    expect 'arc("main"; "copied").calls == 101, row("region").calls == 1, row("cloned").calls == 120,
        arc("jumps"; "jumped_to").calls == 100, (has_notice("blank|same code") | not)'
}

test_cpp_and_fortran() {
    profile "$PROGRAMS/shapes-pg"
    expect 'row("geometry::scale(int)").calls == 5, row("geometry::scale(double)").calls == 10,
        arc("geometry::pass"; "geometry::check<int>").calls == 10, row("geometry::Shape::Shape").calls == 20,
        row("geometry::Shape::~Shape").calls == 20'
    profile "$PROGRAMS/procedures"
    expect 'arc("grid::relax"; "grid::relax::nudge").calls == 150, arc("procedures"; "halve").calls == 50'
}

test_resuming_a_coroutine_is_no_call() {
    for build in pg pg-clang; do
        profile "$PROGRAMS/coroutine-$build"
        expect 'row("pause_often").calls == 3, (has_row("^_Z") | not)'
        profile --hooks=off --count pause_often --count resolved "$PROGRAMS/coroutine-$build"
        # A sample in its resolver gives it a namesake, and so a longer name.
        expect 'row("pause_often").calls == 3, [.functions[] | select(.name | test("^resolved")).calls // empty] == [3]'
    done
}

test_libraries_and_plugins_that_share_addresses() {
    profile "$PROGRAMS/calls-library"
    expect 'row("in_first").calls == 6, arc("main"; "run").calls == 5, row("main").calls == null'
    export PLUGINS=$PROGRAMS/libfirst-pg.so:$PROGRAMS/libother-pg.so:$PROGRAMS/libother-pg.so
    profile --hooks=on "$PROGRAMS/calls-plugins"
    expect 'row("in_first").calls == 10, row("in_other").calls == 20'
    # It is still loaded at the end, so its calls do not hang on when it was sampled.
    PLUGINS=$PROGRAMS/libfirst-pg.so profile "$PROGRAMS/calls-plugins"
    expect 'has_notice("libfirst-pg.so was built to count its calls: add --hooks=on")'
}

test_a_program_behind_a_script_or_a_launcher() {
    mkdir job
    cp "$PROGRAMS/calls-pg" job/app
    printf '#!/bin/sh\n"$(dirname "$0")"/app _exit 5\n' >job/run && chmod +x job/run
    profile job/run
    expect 'row("leaf").calls == 5'
    profile sh -c 'job/app _exit 5; job/app _exit 6'
    expect 'row("leaf").calls == 11'
    profile mpirun --allow-run-as-root --oversubscribe -n 2 job/app _exit 7
    expect 'row("leaf").calls == 14'
    # The agent that looks for Python passes itself on to a program that can start others, as this one can.
    profile sh -c 'job/app _exit 5; env -i job/app _exit 6'
    expect 'row("leaf").calls == 11'
    profile --python=off sh -c 'job/app _exit 5; env -i job/app _exit 6'
    expect 'row("leaf").calls == null, has_notice("No call counts for app: .* lost LD_PRELOAD")'
}

test_only_programs_with_hooks_get_the_library() {
    expect_status 0 gpprof env
    expect_no_match out 'LD_PRELOAD|LD_AUDIT|GPPROF_COUNT'
    profile --hooks=off "$PROGRAMS/calls-pg"
    [ -s gmon.out ]
    expect 'all(.functions[]; .calls == null), (has_notice("count") | not)'
    profile "$PROGRAMS/calls-pg-static"
    expect 'has_notice("No call counts for calls-pg-static: it is static")'
    profile sh -c 'ulimit -v 100000; "$0" _exit' "$PROGRAMS/calls-pg"
    expect 'has_notice("No call counts for calls-pg: .*ulimit -v")'
    expect_refusal 125 'must be one of auto, on, off' gpprof --hooks=yes true
}

test_a_limit_of_addresses_is_left_to_the_program() {
    profile sh -c 'ulimit -v 512000; "$0" megabytes 400' "$PROGRAMS/calls-pg"
    expect 'row("leaf").calls == 400'
}

test_one_process_that_cannot_count_blanks_the_calls() {
    for obstacle in 'ulimit -v 100000' 'unset GPPROF_COUNT_AREA'; do
        profile --python=off sh -c '"$0" _exit 5; '"$obstacle"'; "$0" _exit 6' "$PROGRAMS/calls-pg"
        expect 'all(.functions[]; .calls == null), has_notice("left blank: a process could not map")'
    done
}

test_an_installation_whose_path_cannot_be_preloaded() {
    for folder in 'my tools' my:tools; do
        mkdir -p "$folder/bin" "$folder/lib/gpprof"
        cp "$BUILD/bin/gpprof" "$folder/bin"
        cp "$BUILD"/lib/gpprof/libgpprof-{count,host}*.so "$folder/lib/gpprof"
        XDG_CACHE_HOME=$PWD/cache expect_status 0 "./$folder/bin/gpprof" --count leaf "$PROGRAMS/calls-pg" threads 300
        report
        expect 'row("leaf").calls == 1228, row("fibonacci").calls > 0'
        XDG_CACHE_HOME=$PWD/$folder expect_status 0 "./$folder/bin/gpprof" --count leaf "$PROGRAMS/calls-pg"
        expect_match err 'No call counts: .*no path with a space or a colon'
        expect_match err 'No count from --count: .*no path with a space or a colon'
        expect_no_match err 'ld\.so'
    done
}

test_a_child_that_cannot_load_the_hooks_keeps_only_its_own_libraries() {
    profile --hooks=on sh -c '"$0" 2>complaints' "$PROGRAMS/shares-musl"
    diff /dev/null complaints
    ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 expect_status 0 gpprof record --hooks=on \
        unshare --map-root-user --mount sh -c 'mount -t tmpfs none "$0" && exec printenv LD_PRELOAD 2>&1' "$BUILD/lib"
    [ "$(cat out)" = libm.so.6 ]
}

test_the_programs_own_window_has_no_counts() {
    profile --profile-from-start=off --count repeat "$PROGRAMS/calls-pg" _exit 5
    expect 'all(.functions[], .arcs[]; .calls == null), has_notice("left blank: .*window")'
    expect_no_match err 'Counted with'
}

test_the_users_own_libraries_still_work() {
    profile "$PROGRAMS/calls-pg-asan"
    expect 'row("leaf").calls == 4028'
    LD_PRELOAD=$PROGRAMS/libtracer.so "$PROGRAMS/calls-instrumented" >alone
    # Behind gpprof's library, as one that the program is linked with would be.
    profile sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 "$1"' "$PROGRAMS/libtracer.so" "$PROGRAMS/calls-instrumented"
    cmp alone out
    expect 'row("leaf").calls == 4028'
    ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 expect_status 0 gpprof --hooks=on printenv LD_PRELOAD
    expect_match out '^libm.so.6:/.*/libgpprof-host(-guarded)?.so$'
}

test_filters_and_sums_keep_only_exact_counts() {
    local n
    n=$(amount_for 100 "$PROGRAMS/calls" threads)
    profile --sampler=ptrace "$PROGRAMS/calls-pg" threads "$n"
    expect "row(\"leaf\").calls == $((4 * n + 28))"
    report --thread "$(sqlite3 gpprof.out 'SELECT max(tid) FROM thread JOIN call_count ON thread = thread.id WHERE count > 99999')"
    expect "row(\"leaf\").calls == $((n + 7))"
    report --module calls-pg
    expect "row(\"leaf\").calls == $((4 * n + 28))"
    for filter in --focus=repeat --to=100; do
        report "$filter"
        expect 'all(.functions[], .arcs[]; .calls == null), has_notice("cannot follow the filter")'
    done
    cp gpprof.out counted.out
    report gpprof.out counted.out
    expect "row(\"leaf\").calls == $((8 * n + 56))"
    profile --hooks=off "$PROGRAMS/calls-pg"
    report gpprof.out counted.out
    expect 'row("leaf").calls == null, has_notice("not every profile counted")'
}

test_a_window_has_only_its_own_calls() {
    mkfifo go
    gpprof --delay 1 sh -c '"$0" _exit 5; echo >early; read -r _ <go; "$0" _exit 7' "$PROGRAMS/calls-pg" 2>err &
    eventually test -e early
    sleep 1.1
    echo >go
    wait $!
    report
    expect 'row("leaf").calls == 7'
}

run_tests "$@"
