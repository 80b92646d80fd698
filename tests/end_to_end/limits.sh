#!/usr/bin/env bash
# The commands that read files and write a result: with too little memory or room, with endless input, and with -o -.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016 # Single quotes hold other programs' variables.
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/programs/views/known.sh
. "$SOURCE/tests/programs/views/known.sh"

LOOPS=$PROGRAMS/loops-clang.ptx
FORMATS=(text json csv folded pprof callgrind trace html)

make_wide_profile() {
    make_known_profile
    edited_copy wide "UPDATE run SET user_ns = 8e9;
        INSERT INTO function (id, module, name) SELECT 8 + value, 1, 'wide_' || value FROM generate_series(1, 3000);
        INSERT INTO frame (id, module, address) SELECT id, 1, id FROM function WHERE id > 8;
        INSERT INTO location (id, frame, function) SELECT id, id, id FROM frame WHERE id > 8;
        INSERT INTO stack (caller, frame) SELECT 1, id FROM frame WHERE id > 8;
        INSERT INTO sample (time_ns, thread, stack, weight_ns, flags) SELECT 51e9, 1, id, 1e6, 0 FROM stack WHERE id > 8"
}

# within_kb KB ARGS...: runs gpprof with so many addresses, and prints its status.
within_kb() {
    local status=0
    TMPDIR=$PWD/tmp prlimit --as=$(($1 << 10)) --core=0 gpprof "${@:2}" >out 2>err || status=$?
    echo $status
}

# expect_whole_or_refused ARGS...: at each limit, from the least that loads gpprof up to one that is enough, it gives its
# whole result, on standard output or in the file `result`, or else refuses and leaves nothing.
expect_whole_or_refused() {
    local kb=1024 status refusals=0
    mkdir -p tmp
    gpprof "$@" >whole 2>said
    [ ! -e result ] || mv result whole
    until [ "$(within_kb $kb ptx -h)" = 0 ]; do kb=$((kb + 1024)) && [ $kb -lt 200000 ]; done
    for (( ; ; kb += ${STEP_KB:-384})); do
        status=$(within_kb $kb "$@")
        [ -z "$(ls tmp)" ] || fail "at $kb KB, it left $(ls -R tmp): $*"
        [ "$status" != 0 ] || break
        [[ $status = 2 && ! -e result && $(grep -vxFf said err) = 'gpprof: ran out of memory (see ulimit -v)' ]] ||
            fail "at $kb KB, status $status, $(ls result 2>&1) and '$(cat err)' from: $*"
        refusals=$((refusals + 1))
    done
    [ ! -e result ] || mv result out
    cmp whole out || fail "at $kb KB, another result from: $*"
    [ "$refusals" -gt 0 ] || fail "never short of memory: $*"
}

needs_no_sanitizer() { ! is_sanitized || skip 'a sanitizer needs more addresses than any limit gives'; }

test_report_without_memory() {
    needs_no_sanitizer
    make_wide_profile
    for format in "${FORMATS[@]}"; do expect_whole_or_refused report --format="$format" -o result wide; done
    expect_whole_or_refused report --by=thread wide wide gpprof.out
    touch wide-journal
    expect_whole_or_refused report wide
}

test_compare_without_memory() {
    needs_no_sanitizer
    make_wide_profile
    for format in text json html; do expect_whole_or_refused compare --format=$format wide gpprof.out; done
}

test_ptx_without_memory() {
    needs_no_sanitizer
    { cat "$LOOPS" && for i in {1..4000}; do echo ".entry k$i() { ret; }"; done; } >many.ptx
    for format in text json; do expect_whole_or_refused ptx --format=$format -o result many.ptx; done
}

test_pipe_of_ptx_that_outlasts_the_memory() {
    needs_no_sanitizer
    expect_refusal 2 'ran out of memory' bash -c \
        '{ cat "$0" && yes; } 2>/dev/null | (ulimit -v 100000 && exec gpprof ptx -)' "$LOOPS"
}

test_endless_input_is_refused() {
    make_known_profile
    for device in /dev/zero /dev/urandom; do
        expect_refusal 2 "$device: its first 1 MB is neither PTX nor" gpprof ptx $device
        expect_refusal 2 'neither PTX nor' gpprof ptx - <$device
        expect_refusal 2 'not a regular file' gpprof report $device
        expect_refusal 2 'not a regular file' gpprof report "$PROGRAMS/gprof_shapes-pg" $device
        expect_refusal 2 'not a regular file' gpprof compare gpprof.out $device
        expect_refusal 2 'must be a regular file' gpprof compare --input $device true true
        expect_refusal 2 'did not write the file' gpprof compare --check-file $device true true
    done
    expect_refusal 2 'neither PTX nor' gpprof ptx <(yes '// a comment' 2>/dev/null || true)
    expect_refusal 2 'not a regular file' gpprof report <(yes 2>/dev/null || true)
    expect_refusal 2 'not a regular file' gpprof compare gpprof.out <(yes 2>/dev/null || true)
}

test_long_pipes_are_read_whole() {
    printf '.section .rodata\n.fill 3000000\n.incbin "%s"\n.byte 0\n' "$LOOPS" | gcc -x assembler -c - -o long.o
    gpprof ptx --format=csv "$LOOPS" >expected
    gpprof ptx --format=csv long.o | diff - <(gpprof ptx --format=csv <(cat long.o))
    gpprof ptx --format=csv <(cat "$LOOPS" && head -c 3000000 /dev/zero | tr '\0' '\n') | diff expected -
}

test_result_that_does_not_fit_is_not_left() {
    make_wide_profile
    ln -s target link
    for name in result link; do
        expect_refusal 2 "cannot write $name: File too large" prlimit --fsize=5000 gpprof report -o $name wide
    done
    [[ ! -e result && -L link && ! -s target ]] || fail "$(ls -l)"
}

test_dash_is_standard_output() {
    make_known_profile
    for format in "${FORMATS[@]}"; do
        gpprof report --format="$format" -o named 2>err
        gpprof report --format="$format" -o - 2>err | cmp named -
    done
    gpprof ptx -o named "$LOOPS"
    gpprof ptx --output=- "$LOOPS" | cmp named -
    expect_status 2 script -qec 'gpprof report --format=pprof -o -' /dev/null </dev/null
    expect_match out 'is not text'
    expect_refusal 125 'only in a file' gpprof -o - touch ran
    expect_refusal 125 'only in a file' gpprof record --output=- touch ran
    [[ ! -e - && ! -e ran ]] || fail "$(ls)"
    gpprof record -o ./- true
    gpprof report -o - ./- >out
    expect_match out '^true: exit 0'
}

run_tests "$@"
