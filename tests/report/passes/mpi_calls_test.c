#include <criterion/criterion.h>

#include "report/code/mpi_code.h"
#include "tests/report/made_profile.h"

#define OMPI "@libmpi.so.40;"
#define MPICH "@libmpich.so.12;"
#define PROGRESS "opal_progress@libopen-pal.so.40;"
#define THREAD "clone3@libc.so.6;start_thread@libc.so.6;"
/* A stripped function of MPICH's. */
#define AT(address) "libmpich.so.12+0x" #address "@libmpich.so.12"

Test(mpi_calls, have_the_standards_names)
{
    static const char *const names[][2] = {{"PMPI_Comm_split", "MPI_Comm_split"},
                                           {"ompi_allreduce_f", "MPI_Allreduce"},
                                           {"pmpi_win_fence_", "MPI_Win_fence"},
                                           {"MPI_BARRIER", "MPI_Barrier"},
                                           {"mpi_allreduce_f08ts_", "MPI_Allreduce"},
                                           {"mpi_wait__", "MPI_Wait"},
                                           {"ompi_mpi_finalize", "MPI_Finalize"},
                                           {"ompi_request_default_wait", NULL},
                                           {"PMPI_Send@plt", NULL},
                                           {"mpi__f08", NULL},
                                           {"ompi_f", "MPI_F"},
                                           {"PMPI_", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *name = mpi_call_name(names[i][0], LIBRARY_MPI);
        cr_expect_eq(g_strcmp0(name, names[i][1]), 0, "%s is %s", names[i][0], name);
    }
    cr_expect_null(mpi_call_name("mpi_setup", LIBRARY_UNKNOWN));
}

Test(mpi_calls, tell_waiting_from_work_by_name)
{
    made_samples("main;PMPI_Recv" OMPI PROGRESS "mca_btl_vader.so+0x10@mca_btl_vader.so", 9, 0);
    made_samples("main;PMPI_Recv" OMPI PROGRESS "sched_yield@libc.so.6;<kernel>@sched_yield", 2, 0);
    made_samples("main;PMPI_Recv" OMPI PROGRESS "opal_generic_simple_unpack@libopen-pal.so.40", 3, 0);
    made_samples("main;PMPI_Recv" OMPI PROGRESS "process_vm_readv@libc.so.6;<kernel>", 4, 0);
    made_samples("main;PMPI_Reduce" OMPI "mca_op_avx.so+0x10@mca_op_avx.so", 5, 0);
    made_samples("main;PMPI_Wait" OMPI PROGRESS "NBC_Progress@mca_coll_libnbc.so;combine", 6, 0);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "main;MPI_Recv;<MPI wait> 11000\n");
    EXPECT_IN(folded, "main;MPI_Recv 3000\n");
    EXPECT_IN(folded, "main;MPI_Recv;<kernel> 4000\n");
    EXPECT_IN(folded, "main;MPI_Reduce 5000\n");
    EXPECT_IN(folded, "main;MPI_Wait;combine 6000\n");
}

Test(mpi_calls, tell_waiting_from_work_in_a_stripped_library)
{
#define LOOP "main;PMPI_Allreduce" MPICH AT(1) ";" AT(2)
#define ENGINE LOOP ";" AT(3) ";ucp_worker_progress@libucp.so.0;libuct.so.0+0x1@libuct.so.0"
    made_samples(ENGINE, 100, 0);
    made_samples(LOOP ";" AT(3) ";" AT(4), 20, 0);
    made_samples(LOOP, 3, 0);
    made_samples(ENGINE ";" AT(5), 40, 0);
    made_samples("main;PMPI_Allreduce" MPICH AT(1) ";" AT(6), 5, 0);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "main;MPI_Allreduce;<MPI wait> 123000\n");
    EXPECT_IN(folded, "main;MPI_Allreduce 45000\n");
}

Test(mpi_calls, go_by_the_call_where_nothing_has_a_name)
{
    made_samples("main;PMPI_Recv" MPICH AT(1), 9, 0);
    made_samples("main;PMPI_Recv" MPICH AT(1) ";__memcpy_evex@libc.so.6", 2, 0);
    made_samples("main;PMPI_Pack" MPICH AT(2), 3, 0);
    made_samples("main;PMPI_File_close" MPICH "PMPI_Barrier" MPICH AT(1), 4, 0);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "main;MPI_Recv;<MPI wait> 9000\n");
    EXPECT_IN(folded, "main;MPI_Recv 2000\n");
    EXPECT_IN(folded, "main;MPI_Pack 3000\n");
    EXPECT_IN(folded, "main;MPI_File_close;<MPI wait> 4000\n");
}

Test(mpi_calls, block_for_ranks_or_for_the_disk)
{
    made_sample("main;ompi_mpi_finalize" OMPI "read@libc.so.6;<blocked in read>", 9, SAMPLE_BLOCKED);
    made_sample("main;PMPI_File_read" OMPI "pread@libc.so.6;<blocked in pread64>", 2, SAMPLE_BLOCKED);
    made_sample("main;free@libc.so.6;ucm_munmap@libucm.so.0;<blocked in munmap>", 3, SAMPLE_BLOCKED);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "main;MPI_Finalize;<MPI wait>;<blocked in read> 9000\n");
    EXPECT_IN(folded, "main;MPI_File_read;<blocked in pread64> 2000\n");
    EXPECT_IN(folded, "main;free;<MPI runtime>;<blocked in munmap> 3000\n");
}

Test(mpi_calls, leave_helpers_out_of_the_wait)
{
    made_samples(THREAD "libopen-pal.so.40+0x1@libopen-pal.so.40;" PROGRESS "poll@libc.so.6", 3, 0);
    made_sample(THREAD "libucs.so.0+0x1@libucs.so.0;<blocked in epoll_wait>", 900, SAMPLE_BLOCKED);
    made_sample(THREAD "mca_oob_tcp.so+0x1@mca_oob_tcp.so;<blocked in pselect6>", 900, SAMPLE_BLOCKED);
    made_samples("main;ucp_worker_progress@libucp.so.0", 2, 0);
    made_samples("<truncated>;" PROGRESS "poll@libc.so.6", 3, 0);
    made_samples("<truncated>;ucp_worker_progress@libucp.so.0", 1, 0);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "<MPI runtime> 3000\n");
    EXPECT_IN(folded, "main;ucp_worker_progress 2000\n");
    EXPECT_IN(folded, "<truncated>;<MPI runtime>;<MPI wait> 4000\n");
    EXPECT_NOT_IN(folded, "blocked");
}
