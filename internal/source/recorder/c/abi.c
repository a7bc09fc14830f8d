// The constants of each ABI, and the test for which one the program's MPI has.
#include "recorder.h"

struct abi abi;

// Also MVAPICH's, Intel's and Cray's.
static const struct abi mpich_abi = {
    .handle_mask = UINT32_MAX, .any_source = -2, .proc_null = -1, .root = -3,
    .cart = 2, .graph = 1, .dist_graph = 3, .thread_multiple = 3, .in_place = -1,
    .comm_world = 0x44000000, .comm_self = 0x44000001, .info_null = 0x1c000000,
    .errors_return = 0x54000001, .no_op = 0x5800000e, .request_null = 0x2c000000,
};

// That of the MPI 5 standard.
static const struct abi standard_abi = {
    .handle_mask = UINTPTR_MAX, .any_source = -1, .proc_null = -3, .root = -4,
    .cart = 211, .graph = 212, .dist_graph = 213, .thread_multiple = 4096, .in_place = 1,
    .comm_world = 0x101, .comm_self = 0x102, .info_null = 0x130, .errors_return = 0x143, .no_op = 0x3d, .request_null = 0x180,
};

static word address_of(const char *variable) { return (word)find_variable(variable); }

static struct abi open_mpi_abi(void) {
    return (struct abi){
        .handle_mask = UINTPTR_MAX, .any_source = -1, .proc_null = -2, .root = -4,
        .cart = 1, .graph = 2, .dist_graph = 3, .thread_multiple = 3, .in_place = 1,
        .comm_world = address_of("ompi_mpi_comm_world"), .comm_self = address_of("ompi_mpi_comm_self"),
        .info_null = address_of("ompi_mpi_info_null"), .errors_return = address_of("ompi_mpi_errors_return"),
        .no_op = address_of("ompi_mpi_op_no_op"), .request_null = address_of("ompi_request_null"),
    };
}

bool abi_bind(void) {
    if (!REAL(PMPI_Type_size_x) || !REAL(PMPI_Get_library_version)) return false; // a serial stand-in for MPI
    // MPICH's own ABI has this function too, and answers with no version.
    int major = 0, minor, length;
    if (REAL(PMPI_Abi_get_version) && REAL(PMPI_Abi_get_version)(&major, &minor) == MPI_SUCCESS && major > 0) {
        abi = standard_abi;
        return major == 1;
    }
    static char version[32768]; // four times the longest that a known library allows itself
    REAL(PMPI_Get_library_version)(version, &length);
    // The version comes first, since a process may have both libraries, and then calls reach the one that gave it.
    bool is_mpich = strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel(R) MPI");
    abi = is_mpich ? mpich_abi : open_mpi_abi();
    return abi.comm_world != 0;
}
