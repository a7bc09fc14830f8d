// Says in the header which process this is, and where it runs.
#include "recorder.h"
#include "secrets.h"

#include <sched.h>

// FNV-1a. One more round ends each text, so that "1", "23" differs from "12", "3".
static uint64_t digest(uint64_t sum, const char *text) {
    const uint64_t prime = 0x100000001B3u;
    for (; text && *text; text++) sum = (sum ^ (unsigned char)*text) * prime;
    return sum * prime;
}

// The program's name without its folder, then its arguments.
static void describe_command(void) {
    char line[4096];
    size_t length = read_small_file("/proc/self/cmdline", line, sizeof line);
    const char *slash = strrchr(line, '/');
    snprintf(header->command, sizeof header->command, "%.255s", slash ? slash + 1 : line);
    for (const char *previous = "", *arg = line + strlen(line) + 1; arg < line + length; previous = arg, arg += strlen(arg) + 1)
        append_argument(header->command, sizeof header->command, previous, arg);
}

// Returns the argument that follows option in a list of arguments that each end in a zero, or NULL.
static const char *value_of(const char *option, const char *line, size_t length) {
    for (const char *arg = line; arg < line + length; arg += strlen(arg) + 1)
        if (strcmp(arg, option) == 0 && arg + strlen(arg) + 1 < line + length) return arg + strlen(arg) + 1;
    return NULL;
}

// MPICH's Hydra names no job to its ranks. Its proxy on each host, which is an ancestor
// of theirs, has the launcher's address and the number of the job among those it spawns.
static uint64_t hydra_world(void) {
    char path[64], text[4096];
    for (long pid = getppid(); pid > 0;) {
        snprintf(path, sizeof path, "/proc/%ld/cmdline", pid);
        size_t length = read_small_file(path, text, sizeof text);
        const char *address = value_of("--control-port", text, length);
        if (address && strstr(text, "pmi_proxy")) return digest(digest(0, address), value_of("--pgid", text, length));
        snprintf(path, sizeof path, "/proc/%ld/status", pid);
        read_small_file(path, text, sizeof text);
        const char *parent = strstr(text, "\nPPid:");
        pid = parent ? atol(parent + strlen("\nPPid:")) : 0;
    }
    return 0;
}

static uint64_t digest_variables(const char *first, const char *second) { return digest(digest(0, getenv(first)), getenv(second)); }

// Only the innermost launcher counts: the variables of one around it may differ from host to host.
static uint64_t identify_world(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE")) return digest_variables("PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports");
    if (getenv("I_MPI_HYDRA_UUID")) return digest_variables("I_MPI_HYDRA_UUID", "HYDRA_BSTRAP_PGID");
    if (getenv("MPI_LOCALNRANKS")) return hydra_world();
    if (getenv("FLUX_JOB_ID")) return digest_variables("FLUX_JOB_ID", "PMIX_NAMESPACE");
    if (getenv("PMIX_NAMESPACE") || getenv("PMI_JOBID")) return digest_variables("PMIX_NAMESPACE", "PMI_JOBID");
    if (getenv("PALS_APID")) return digest(0, getenv("PALS_APID"));
    return getenv("SLURM_STEP_ID") ? digest_variables("SLURM_JOB_ID", "SLURM_STEP_ID") : 0;
}

void describe_process(void) {
    char boot[64];
    gethostname(header->host, sizeof header->host - 1);
    // Containers on one machine have their own names but the same cores.
    header->machine = digest(0, read_small_file("/proc/sys/kernel/random/boot_id", boot, sizeof boot) ? boot : header->host);
    header->world = identify_world();
    sched_getaffinity(0, sizeof header->cpus, (cpu_set_t *)header->cpus);
    describe_command();
}
