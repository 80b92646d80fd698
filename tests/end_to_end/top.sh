#!/usr/bin/env bash
# gpprof top, as plain lines and on a screen. tests/gpu/counters has the DRM drivers.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016 # Single quotes hold other programs' variables.
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/end_to_end/terminal.bash
. "$(dirname "$0")/terminal.bash"

ODD_NAME='\\x1b\[2J\\x0a\\xff'

# start_watched [ARGUMENT]: sets `watched`.
start_watched() {
    "$PROGRAMS/watched" "$@" &
    watched=$!
    trap 'touch stop; wait $watched || true; terminal kill-server 2>/dev/null || true' EXIT
    eventually eval 'grep -q 2J /proc/$watched/task/*/comm'
}

expect_unharmed() {
    local status=0
    touch stop
    wait "$watched" || status=$?
    [ "$status" -eq 7 ] || fail "the watched program ended with $status"
}

# use_mock_nvml [VARIABLE=VALUE...]
use_mock_nvml() {
    # Not a link: in a container, a GPU's user is known by the names of the files that it has mapped.
    install "$PROGRAMS/mock_nvml.so" libnvidia-ml.so.1
    export LD_LIBRARY_PATH=$PWD "${@:-MOCK_NVML_INIT=0}"
}

# has_samples COUNT: one of the refreshes in `out` has them, and is copied to `refresh`.
has_samples() {
    awk -v least="$1" '/^[0-9][0-9]:/ { text = "" } { text = text $0 "\n" } /function \(last/ { enough = $7 >= least }
        /^ +CPU +state/ && enough { printf "%s", text; found = 1; exit } END { exit !found }' out >refresh
}

expect_three_to_one() {
    awk '/function \(last/ { n = $7 } $3 == "heavy" { share = $2 / 100 } $3 == "main" { all = $2 / 100 }
        END { share /= all; exit !(all > 0.5 && (share - 0.75) ^ 2 <= 16 * 0.75 * 0.25 / n) }' refresh || fail "$(cat refresh)"
}

# has_new_worker PID: its child that lives is not the one in the file `worker`, and then is.
has_new_worker() { pgrep -n -P "$1" -r R,S | grep -vxFf worker >new && mv new worker; }

test_plain_lines_have_functions_and_threads_until_the_process_ends() {
    statistical
    start_watched
    gpprof top --pid $watched --interval 0.2 >out 2>err &
    eventually has_samples 300
    expect_three_to_one
    expect_unharmed
    wait $!
    expect_match err "^gpprof: process $watched has ended$"
    expect_match out "^[0-9:]{8}  watched \(pid $watched\): 2 threads, [1-9][0-9]*% CPU$"
    expect_match out "^ +[1-9][0-9.]*% +R +$watched  watched$"
    expect_match out "^ +0.0% +S +[0-9]+  計算$ODD_NAME$"
    expect_no_match out $'[\e\xff]'
}

test_ptrace_serves_on_request_and_lets_go_with_the_display() {
    statistical
    start_watched
    "$PROGRAMS/refuse_perf" gpprof top --sampler=ptrace --pid $watched --interval 0.2 >out &
    eventually has_samples 60
    expect_three_to_one
    expect_match refresh 'samples, by ptrace'
    echo none >worker
    for signal in STOP KILL; do
        kill -CONT $!
        eventually has_new_worker $!
        kill -$signal $!
        eventually has_ended "$(cat worker)"
    done
    expect_match /proc/$watched/status '^TracerPid:.0$'
    expect_unharmed
}

test_threads_are_shown_where_sampling_is_refused() {
    start_watched
    expect_status 0 "$PROGRAMS/refuse_perf" gpprof top -p $watched -n 2 --interval 0.1
    expect_match out '^No functions: .*perf_event is refused.*--sampler=ptrace.*kill a program\.$'
    [ "$(grep -c "R  *$watched  watched$" out)" -eq 2 ]
}

last_refresh_is_later() {
    tac out | sed '/function (last/q' >refresh && grep -q later refresh && ! grep -q heavy refresh
}

test_old_functions_leave_the_window() {
    start_watched
    gpprof top --pid $watched --interval 0.5 -F 199 >out 2>err &
    eventually grep -q heavy out
    touch switch
    eventually last_refresh_is_later
    expect_unharmed
    wait $!
    expect_no_match out 'last ([7-9]|[1-9][0-9])\.'
}

test_sampler_is_replaced_when_it_has_grown_large_or_died() {
    start_watched branches
    gpprof top --pid $watched --interval 0.1 >>out 2>err &
    echo none >worker
    eventually has_new_worker $!
    eventually has_new_worker $!
    touch switch
    eventually grep -q '%  later' out
    eventually eval ': >worker; has_new_worker $! && kill -KILL "$(cat worker)"'
    eventually has_new_worker $!
    : >out
    eventually grep -q '%  later' out
    expect_unharmed
    wait $!
}

