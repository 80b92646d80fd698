#!/usr/bin/env bash
# The harness itself: what it retries, what it skips, and that no sanitizer's finding gets past it.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016 # Single quotes hold the inner script.
. "$(dirname "$0")/harness.sh"

# run_script STATUS ATTEMPTS CODE [PREAMBLE]: runs a script whose one test is CODE, and leaves its output in `out`.
# In CODE, `fail_once` fails only in the first attempt.
run_script() {
    local status=0
    : >attempts
    env -u ATTEMPT -u TSAN_OPTIONS HERE="$PWD" bash -c '. "$SOURCE/tests/end_to_end/harness.sh"
        fail_once() { [ "$(wc -l <"$HERE/attempts")" -gt 1 ] || fail "bad luck"; }
        test_it() { echo >>"$HERE/attempts"; '"$3"'; }
        '"${4:-}"'
        run_tests' inner.sh >out 2>&1 || status=$?
    [[ $status = "$1" && $(wc -l <attempts) = "$2" ]] ||
        fail "status $status after $(wc -l <attempts) attempts of: $3"$'\n'"$(cat out)"
}

test_a_statistical_test_gets_one_more_attempt_in_a_new_folder() {
    run_script 0 1 statistical
    expect_no_match out retried
    run_script 0 2 'statistical; mkdir made; fail_once'
    expect_match out '^retried test_it'
    expect_match out '^\| bad luck$'
    expect_match out '^ok test_it'
    run_script 1 2 'statistical; false'
    expect_match out '^FAILED test_it$'
}

test_a_crash_is_not_retried() {
    run_script 1 1 'statistical; expect_status 0 sh -c "kill -KILL \$\$"'
    expect_match out '^status 137, not 0'
}

test_any_other_test_gets_one_attempt() {
    run_script 1 1 fail_once 'test_before() { statistical; }'
    expect_match out '^bad luck$'
    expect_match out '^1 passed, 0 skipped, 1 failed$'
    run_script 1 1 'false; true'
    run_script 1 1 '(exit 77)'
}

test_a_finding_fails_a_test_that_ignores_it_and_is_not_retried() {
    gcc -O1 -pthread -fsanitize=address,undefined -fno-sanitize-recover=all "$SOURCE/tests/programs/harm/defects.c" -o both
    for program in "$PROGRAMS"/defects-{address,thread,undefined} "$PWD/both"; do
        # ThreadSanitizer cannot cope with every randomized layout.
        run_script 0 1 "setarch -R '$program'"
        run_script 1 1 "statistical; ASAN_OPTIONS=verbosity=0 setarch -R '$program' faults 2>/dev/null || true"
        expect_match out '^SUMMARY: [A-Za-z]+Sanitizer'
    done
    run_script 1 1 'statistical; "$HERE/both" faults 2>/dev/null || fail_once'
    run_script 1 1 '"$HERE/both" faults 2>/dev/null || skip "an excuse"'
}

test_a_finding_in_a_process_with_no_environment_fails_a_test() {
    run_script 1 1 'statistical; expect_status 1 env -i "$PROGRAMS/defects-undefined" faults'
    expect_match out 'signed integer overflow'
    run_script 1 1 'statistical; env -i "$PROGRAMS/defects-undefined" faults || true'
}

test_a_finding_in_another_users_process_fails_a_test() {
    needs_root
    run_script 1 1 'cp "$PROGRAMS/defects-undefined" . && chmod a+rx . defects-undefined
        setpriv --reuid=65534 --regid=65534 --clear-groups ./defects-undefined faults 2>/dev/null || true'
    expect_match out 'signed integer overflow'
}

test_a_skip_is_reported_with_its_reason() {
    export GPPROF_REQUIRE_ALL_TESTS=0
    run_script 0 1 'skip_for_want_of a tool; false'
    diff - out <<<$'skipped test_it: needs a tool\n0 passed, 1 skipped, 0 failed'
    run_script 77 0 true 'skip_for_want_of a tool'
    diff - out <<<'skipped inner.sh: needs a tool'
}

test_a_build_that_requires_all_tests_excuses_only_what_cannot_be_installed() {
    export GPPROF_REQUIRE_ALL_TESTS=1
    run_script 1 1 'skip_for_want_of a tool'
    expect_match out '^needs a tool$'
    run_script 1 0 true 'skip_for_want_of a tool'
    run_script 0 1 'skip another processor'
    expect_match out '^skipped test_it: another processor$'
}

run_tests "$@"
