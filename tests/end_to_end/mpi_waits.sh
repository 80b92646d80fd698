#!/usr/bin/env bash
# Waiting and imbalance in real MPI jobs, under Open MPI and MPICH.
# shellcheck source=tests/end_to_end/harness.sh disable=SC2016,SC2119 # Single quotes hold jq's variables.
. "$(dirname "$0")/harness.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=0

# use_mpi openmpi|mpich: sets LAUNCH, JOB and LATE.
use_mpi() {
    JOB=$PROGRAMS/job-$1 LATE=$PROGRAMS/late-$1
    [ -x "$JOB" ] || skip_for_want_of MPICH
    LAUNCH=(mpirun --oversubscribe --bind-to none --mca plm isolated --mca pml ob1 --mca btl 'self,vader'
        --mca oob_tcp_if_include lo -n 2)
    [ "$1" = openmpi ] || LAUNCH=(env 'UCX_TLS=self,posix' mpirun.mpich -n 2)
}

# profile_ranks ARGUMENT...: with gpprof under the launcher.
profile_ranks() {
    expect_status 0 "${LAUNCH[@]}" gpprof record "$@"
    report gpprof.[01].out
}

# expect_tenfold: of `job 50 500`. Loading the libraries is computing too, so rank 0 has a little more than its part.
expect_tenfold() {
    expect '.ranks | (.[1].compute_seconds - .[0].compute_seconds - 0.45 | fabs) < 0.06,
        .[1].compute_seconds > 5 * .[0].compute_seconds, .[0].mpi_wait_seconds > .[1].mpi_wait_seconds'
    expect 'arc("MPI_Allreduce"; "<MPI wait>").seconds > 0.9 * total("MPI_Allreduce"), rows_add_up'
    expect '(.summary.mpi_wait_seconds - total("<MPI wait>") | fabs) < 1e-6'
    expect_no_match report.folded 'PMPI|opal|libmpi|ucp_|libuc|pmix'
    expect '[.host_advice[] | select(.kind == "imbalance") | .title | test("^Rank 1 .* spin")] == [true]'
    expect_match report.txt '^Seconds by rank; imbalance: rank 1 computes 1\.[678]'
}

imbalance_is_found_either_way() {
    use_mpi "$1"
    profile_ranks "$JOB" 50 500
    expect_tenfold
    profile --wall "${LAUNCH[@]}" "$JOB" 50 500
    expect_tenfold
    expect_match err '^Seconds by rank'
    expect_no_match report.folded '^<MPI runtime>;<blocked'
    report --by=rank
    expect '[.groups[] | select(.name == "rank 1").functions[] | select(.name == "spin").self_seconds > 0.4] == [true]'
}

test_imbalance_in_open_mpi() {
    statistical
    imbalance_is_found_either_way openmpi
}

test_imbalance_in_mpich() {
    statistical
    imbalance_is_found_either_way mpich
}

test_even_job_has_no_finding_and_its_operator_is_work() {
    statistical
    use_mpi openmpi
    profile_ranks --count MPI_Allreduce "$JOB" 200 200 operator
    expect 'row("MPI_Allreduce").calls == 8'
    expect 'all(.host_advice[]; .kind != "imbalance"), arc("MPI_Allreduce"; "combine").seconds > 0.08'
}

test_threads_of_a_rank_count_as_one() {
    statistical
    use_mpi openmpi
    OMP_WAIT_POLICY=active profile_ranks "$JOB" 50 250 threads
    expect '.ranks | .[0].compute_seconds < 0.1, (.[1].compute_seconds - .[0].compute_seconds - 0.2 | fabs) < 0.04'
}

test_other_samplers_tell_ranks_apart() {
    statistical
    use_mpi openmpi
    local sampler
    for sampler in timer ptrace; do
        profile --sampler=$sampler "${LAUNCH[@]}" "$JOB" 30 300
        expect '.ranks[1].compute_seconds > 3 * .ranks[0].compute_seconds, .ranks[0].mpi_wait_seconds > 0'
    done
}

fortran_calls_read_as_written() {
    use_mpi "$1"
    profile_ranks "$LATE"
    expect '(["by_header", "MPI_Barrier"], ["by_module", "MPI_Bcast"], ["late", "MPI_Allreduce"]) as [$caller, $call]
        | arc($caller; $call).seconds > 0, arc($call; "<MPI wait>").seconds > 0.8 * total($call)'
    expect 'has_row("^[op]?mpi_|PMPI") | not'
}

test_fortran_in_open_mpi() {
    statistical
    fortran_calls_read_as_written openmpi
}

test_fortran_in_mpich() {
    statistical
    fortran_calls_read_as_written mpich
}

run_tests "$@"
