#!/usr/bin/env bash
# What a recording writes is its user's alone, even in a shared folder.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold other programs' variables.
. "$(dirname "$0")/harness.sh"

test_files_are_private_whatever_the_umask() {
    local mask
    mkdir -m 777 tmp
    become_ordinary_user
    touch out err
    for mask in 0000 0777; do
        (umask $mask && TMPDIR=$PWD/tmp expect_status 0 gpprof record sh -c 'umask; stat -c %a gpprof.out.*.partial* tmp/*')
        [ "$(xargs <out)" = "$mask 600 600 700" ]
        [ "$(stat -c %a gpprof.out)" = 600 ]
    done
}

test_environment_is_not_stored() {
    SECRET_NAME=secret-value profile "$PROGRAMS/conduct"
    grep -q conduct gpprof.out
    expect_no_match gpprof.out 'SECRET_NAME|secret-value'
}

test_nothing_is_written_through_a_planted_link() {
    chmod 1777 .
    echo precious >target
    ln -s target linked
    expect_refusal 125 'cannot write linked: it is not a regular file' gpprof -o linked true
    touch plain && ln -s target plain.old
    expect_refusal 125 'cannot write plain.old: it is not a regular file' gpprof -o plain true

    # Planted for the pids that gpprof will try, and then while the program runs.
    expect_status 0 bash -c 'ln -s target gpprof.out.$$.partial; ln -s new gpprof.out.$(($$ + 1)).partial
        ln -s target gpprof.out.$(($$ + 2)).partial-journal; ln -s new gpprof.out.$(($$ + 3)).partial-journal
        ln target gpprof.out.$(($$ + 4)).partial-journal
        exec gpprof record sh -c "ln -s target gpprof.out; ln -s target gpprof.out.old; $0"' "$PROGRAMS/conduct"
    [ "$(cat target)" = precious ]
    [ ! -e new ]
    [ ! -L gpprof.out ]
    report 2>err
    expect 'row("work").total_seconds > 0'
}

test_link_put_in_place_of_the_files_in_use_is_not_followed() {
    local name
    echo precious >target
    for name in partial partial-journal; do
        rm -rf gpprof.* tmp && mkdir tmp
        TMPDIR=$PWD/tmp expect_status 125 gpprof record sh -c 'ln -sf target gpprof.out.$PPID.'$name'; "$0"' "$PROGRAMS/conduct"
        [ "$(cat target)" = precious ]
        report tmp/*/gpprof.out
        expect 'row("work").total_seconds > 0'
    done
}

test_another_users_file_in_a_sticky_folder_is_left_alone() {
    needs_root
    become_ordinary_user
    chmod 1777 .
    install -m 666 /dev/null gpprof.out
    expect_refusal 125 'gpprof.out: it belongs to another user' gpprof record true
    [ ! -s gpprof.out ]
}

run_tests "$@"
