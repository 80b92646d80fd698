#!/usr/bin/env bash
# Reports of Python programs: their rows, own code, advice and comparisons, with a stripped interpreter and others.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

ROWS=$SOURCE/tests/programs/python/rows.py
PYTHON=/usr/bin/python3
PYTHONS=${GPPROF_PYTHONS:-$SOURCE/build/pythons}
export PYTHONDONTWRITEBYTECODE=1
[ -x $PYTHON-config ] || skip_for_want_of 'what scripts/install-pythons installs'

needs_pythons() { [ -x "$PYTHONS/3.15/bin/python3" ] || skip_for_want_of 'what scripts/install-pythons installs'; }
line_of() { grep -n "# $1" "$ROWS" | cut -d: -f1; }

# expect_rows COMMAND...: it runs rows.py, whose functions it takes as further arguments.
expect_rows() {
    profile --wall "$@" classes callback compress imports collect contend
    expect 'rows_add_up, (has_row("EvalFrame|^_?Py(?!Init)|^(lib)?python.*\\+0x|_find_and_load|listcomp") | not)'
    expect 'row("key") | .language == "python" and .file == $file' --arg file "$ROWS"
    expect 'arc("callback"; "key").seconds > 0.01, row("callback").self_seconds > 0.005'
    expect 'total("deflate") > total("compress") / 2'
    expect_match report.folded ';compress;(zlib_[a-z_]+;)*deflate'
    expect 'arc("collect"; "<garbage collector>").seconds > total("collect") / 2'
    expect 'arc("import_module"; "<import>").seconds > total("imports") / 2, total("<module> (argparse.py)") > 0'
    expect 'total("<blocked in futex: GIL>") > 0.03, total("<blocked in futex: semaphore>") > 0.1'
    expect 'has_notice(" -g|debug symbols") | not'
    expect_match report.folded '(^|;)<module> \(rows\.py\);repeat;classes;(First\.__init__|__init__ \(rows\.py:12\)) '
    expect_no_match report.folded '<import>;.*<import>;<module>|pthread_cond.*GIL'
}

test_rows_of_a_stripped_interpreter() {
    statistical
    expect_rows $PYTHON "$ROWS"
    report --native
    expect 'arc("key"; "_PyEval_EvalFrameDefault").seconds > 0, has_row("_find_and_load"), (has_row("<import>") | not)'
}

test_rows_of_an_embedded_interpreter() {
    statistical
    local options
    read -ra options < <($PYTHON-config --ldflags --embed)
    echo 'int Py_BytesMain(int, char **); int main(int argc, char **argv) { return Py_BytesMain(argc, argv) != 0; }' >main.c
    gcc -g main.c "${options[@]}" -o shared
    expect_rows ./shared "$ROWS"
    expect 'arc("main"; "<module> (rows.py)").seconds > 0.3, row("main").language == "c"'
    gcc -g -no-pie -rdynamic main.c "$($PYTHON-config --configdir)"/libpython3.*[0-9].a -lm -lz -lexpat -o static ||
        skip "this interpreter's static library needs others"
    expect_rows ./static "$ROWS"
    expect 'arc("main"; "<module> (rows.py)").seconds > 0.3'
}

test_rows_of_other_releases() {
    statistical
    needs_pythons
    for release in 3.9 3.15; do
        expect_rows "$PYTHONS/$release/bin/python3" "$ROWS"
    done
}

test_lines_own_code_and_names() {
    statistical
    profile $PYTHON "$ROWS" classes library library library
    expect_match err 'libraries count as their callers'
    expect_match err "library, rows.py:$(line_of LIBRARY) .*Fraction\."
    expect 'has_row("^Fraction")'
    report --own-code
    expect '(has_row("^Fraction") | not), row("library").self_seconds > 0.2'

    expect_status 0 gpprof report -b -l -p
    expect_match out "First.__init__ \(rows.py:$(line_of SQUARES)\)$"
    expect_status 0 gpprof report -b -A
    grep -m1 '^\*\*\* File' out | grep -q rows.py || fail "another file leads: $(head -n 20 out)"
    expect_match out '^ +[0-9.]+ .*# SQUARES'
    expect_no_match out 'newer than its binary'

    report --focus=First.__init__
    expect 'has_row("First"), (has_row("Second") | not)'
    expect_refusal 2 'could be .*First.__init__.* Second.__init__' gpprof report --focus=__init__
    for format in csv callgrind trace html; do
        expect_status 0 gpprof report --format=$format
        expect_match out 'First.__init__'
    done
}

test_a_packages_launcher_is_not_own_code() {
    statistical
    mkdir -p bin lib/site-packages
    cp "$ROWS" lib/site-packages
    echo 'import rows; rows.repeat(rows.classes)' >bin/tool
    PYTHONPATH=$PWD/lib/site-packages profile $PYTHON "$PWD/bin/tool"
    expect_no_match err 'libraries count as their callers'
    expect_match err ' First.__init__$'
}

test_advice_points_at_python_lines() {
    statistical
    profile $PYTHON "$ROWS" collect collect
    expect_match err "Garbage collection in collect, at rows.py:$(line_of COLLECT)"
    profile $PYTHON "$ROWS" classes classes
    expect '.host_advice == []'
    expect_match err "First.__init__, rows.py:$(line_of SQUARES)"
}

test_comparisons_pair_functions_across_edits_and_releases() {
    statistical
    needs_pythons
    (echo && cat "$ROWS") >edited.py
    expect_status 0 gpprof record -o a.out $PYTHON "$ROWS" classes library
    expect_status 0 gpprof record -o b.out $PYTHON edited.py classes library
    expect_status 0 gpprof record -o old.out "$PYTHONS/3.9/bin/python3" "$ROWS" classes library
    local paired='[.. | objects | select(.name? | strings | test($name))] | length > 0 and all(.a_seconds > 0 and .b_seconds > 0)'
    gpprof compare --format=json a.out b.out >report.json
    expect "$paired" --arg name '^(First|Second).__init__'
    gpprof compare --format=json a.out old.out >report.json
    expect "$paired" --arg name '__init__ \(rows|(First|Second).__init__|Fraction.__new__|__new__ \(fractions'
    expect_status 0 gpprof compare a.out old.out
    expect_no_match out 'with -g'
}

run_tests "$@"
