#!/usr/bin/env bash
# gpprof doctor, on this machine and with parts of it refused, broken or played by the stand-in.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016
. "$(dirname "$0")/harness.sh"
unset CUDA_HOME CUDA_PATH CONDA_PREFIX VIRTUAL_ENV CUDA_INJECTION64_PATH
STANDIN=$BUILD/standin

# fake LIBRARY KIND: a library of tests/programs/ptrace/fake_library.c takes that name.
fake() {
    mkdir -p fakes
    cp "$PROGRAMS/libfake.so" "fakes/$1"
    export LD_LIBRARY_PATH=$PWD/fakes FAKE_LIBRARY=$2
}

# So that the exit status does not depend on this machine's GPU.
without_gpu() { fake libcuda.so.1 100; }

test_every_subject_is_checked() {
    without_gpu
    expect_status 0 gpprof doctor
    for subject in perf_event timer ptrace 'locked memory' 'NVIDIA driver' 'CUDA agent' CUPTI 'GPU counters' 'OpenCL layers'; do
        expect_match out "^$subject +(ok|limited|FAILED|absent) +[^ ]"
    done
    expect_match out '^Host: sampled through perf_event\. GPU: there is no NVIDIA GPU'
    [ ! -s err ]
}

test_operand_is_refused() {
    expect_refusal 2 'no arguments.*gpprof -- doctor' gpprof doctor now
}

test_refused_samplers() {
    without_gpu
    expect_status 0 "$PROGRAMS/refuse_perf" gpprof doctor
    expect_match out '^perf_event +FAILED +refused .*seccomp'
    expect_match out 'fix in a container: docker run --cap-add=PERFMON'
    expect_match out '^Host: sampled through the timer'
    expect_match out '^timer +(ok|limited) +samples user'
    # LeakSanitizer cannot look at gpprof itself without ptrace.
    ASAN_OPTIONS=detect_leaks=0 expect_status 1 "$PROGRAMS/refuse_perf" --ptrace --timer_create gpprof doctor
    expect_match out '^ptrace +FAILED +.*seccomp'
    expect_match out 'fix in a container: docker run --cap-add=SYS_PTRACE'
    expect_match out '^timer +FAILED +.*refused'
    expect_match out '^Host: no profile'
}

test_a_sampler_that_starts_but_gives_no_sample_fails() {
    without_gpu
    expect_status 1 "$PROGRAMS/refuse_perf" --timer_settime gpprof doctor
    expect_match out '^timer +FAILED +.*no sample'
    expect_match out '^ptrace +(ok|limited)'
    expect_match out '^Host: no profile'
}

test_ordinary_user_with_little_locked_memory_is_told_a_fix_that_works() {
    [ "$(cat /proc/sys/kernel/perf_event_{paranoid,mlock_kb} | xargs)" = '2 516' ] ||
        skip 'needs perf_event_paranoid at 2 and perf_event_mlock_kb at 516'
    without_gpu
    become_ordinary_user
    expect_status 0 bash -c 'ulimit -S -l 0 && exec gpprof doctor'
    expect_match out '^perf_event +limited +samples user time only'
    expect_match out 'fix as root: +sysctl -w kernel.perf_event_paranoid=1'
    expect_match out '^locked memory +(limited|FAILED)'
    expect_match out 'fix in a container: docker run --ulimit memlock=[0-9]+$'
    fix=$(sed -n 's/^ *fix as yourself: *\(ulimit -l [0-9]*\)$/\1/p' out)
    [ -n "$fix" ] || skip 'the hard limit of locked memory is too low to try the fix'
    expect_status 0 bash -c "$fix && exec gpprof doctor"
    expect_match out '^locked memory +ok'
}

test_broken_drivers() {
    for case in 'crash:it crashed \(Segmentation fault\)' 'exit:it ended the process' "34:.*toolkit's stub" \
        '803:.*does not match' '999:.*error 999' 'old:it is for CUDA 11.8'; do
        fake libcuda.so.1 "${case%%:*}"
        expect_status 1 gpprof doctor
        grep -A 1 '^NVIDIA driver' out >finding
        expect_match finding "FAILED +${case#*:}"
        expect_match finding '^    fix '
        expect_match out '^Host: sampled through .* GPU: no profile'
    done
    echo 'no library' >fakes/libcuda.so.1
    expect_status 1 gpprof doctor
    expect_match out '^NVIDIA driver +FAILED +.*fakes/libcuda.so.1: '
}

