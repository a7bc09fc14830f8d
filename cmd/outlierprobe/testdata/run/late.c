// A library that holds up rank 0 as it leaves MPI_Init, for longer than the other ranks look for its contact.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

int PMPI_Publish_name(const char *service, MPI_Info info, const char *port) {
    __typeof__(&PMPI_Publish_name) publish = dlsym(RTLD_NEXT, "PMPI_Publish_name");
    sleep(2);
    return publish(service, info, port);
}
