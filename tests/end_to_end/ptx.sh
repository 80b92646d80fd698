#!/usr/bin/env bash
# gpprof ptx on what clang makes, which needs no CUDA toolkit.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/end_to_end/ptx_checks.bash
. "$(dirname "$0")/ptx_checks.bash"
LOOPS=$PROGRAMS/loops-clang.ptx

test_loops_count_as_they_run() {
    expect_counts_of_a_run "$LOOPS"
    expect '.kernels[] | select(.name == "open_argument") | .float_ops == 0, .global_store_bytes == 4, .intensity == 0.5,
            (.loops | length > 0 and all(.global_load_bytes == 2 * .float_ops and .float_ops > 0))'
    expect_match report.txt '^open_argument \(sm_70\): not exact: a loop whose turns are not known$'
    expect_match report.txt '^  each turn of the loop at line [0-9]+:$'
    expect_match report.txt '^  float ops +2,000 single$'
}

test_opencl_has_all_four_spaces() {
    count "$PROGRAMS/saxpy-opencl.ptx"
    expect '.kernels[0] | [.name, .exact, .float_ops, .global_load_bytes, .global_store_bytes, .constant_load_bytes,
            .shared_store_bytes] == ["saxpy", true, 3, 8, 4, 4, 4]'
}

test_csv_agrees_with_json() {
    count "$LOOPS"
    gpprof ptx --format=csv "$LOOPS" >counts.csv
    sqlite3 :memory: '.import --csv counts.csv t' \
        "SELECT name, exact, uneven, float_ops, global_load_bytes, branches FROM t WHERE loop_line = ''" >rows
    jq -r '.kernels[] | [.name, .exact, .uneven, .float_ops, .global_load_bytes, .branches] | join("|")' report.json | diff - rows
    expect '$rows == 1 + (.kernels | length) + ([.kernels[].loops[]] | length)' --argjson rows "$(wc -l <counts.csv)"
}

test_the_way_that_it_was_saved_changes_nothing() {
    gpprof ptx --format=csv "$LOOPS" >expected
    { printf '\357\273\277' && sed 's/$/\r/' "$LOOPS"; } >windows.ptx
    { cat "$LOOPS" && printf '\0'; } >driver.ptx
    sed 's|;$|; /* add.f32 %f1, %f1, %f1; */ // } .entry x() {|' "$LOOPS" | head -c -1 >comments.ptx
    for file in windows.ptx driver.ptx comments.ptx; do gpprof ptx --format=csv $file | diff expected -; done
    # shellcheck disable=SC2002 # A pipe cannot be mapped.
    cat "$LOOPS" | gpprof ptx --format=csv - | diff expected -
}

test_a_plain_string_in_a_binary_is_found() {
    printf '.section .rodata\n.incbin "%s"\n.byte 0\n' "$PROGRAMS/saxpy-opencl.ptx" | gcc -x assembler -c - -o embedded.o
    count embedded.o
    expect '[.kernels[] | .name, .float_ops] == ["saxpy", 3]'
}

test_bad_input_gets_one_line() {
    expect_refusal 2 'cannot open missing: No such file' gpprof ptx missing
    expect_refusal 2 'cannot read \.: Is a directory' gpprof ptx .
    : >empty
    expect_refusal 2 'empty: it is not PTX: it is empty' gpprof ptx empty
    expect_refusal 2 'not PTX: line 1' gpprof ptx "$SOURCE/README.md"
    expect_refusal 2 'a binary with no PTX' gpprof ptx "$PROGRAMS/primes"
    expect_refusal 2 'a binary with no PTX' gpprof ptx "$BUILD/bin/gpprof"
    head -c 3000 "$PROGRAMS/primes" >part
    expect_refusal 2 'a binary that is cut short' gpprof ptx part
    iconv -t UTF-16 "$LOOPS" >wide.ptx
    expect_refusal 2 'it is in UTF-16' gpprof ptx wide.ptx
    line=$(grep -n -m 1 fma "$LOOPS" | cut -d : -f 1)
    head -n "$line" "$LOOPS" >cut.ptx
    expect_refusal 2 "cut.ptx: line $line: the PTX is cut short" gpprof ptx -o never cut.ptx
    [ ! -e never ]
    expect_refusal 2 'would overwrite' gpprof ptx -o cut.ptx cut.ptx
    expect_refusal 2 'needs one FILE' gpprof ptx
    expect_refusal 2 '--format must be' gpprof ptx --format=html "$LOOPS"
    expect_refusal 2 '--target must be' gpprof ptx --target=hopper "$LOOPS"
    expect_refusal 2 'cannot write /dev/full' gpprof ptx -o /dev/full "$LOOPS"
}

run_tests "$@"
