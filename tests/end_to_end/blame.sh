#!/usr/bin/env bash
# Time goes to the instruction, line and inlined function that took it, and not to their neighbours.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

SOURCES=$SOURCE/tests/programs/blame

# Where an interrupt lands on other processors is their own matter.
needs_x86() { [ "$(uname -m)" = x86_64 ] || skip 'needs x86-64'; }

expect_hottest_line() {
    local line
    line=$(sqlite3 gpprof.out 'SELECT line FROM sample JOIN stack ON stack.id = stack
        JOIN location ON location.id = (SELECT min(id) FROM location WHERE frame = stack.frame)
        GROUP BY line ORDER BY count(*) DESC LIMIT 1')
    [ "$line" = "$(grep -n "/\* $1 \*/" "$SOURCES/slow.c" | cut -d: -f1)" ] || fail "line $line is not that of '$1'"
}

# expect_hottest_instruction PATTERN OPTION...
expect_hottest_instruction() {
    gpprof report "${@:2}" | grep -E '^ {0,8}[0-9.,]+ +[0-9a-f]+    ' | tr -d , | sort -rn | awk 'NR == 1' >instruction
    expect_match instruction " $1"
}

# expect_blamed FUNCTION CALLER INSTRUCTION: an unrolled loop divides the time among copies of the instruction.
expect_blamed() {
    expect 'row($name).self_seconds > 0.6 * row($caller).total_seconds' --arg name "$1" --arg caller "$2"
    expect_hottest_line "$1"
    expect_hottest_instruction "$3" --instructions="$2"
}

test_loads_divisions_and_roots_take_their_own_time() {
    statistical
    needs_x86
    for compiler in gcc clang; do
        profile "$PROGRAMS/slow-$compiler" load 150
        expect_blamed load chase 'mov +\(.*4\)%'
        profile "$PROGRAMS/slow-$compiler" divide 150
        expect_blamed divide divide_often divsd
        profile "$PROGRAMS/slow-$compiler" root 150
        expect_blamed root root_often sqrtsd
    done
}

test_a_load_is_the_inlined_functions_only_if_its_source_has_it() {
    statistical
    needs_x86
    profile "$PROGRAMS/slow-gcc" argument 150
    expect 'row("chase_arguments") | .self_seconds > 0.6 * .total_seconds'
    expect_hottest_line argument
    profile "$PROGRAMS/slow-gcc" look_up 150
    expect_hottest_line look_up
}

test_the_other_samplers_blame_the_same_instruction() {
    statistical
    needs_x86
    for sampler in timer ptrace; do
        profile --sampler=$sampler "$PROGRAMS/slow-gcc" load 300
        expect_blamed load chase 'mov +\(.*4\)%'
    done
}

test_a_page_fault_stays_on_its_store() {
    needs_x86
    profile --event page-faults "$PROGRAMS/slow-gcc" load 1
    expect_hottest_instruction 'mov[a-z]* +%[a-z0-9]+.*\(%' --metric=page-faults --instructions=main
}

test_functions_that_gfortran_makes_up_have_no_line() {
    profile "$PROGRAMS/made_up"
    expect 'total("main") > 0.1'
    gpprof report -A >annotated
    expect_match annotated '^ +[0-9]+\.[0-9]+ .*! slow'
    expect_match annotated '^ +[0-9]+\.[0-9]+ .*! calls'
    expect_no_match annotated '^ +[0-9]+\.[0-9]+ .*! innocent'
    [ "$(sqlite3 gpprof.out "SELECT max(coalesce(location.line, 0) + coalesce(function.line, 0)) FROM location
        JOIN function ON function.id = function WHERE name = 'main' OR name GLOB '*__final_*'")" = 0 ]
}

run_tests "$@"
