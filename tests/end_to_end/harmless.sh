#!/usr/bin/env bash
# The program runs as it would without gpprof: streams, signals, job control, the terminal and limits.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold other programs' variables.
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/end_to_end/terminal.bash
. "$(dirname "$0")/terminal.bash"

test_exit_status_and_signals_are_the_programs() {
    expect_status 7 gpprof sh -c 'exit 7'
    expect_match err "^sh -c 'exit 7': exit 7, wall"
    expect_status 143 gpprof sh -c 'kill -TERM $$'
    expect_match err 'killed by signal 15'
    # One sent to gpprof alone, by someone other than the program, reaches the program.
    expect_status 9 gpprof sh -c 'trap "exit 9" TERM; (kill -TERM $PPID); while :; do sleep 0.05; done'
}

test_pipe_closes_when_the_program_closes_it() {
    # The program succeeds only once its reader has seen the end.
    gpprof record sh -c 'exec >&-; for i in $(seq 1000); do [ -e seen ] && exit; sleep 0.02; done; exit 1' |
        { cat && touch seen; }
}

test_program_sees_what_it_would_without_gpprof() {
    local show='cat; ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; cat /proc/self/limits; umask; echo "$@"'
    ulimit -Sn 200 -St 1000 -Sc 0
    trap '' USR1 PIPE TSTP
    echo input | env --block-signal=USR2 bash -c "$show" sh -o --help 5</dev/null >alone
    echo input | env --block-signal=USR2 gpprof record bash -c "$show" sh -o --help 5</dev/null >profiled 2>err
    diff alone profiled
    [ ! -s err ]
    gpprof sh -c '! [ -e /proc/$$/fd/2 ]' 2>&-
    report
}

test_timer_set_before_gpprof_is_the_programs() {
    expect_status 0 "$PROGRAMS/conduct" with-alarm gpprof record "$PROGRAMS/conduct" show
    expect_match out '^alarm 1'
}

# expect_each_signal_once PREFIX: sends them to gpprof's pid with PREFIX before it.
expect_each_signal_once() {
    local name signals=(HUP INT QUIT ABRT USR1 USR2 PIPE ALRM TERM URG XCPU XFSZ VTALRM PROF WINCH IO PWR RTMIN+3)
    start_conduct signals gpprof record
    for name in "${signals[@]}"; do kill -s "$name" -- "$1$profiler"; done
    eventually awk "END { exit NR < ${#signals[@]} }" out
    env kill -s RTMIN+5 --queue 42 "$profiler"
    kill -s RTMAX "$profiler"
    expect_job_status 0
    { kill -l "${signals[@]}" RTMAX | sed 's/$/ 0/' && echo "$(kill -l RTMIN+5) 42"; } | sort | diff - <(sort out)
}

test_signals_to_gpprof_alone_reach_the_program() { expect_each_signal_once ''; }
test_signals_to_the_whole_group_arrive_once() { expect_each_signal_once -; }

expect_to_stop_together() {
    local route stopped continued signal
    start_conduct until-stopped gpprof record "$@"
    for route in "STOP $program $program" "STOP $program $profiler" "TSTP $profiler -$job" "TSTP -$job $program" \
        "STOP -$job -$job"; do
        read -r signal stopped continued <<<"$route"
        kill -s "$signal" -- "$stopped"
        eventually in_state "$profiler" T
        eventually in_state "$program" Tt
        kill -s CONT -- "$continued"
        eventually in_state "$program" R
        eventually in_state "$profiler" RS
    done
    touch stop
    expect_job_status 0
}

test_gpprof_stops_and_continues_with_the_program() { expect_to_stop_together; }
test_gpprof_stops_and_continues_with_the_program_under_ptrace() { expect_to_stop_together --sampler=ptrace; }

test_program_that_takes_no_notice_of_a_stop_signal_is_not_stopped() {
    start_conduct signals gpprof record
    kill -s TSTP -- "-$job"
    kill -s RTMAX "$profiler"
    expect_job_status 0
    expect_match out "^$(kill -l TSTP) "
}

# keys PATTERN KEY...: types them, and waits for PATTERN on the screen.
keys() {
    type_keys "${@:2}"
    await_screen "$1"
}
open_terminal() {
    trap 'terminal kill-server' EXIT
    terminal -f /dev/null new-session -d -x 100 -y 200 env PS1='outer> ' HISTFILE= bash --norc
    await_screen '^outer>'
}