test_hidden_gpu() {
    without_gpu
    CUDA_VISIBLE_DEVICES=$'\e[2J' expect_status 0 gpprof doctor
    expect_match out 'unset CUDA_VISIBLE_DEVICES, which is "\\x1b\[2J"'
}

test_opencl_loaders() {
    without_gpu
    cp fakes/libcuda.so.1 fakes/libOpenCL.so.1
    for case in 'no-layers:limited' 'no-platform:absent' 'crash:FAILED .*crashed'; do
        FAKE_OPENCL=${case%%:*} TMPDIR=$PWD/fakes expect_status 0 gpprof doctor
        expect_match out "^OpenCL layers +${case#*:}"
    done
    [ "$(echo fakes/*)" = 'fakes/libOpenCL.so.1 fakes/libcuda.so.1' ]
}

test_working_gpu() {
    needs_standin
    LD_LIBRARY_PATH=$STANDIN STANDIN_DEVICES=2 expect_status 0 gpprof doctor
    expect_match out '^NVIDIA driver +ok +CUDA 13\.[0-9]+, 2 GPUs'
    expect_match out '^CUDA agent +ok'
    expect_match out "^CUPTI +ok +$STANDIN/libcupti.so.13\$"
    expect_match out 'GPU: times'
    LD_LIBRARY_PATH=$STANDIN CUDA_INJECTION64_PATH=/other.so expect_status 1 gpprof doctor
    expect_match out 'fix as yourself: +unset CUDA_INJECTION64_PATH'
}

test_cupti_is_searched_for_and_tried() {
    needs_standin
    export LD_LIBRARY_PATH=$STANDIN
    mkdir -p toolkit/lib64 empty
    cp "$STANDIN/libcupti.so.13" toolkit/lib64
    LD_LIBRARY_PATH=$STANDIN/no-cupti CUDA_HOME=$PWD/toolkit expect_status 0 gpprof doctor
    expect_match out "^CUPTI +limited +$PWD/toolkit/lib64/libcupti.so.13 has no libnvperf"
    expect_match out 'GPU: times, but no stalls'
    expect_status 1 gpprof doctor --cupti empty
    expect_match out "^CUPTI +FAILED +found no libcupti for this CUDA 13 driver in $PWD/empty"
    expect_match out 'fix as yourself: +pip install .*nvidia-cuda-cupti'
    expect_status 1 gpprof doctor --cupti /no/where
    expect_match out '^CUPTI +FAILED +.*/no/where'
    STANDIN_CUPTI_VERSION=21 expect_status 1 gpprof doctor --cupti "$STANDIN"
    expect_match out '^CUPTI +FAILED +cannot use .*older than 12\.4'
    STANDIN_CUPTI_VERSION=26 expect_status 0 gpprof doctor
    expect_match out '^CUPTI +limited +.*older than 12\.8 Update 1'
    STANDIN_FAULT=driver-mismatch expect_status 1 gpprof doctor
    expect_match out '^CUPTI +FAILED +.*does not suit this driver'
    STANDIN_FAULT=subscribed expect_status 1 gpprof doctor
    expect_match out '^CUPTI +FAILED +another tool'
}

test_counter_permission() {
    needs_standin
    export LD_LIBRARY_PATH=$STANDIN
    local with_parameter='mount -t tmpfs none /proc/driver && mkdir /proc/driver/nvidia &&
        echo "RmProfilingAdminOnly: $0" >/proc/driver/nvidia/params && exec gpprof doctor'
    expect_status 0 unshare --map-root-user --mount sh -c "$with_parameter" 1
    expect_match out '^GPU counters +limited +the driver keeps them'
    expect_match out 'fix as root: +echo options nvidia NVreg_RestrictProfilingToAdminUsers=0'
    expect_match out 'fix in a container: docker run --cap-add=SYS_ADMIN'
    expect_status 0 unshare --map-root-user --mount sh -c "$with_parameter" 0
    expect_match out '^GPU counters +ok'
    expect_match out 'GPU: times and stalls'
}

run_tests "$@"
