#!/usr/bin/env bash
# The order of the source folders, and the check that holds it.
# shellcheck source=tests/end_to_end/harness.sh
. "$(dirname "$0")/harness.sh"

# made_source FILE HEADER...
made_source() {
    mkdir -p "$(dirname "$1")"
    printf '#include "%s"\n' "${@:2}" >"$1"
}

test_the_sources_keep_the_order() {
    "$SOURCE/scripts/check-layout"
}

test_a_folder_includes_only_from_those_before_it() {
    made_source report/text/flat.c report/text/flat.h report/views/lines.h base/text/hex.h
    "$SOURCE/scripts/check-layout" .
    made_source report/views/lines.h report/export/json.h
    made_source gpu/join/join.c sampler/sink/sample_sink.h
    if "$SOURCE/scripts/check-layout" . >out; then false; fi
    diff - out <<'END'
gpu/join/join may not include sampler/sink/sample_sink
report/views/lines may not include report/export/json
END
}

test_a_cycle_between_modules_is_refused() {
    made_source base/a.c base/a.h base/b.h
    made_source base/b.h base/c.h
    made_source base/c.c base/a.h
    if "$SOURCE/scripts/check-layout" . >out; then false; fi
    expect_match out '^include cycle: base/a > base/b > base/c > base/a$'
}

run_tests "$@"