test_read_loop_in_a_terminal() {
    local wrapper
    printf 'echo "$1 ready"; while read -r line; do echo "$1 got $line $(stty size)"; done\n' >loop
    open_terminal
    # timeout makes a process group of its own, and does not stop for terminal input.
    for wrapper in env 'timeout 100'; do
        keys '^loop ready' "clear; gpprof $wrapper sh loop loop" Enter
        keys '^loop got one 200 100' one Enter
        keys 'Stopped +gpprof' C-z
        keys '^stopped 148' 'echo stopped $?' Enter
        [ "$wrapper" != env ] || keys '^then 149' 'bg; wait %1; echo then $?' Enter
        keys '^gpprof .*loop$' fg Enter
        keys '^loop got two' two Enter
        keys 'gpprof report$' C-c
        keys '^ended 130' 'echo ended $?' Enter
        screen_has 'killed by signal 2|exit 130'
        type_keys clear Enter
        eventually eval '! screen_has loop'
    done
}

test_shell_in_a_terminal() {
    open_terminal
    keys '^inner>' "PS1='inner> ' gpprof bash --norc" Enter
    keys '^asleep' "sh -c 'echo asleep; exec sleep 100'" Enter
    keys 'Stopped +sh' C-z
    keys 'Stopped +PS1' 'kill -9 %1; suspend' Enter
    keys '^PS1' fg Enter
    keys '^inner> 42' 'echo "$PS1$((6 * 7))"' Enter
    keys 'gpprof report$' 'exit 5' Enter
    keys '^outer> 5' 'echo "$PS1$?"' Enter
}

test_daemon_does_not_hold_gpprof_or_its_pipes() {
    local daemon
    daemon=$(gpprof sh -c 'setsid sleep 100 >/dev/null 2>&1 & echo $! >daemon' 2>&1 >/dev/null | tail -n 1)
    kill "$(cat daemon)"
    [[ $daemon == *'gpprof report' ]]
}

test_sanitizers_still_find_faults_and_only_those() {
    local build
    for build in address:LeakSanitizer thread:'data race' undefined:'integer overflow'; do
        # ThreadSanitizer cannot cope with every randomized layout.
        profile setarch -R "$PROGRAMS/defects-${build%:*}"
        expect 'arc("main"; "work").seconds > 0'
        # These faults are meant, so they stay out of the harness's log.
        if gpprof record env --unset={L,T,UB}SAN_OPTIONS setarch -R "$PROGRAMS/defects-${build%:*}" faults 2>err; then
            fail "$build passed"
        fi
        expect_match err "${build#*:}"
    done
}

test_privileged_programs_run_as_usual_with_a_notice() {
    cp "$PROGRAMS/conduct" .
    become_ordinary_user
    install -m 111 conduct secret
    expect_status 0 gpprof record ./secret show
    expect_match err 'secret is not readable, so the kernel hides it'
    expect_status 0 gpprof record mount --version
    [ ! -u "$(command -v mount)" ] || expect_match err 'mount is set-uid'
}

test_programs_that_change_their_user_or_group_still_do() {
    needs_root
    ! findmnt -no OPTIONS -T . | grep -q nosuid || skip 'the temporary folder is mounted nosuid'
    cp "$PROGRAMS/conduct" .
    become_ordinary_user
    install -m 4755 -o 1 conduct user
    expect_status 0 gpprof ./user show
    expect_match out 'uid 1, gid 65534'
    expect_match err 'user is set-uid'
    install -m 2755 -g 1 conduct group
    expect_status 0 gpprof record ./group show
    expect_match out 'uid 65534, gid 1'
    expect_match err 'group is set-gid'
}

test_low_limits_work_or_give_a_notice() {
    local limit limits=('-n 16' '-n 24' '-Sv 150000' '-v 150000')
    ! is_sanitized || limits=('-n 16' '-n 24')
    for limit in "${limits[@]}"; do
        expect_status 0 bash -c "ulimit $limit"'; exec gpprof "$0"' "$PROGRAMS/conduct"
        expect_match out '^finished'
        expect_match err ' spin$|ulimit|Too many open files'
    done
}

test_gpprof_out_of_memory_still_ends_as_the_program_does() {
    ! is_sanitized || skip 'a sanitizer has its own way to end'
    local sampler
    for sampler in perf ptrace; do
        expect_status 3 gpprof record --sampler=$sampler sh -c 'prlimit --pid $PPID --as=1; "$0" work 150; exit 3' "$PROGRAMS/conduct"
        expect_match out '^finished'
    done
}

test_room_for_one_process_is_enough() {
    # A user namespace counts its own processes. Root has no such limit.
    cp "$PROGRAMS/conduct" "$BUILD/bin/gpprof" .
    chmod 777 .
    local as_user=()
    [ "$(id -u)" -ne 0 ] || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    ASAN_OPTIONS=detect_leaks=0 expect_status 0 "${as_user[@]}" unshare -c prlimit --nproc=2 ./gpprof ./conduct
    expect_match err ' spin$'
}

run_tests "$@"
