#!/usr/bin/env bash
# --own-code, --no-inline, and the short report's use of the first and of a pruned tree.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

line_of() { grep -n "// $1" "$SOURCE/tests/programs/own_code/library_user.cpp" | cut -d: -f1; }
LIBRARY_ROWS='^(std::|_|qsort|snprintf|msort|lib|start_thread)|@plt'

test_libraries_count_as_their_callers() {
    statistical
    profile "$PROGRAMS/library_user" 200 200 50
    expect_match err '^Flat profile: libraries count as their callers'
    expect_match err "formats, library_user.cpp:$(line_of FORMAT) +_*snprintf"
    expect_match err "sorts, library_user.cpp:$(line_of SORT) +std::sort"
    expect 'has_row("^std::"), (has("library_calls") | not)'
    cp report.json whole.json

    report --own-code
    expect 'rows_add_up, (arc("sorts"; "compare_keys") | .seconds > 0)'
    expect '["sorts", "formats"][] as $name | row($name).total_seconds == ($whole[0] | row($name).total_seconds)' \
        --slurpfile whole whole.json
    expect 'row("formats") | .self_seconds > 0.7 * .total_seconds'
    expect '.library_calls[] | (.seconds - ([.spent_in[].seconds] | add) | fabs) < 1e-6'
    expect '[.library_calls[0, 1].line] | sort == [$sort, $format]' --argjson sort "$(line_of SORT)" \
        --argjson format "$(line_of FORMAT)"
    grep -E 'sorts|formats' report.folded | tr ';' '\n' >names
    expect_no_match names "$LIBRARY_ROWS"

    expect_status 0 gpprof report -b -p -l --own-code
    expect_match out "formats \(library_user.cpp:$(line_of FORMAT)\)"
    report --own-code --focus='qsort*'
    expect 'has_row("^sorts$"), (has_row("formats|qsort") | not)'
}

test_a_program_that_does_its_own_work_keeps_the_libraries_rows() {
    statistical
    profile "$PROGRAMS/library_user" 0 100 300
    expect_match err '^Flat profile:$'
    expect_no_match err 'In libraries'
}

test_own_code_without_lines_or_shared_libraries() {
    statistical
    profile "$PROGRAMS/library_user-no-lines" 0 200 0
    expect_match err '^ +[0-9.]+ +[0-9.]+  formats +_*snprintf'
    profile "$PROGRAMS/library_user-static" 0 200 0
    report --own-code
    expect 'row("formats") | .self_seconds > 0.7 * .total_seconds'
}

test_what_the_program_adds_to_std_is_its_own() {
    profile "$PROGRAMS/library_user" 0 0 0 100
    report --own-code
    expect 'has_row("^std::hash<Milliseconds>")'
}

test_a_folder_says_what_is_own_code() {
    profile "$PROGRAMS/library_user" 0 0 100
    report --own-code="$SOURCE/tests/programs/own_code/"
    expect 'row("computes").self_seconds > 0, (has_row("^spin$") | not), .library_calls[0].spent_in[0].name == "spin"'
    report --own-code=/nowhere --own-code="$SOURCE/tests"
    expect 'row("spin").self_seconds > 0'
    expect_refusal 2 'none of the code .* was built in .*/own$' gpprof report --own-code="$SOURCE/tests/programs/own"
    expect_refusal 2 'empty folder' gpprof report --own-code=
    expect_refusal 2 'takes neither' gpprof report --own-code --instructions
}

test_an_installed_program_has_no_own_code() {
    profile /bin/bash -c 'for ((i = 0; i < 100000; i++)); do printf %f $i; done >/dev/null'
    expect_match err '^Flat profile:$'
    expect_status 0 gpprof report --own-code --format=folded
    expect_match err 'found no code of yours'
    cmp out report.folded
}

test_no_inline_gives_real_functions() {
    profile "$PROGRAMS/library_user" 0 0 100
    cp report.json whole.json
    report --no-inline
    expect 'rows_add_up, (has_row("^spin$") | not)'
    expect 'row("computes").self_seconds >= ($whole[0] | row("spin").self_seconds)' --slurpfile whole whole.json
    expect_status 0 gpprof report -b -p -l --no-inline
    expect_match out "computes \(library_user.cpp:$(line_of SPIN)\)"
    expect_refusal 2 'matches no function .* under --no-inline' gpprof report -pspin --no-inline
}

test_a_counted_library_function_keeps_its_row() {
    expect_status 0 gpprof --count qsort "$PROGRAMS/library_user" 100 0 0
    report --own-code
    expect 'row("qsort").calls > 0'
}

test_the_short_call_graph_stands_alone() {
    statistical
    profile "$PROGRAMS/long_chain"
    sed -n '/^Call graph/,/^$/p' err >graph
    [ "$(wc -l <graph)" -le 19 ]
    expect_no_match graph '\[[0-9]+\]'
    expect_match graph '[0-9]  main$'
    expect_match graph '[0-9]    \.\.\. [a-e]'
    [ "$(grep -oE ' (forks|heavy|light)$' graph | xargs)" = 'forks heavy light' ]
    expect_match report.txt '^\[1\] .* main \[1\]'
}

run_tests "$@"
