#include "report/code/mpi_code.h"

#include "base/text/name_lists.h"

static unsigned c_library_traits(const char *name)
{
    if (has_any_part(name, LIST("sched_yield", "nanosleep", "pthread_cond_", "pthread_barrier_wait")))
        return MPI_TRAIT_POLLS;
    bool moves_data = has_any_part(name, LIST("memcpy", "memmove", "memset", "process_vm_")) ||
                      has_any_prefix(name, LIST("write", "readv", "pwrite", "pread", "send"));
    return moves_data || has_any_prefix(name, LIST("malloc", "calloc", "free", "mmap", "munmap")) ? MPI_TRAIT_WORKS : 0;
}

unsigned mpi_function_traits(const char *name, LibraryKind library)
{
    if (library & LIBRARIES_OF_C)
        return c_library_traits(name);
    if (has_any_prefix(name, LIST("opal_progress", "ucp_worker_progress")))
        return MPI_TRAIT_POLLS | MPI_TRAIT_ENGINE;
    /* Functions that deliver a message have "progress" or "poll" in their names too, so work is looked for first. */
    if (has_any_part(name, LIST("pack", "convertor", "datatype_copy", "yaks", "Localcopy", "Reduce_local", "mca_op_",
                                "ompi_op_", "_frag", "request_progress", "request_schedule", "ucp_rndv_", "ucp_eager_",
                                "uct_scopy_ep_")))
        return MPI_TRAIT_WORKS;
    bool polls = has_any_part(name, LIST("progress", "Progress", "request_default_wait", "request_default_test",
                                         "sync_wait", "MPIR_Wait", "MPIC_Wait", "event_base_loop"));
    return polls ? MPI_TRAIT_POLLS : 0;
}

/* What follows the prefix of a function that programs call; NULL for any other function. */
static const char *call_stem(const char *function, LibraryKind library)
{
    /* A program may have its own MPI_Send or mpi_setup, but PMPI_ is reserved, and marks a statically linked MPI. */
    if (g_str_has_prefix(function, "PMPI_"))
        return function + strlen("PMPI_");
    if (library != LIBRARY_MPI)
        return NULL;
    /* Open MPI's MPI_Finalize and MPI_Abort end in jumps to these, and so have no frames. */
    if (g_str_equal(function, "ompi_mpi_finalize") || g_str_equal(function, "ompi_mpi_abort"))
        return function + strlen("ompi_mpi_");
    bool is_call = has_any_prefix(function, LIST("MPI_", "mpi_", "pmpi_")) ||
                   (g_str_has_prefix(function, "ompi_") && g_str_has_suffix(function, "_f"));
    return is_call ? strchr(function, '_') + 1 : NULL;
}

char *mpi_call_name(const char *function, LibraryKind library)
{
    const char *stem = call_stem(function, library);
    if (!stem || !g_ascii_isalpha(*stem) || strchr(stem, '@'))
        return NULL;
    const char *fortran_2008 = strstr(stem, "_f08");
    size_t length = fortran_2008 ? (size_t)(fortran_2008 - stem) : strlen(stem) - 2 * g_str_has_suffix(stem, "_f");
    while (stem[length - 1] == '_')
        length--;
    g_autofree char *rest = g_ascii_strdown(stem + 1, (gssize)length - 1);
    return g_strdup_printf("MPI_%c%s", g_ascii_toupper(*stem), rest);
}

MpiCallKind mpi_call_kind(const char *call)
{
    const char *stem = call + strlen("MPI_");
    if (has_any_prefix(stem, LIST("Wait", "Test", "Barrier", "Probe", "Iprobe", "Mprobe", "Improbe", "Parrived",
                                  "Request_get_status", "Win_fence", "Win_lock", "Win_wait", "Win_test", "Win_start")))
        return MPI_CALL_WAITS;
    if (g_str_has_prefix(stem, "File_"))
        return MPI_CALL_OF_FILE;
    /* The calls that only begin an operation begin with I. Most of MPI_Init's CPU time is its own set-up. */
    bool is_local = has_any_prefix(stem, LIST("I", "Start", "Pack", "Unpack", "Type_", "Reduce_local", "Wtime", "Get",
                                              "Put", "Accumulate", "Group_", "Comm_rank", "Comm_size", "Cart_rank",
                                              "Cart_coords", "Cart_shift", "Alloc_mem", "Free_mem", "Finalize"));
    return is_local ? MPI_CALL_LOCAL : MPI_CALL_MIXED;
}