test_nvml_gives_gpus_and_their_users() {
    use_mock_nvml
    LD_PRELOAD=$PWD/libnvidia-ml.so.1 start_watched
    export MOCK_NVML_PID=$watched
    expect_status 0 gpprof top -n 1 --interval 0.1
    expect_match out '^GPU 0  Mock busy, 5100 of 8192 MiB, 1755 MHz, 312 W$'
    expect_match out '^ +compute 87%  memory 41%  encoder 5%  decoder 6%$'
    expect_match out '^GPU 1  Mock divided$'
    expect_match out '\(NVML gives no utilisation: Not Supported\)'
    expect_match out '\(NVML cannot reach it: GPU is lost\)'
    expect_match out "^ +0 +80% +5000 MiB +[0-9]+% +$watched  watched$"
    [ "$(grep -cE '^ +1 +- +- +- +50000[0-9]{2}  ' out)" -eq 100 ]
    expect_status 0 gpprof top -n 1 --interval 0.1 --pid $watched
    expect_match out "^ +0 +80% +5000 MiB +[0-9]+% +$watched  watched$"
    expect_no_match out ' \?$'
}

test_with_no_gpu_it_says_so_and_shows_the_host() {
    start_watched
    use_mock_nvml MOCK_NVML_INIT=9
    expect_status 0 gpprof top -n 1 --interval 0.3
    grep -q '^GPU 0' out || expect_match out '^No GPU found; showing the host only'
    expect_no_match out 'Mock|NVML'
    expect_match out "^ +[0-9.]+% +R +$watched  watched$"
    MOCK_NVML_INIT=18 expect_status 0 gpprof top -n 1 --interval 0.1
    expect_match out '^NVML does not start: Driver/library version mismatch'
}

test_bad_usage_is_refused() {
    expect_refusal 2 'cannot attach to 4999999: there is no such process' gpprof top --pid 4999999
    expect_refusal 2 'is gpprof itself' sh -c 'exec gpprof top --pid $$'
    expect_refusal 2 'no operand.*gpprof -- top' gpprof top 12
    expect_refusal 2 '--interval must be' gpprof top --interval 0
    expect_refusal 2 'No space left' sh -c 'gpprof top --interval 0.1 >/dev/full'
    expect_status 0 sh -c 'gpprof top --interval 0.1 | head -n 1'
    [ ! -s err ]
}

has_shells_screen() { [ "$(terminal display -p '#{alternate_on}#{cursor_flag}')" = 01 ]; }
resize() { terminal resize-window -x "$1" -y "$2"; }

# The shell's own screen is back with its cursor, and the terminal's modes are as they were.
expect_restored() {
    eventually has_shells_screen
    type_keys "echo status \$? \$(stty -g | cmp - modes && echo same) $1" Enter
    await_screen "status $2 same $1"
}

test_screen_resizes_suspends_and_restores_the_terminal() {
    start_watched
    use_mock_nvml MOCK_NVML_INIT=9
    # dash, unlike bash, does not mend the terminal's modes itself.
    LC_ALL=C.UTF-8 terminal -u -f /dev/null new-session -d -x 90 -y 30 env PS1='> ' dash -i
    await_screen '^>'
    type_keys "stty -g >modes; top() { gpprof top --interval 0.2 --pid $watched \"\$@\"; }" Enter 'top --sampler=ptrace' Enter
    await_screen '%  heavy  \(watched\)$'
    await_screen "S +[0-9]+  計算$ODD_NAME$"
    resize 28 30
    await_screen '^ +0.0% +S +[0-9]+  計$'
    for size in '1 1' '3 2' '200 4'; do
        # shellcheck disable=SC2086 # It is two arguments.
        resize $size && sleep 0.25
    done
    resize 90 14
    await_screen '^ +and [0-9]+ more$|%  main'
    await_screen "2J"
    resize 90 30

    type_keys C-z
    await_screen Stopped
    has_shells_screen
    in_state $watched Rt && touch switch
    type_keys fg Enter
    await_screen '%  later  '
    type_keys q
    expect_restored quit 0

    type_keys 'LC_ALL=C top' Enter
    await_screen "S +[0-9]+  \?\?$ODD_NAME$"
    type_keys C-c
    expect_restored interrupted 130

    type_keys 'top </dev/null' Enter
    await_screen '%  later  '
    expect_unharmed
    await_screen "gpprof: process $watched has ended"
    expect_restored ended 0
}

run_tests "$@"
