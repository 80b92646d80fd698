# shellcheck shell=bash disable=SC2016 # The inner shell expands $$.
# What ptrace.sh tests of job control, and gvisor.sh again in its sandbox. Sourced after the harness.

expect_traced_job_to_stop_and_go_on() {
    set -m
    gpprof --sampler=ptrace -F 2000 sh -c 'echo $$ >pid; until [ -e stop ]; do :; done' 2>err &
    job=$!
    set +m
    trap 'kill -KILL -- "-$job" 2>/dev/null || true' EXIT
    eventually test -s pid
    for _ in 1 2 3; do
        kill -TSTP -- "-$job"
        eventually in_state "$job" T
        in_state "$(cat pid)" T
        kill -CONT -- "-$job"
        eventually in_state "$job" RS
    done
    touch stop
    expect_job_status 0
}
