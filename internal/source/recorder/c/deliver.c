// Sends snapshots of the counters to the collector in "outlierprobe run"; see ../../launch/collector.go.
// Where that cannot be reached, they go into a shared folder. The collector's contact is "GREETING,PASSWORD,PORT,ADDRESS,ADDRESS...".
#include "recorder.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { MAX_ADDRESSES = 16, LOOKUP_ATTEMPTS = 20, RETRY_PAUSE_US = 50000, FOLDER_PAUSE_MS = 500 };
// How long to wait for the collector: while a folder could take its place, until it has answered, and from then on.
enum { BRIEF_PATIENCE_MS = 300, FIRST_PATIENCE_MS = 2000, PATIENCE_MS = 10000 };

// While the job runs, all ranks together send no more than this. A rank also pauses for a part of the run so far, up to a limit.
enum { JOB_BYTES_PER_MS = 20000, PAUSES_PER_RUN = 50, LONGEST_IDLE_PAUSE_MS = 5000 };

static const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
static char contact[MPI_MAX_PORT_NAME + 1];
static const char *greeting, *password;
static struct addrinfo *addresses[MAX_ADDRESSES];
static int address_count;
static bool reached;
// The program may change its environment while the heartbeat's thread runs, so that thread never reads it.
static char *contact_files, *folder, *service;

// Only a file of this user's counts, since the working folder may be open to others.
static bool read_contact_file(const char *path) {
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0) return false;
    ssize_t length = fstat(fd, &status) == 0 && status.st_uid == geteuid() ? read(fd, contact, sizeof contact - 1) : 0;
    close(fd);
    contact[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool read_contact_files(void) {
    char path[PATH_MAX];
    for (const char *at = contact_files; at && *at; at += *at == ':') {
        int length = strcspn(at, ":");
        if (snprintf(path, sizeof path, "%.*s", length, at) < (int)sizeof path && read_contact_file(path)) return true;
        at += length;
    }
    return false;
}

static void look_up(void) {
    // Rank 0 may leave MPI_Init a little later than this rank.
    for (int attempt = 0; attempt < LOOKUP_ATTEMPTS; attempt++) {
        if (REAL(PMPI_Lookup_name)(service, MPI_INFO_NULL, contact) == MPI_SUCCESS) return;
        contact[0] = '\0';
        usleep(RETRY_PAUSE_US);
    }
}

// When each rank is started by its own "outlierprobe run", only rank 0 knows the collector. It tells
// the others through files or MPI's name service: a message could be taken for one of the program's.
static void use_name_service(void) {
    MPI_Comm comms[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    MPI_Errhandler handlers[2] = {0};
    for (int i = 0; i < 2; i++) {
        REAL(PMPI_Comm_get_errhandler)(comms[i], &handlers[i]);
        REAL(PMPI_Comm_set_errhandler)(comms[i], MPI_ERRORS_RETURN);
    }
    if (contact[0]) REAL(PMPI_Publish_name)(service, MPI_INFO_NULL, contact);
    else if (!folder_is_local() && !read_contact_files() && !folder) look_up();
    for (int i = 0; i < 2; i++) {
        REAL(PMPI_Comm_set_errhandler)(comms[i], handlers[i]);
        REAL(PMPI_Errhandler_free)(&handlers[i]);
    }
}

static bool is_own(const char *address) {
    struct addrinfo *any_port;
    if (getaddrinfo(address, "0", &numeric, &any_port) != 0) return false;
    int fd = socket(any_port->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool own = fd >= 0 && bind(fd, any_port->ai_addr, any_port->ai_addrlen) == 0;
    if (fd >= 0) close(fd);
    freeaddrinfo(any_port);
    return own;
}

static void parse_contact(void) {
    char *rest = contact;
    greeting = strsep(&rest, ",");
    password = strsep(&rest, ",");
    const char *port = strsep(&rest, ",");
    bool same_host = rest != NULL;
    while (rest && address_count < MAX_ADDRESSES) {
        const char *address = strsep(&rest, ",");
        same_host = same_host && is_own(address);
        address_count += getaddrinfo(address, port, &numeric, &addresses[address_count]) == 0;
    }
    // A rank that has all of the collector's addresses is on its host, and need not use the network.
    if (same_host) address_count = getaddrinfo("127.0.0.1", port, &numeric, &addresses[0]) == 0;
}

static char *copy_of(const char *text) { return text ? strdup(text) : NULL; }

void meet_collector(bool through_mpi) {
    const char *given = getenv("OUTLIERPROBE_COLLECTOR");
    service = copy_of(getenv("OUTLIERPROBE_SERVICE"));
    contact_files = copy_of(getenv("OUTLIERPROBE_CONTACT"));
    if (!folder_is_local()) folder = copy_of(shared_folder());
    if (given) snprintf(contact, sizeof contact, "%s", given);
    if (service && through_mpi) use_name_service();
}

// For a rank that gave up on a late rank 0. The heartbeat's thread may not call MPI, so MPI_Finalize is its next chance.
void meet_collector_at_last(void) {
    if (service && !contact[0]) use_name_service();
}

static uint64_t deadline_in(uint64_t milliseconds) { return nanos(CLOCK_MONOTONIC) + milliseconds * UINT64_C(1000000); }

static int milliseconds_until(uint64_t deadline) {
    uint64_t now = nanos(CLOCK_MONOTONIC);
    return now < deadline ? (deadline - now) / 1000000 + 1 : 0;
}

// Sends or receives all of data, as direction is POLLOUT or POLLIN.
static bool transfer(int fd, short direction, const void *data, size_t size, uint64_t deadline) {
    for (char *at = (char *)data; size > 0;) {
        ssize_t n = direction == POLLOUT ? send(fd, at, size, MSG_NOSIGNAL) : recv(fd, at, size, 0);
        if (n > 0) {
            at += n;
            size -= n;
        } else if (n == 0 || (errno != EAGAIN && errno != EINTR) ||
                   poll(&(struct pollfd){fd, direction, 0}, 1, milliseconds_until(deadline)) == 0) {
            return false;
        }
    }
    return true;
}

// From here a private address of the collector's host may lead elsewhere, so the collector speaks first.
static bool greets(int fd, uint64_t deadline) {
    char heard[sizeof contact];
    return transfer(fd, POLLIN, heard, strlen(greeting), deadline) && memcmp(heard, greeting, strlen(greeting)) == 0;
}

// Tries all addresses at once, since those that are wrong may never answer, and keeps the one that did.
static int connect_to_collector(uint64_t deadline) {
    struct pollfd attempts[MAX_ADDRESSES];
    int count = address_count, open = 0, winner = -1;
    for (int i = 0; i < count; i++) {
        int fd = socket(addresses[i]->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd >= 0 && connect(fd, addresses[i]->ai_addr, addresses[i]->ai_addrlen) != 0 && errno != EINPROGRESS) {
            close(fd);
            fd = -1;
        }
        attempts[i] = (struct pollfd){fd, POLLIN, 0};
        open += fd >= 0;
    }
    while (winner < 0 && open > 0 && poll(attempts, count, milliseconds_until(deadline)) != 0) {
        for (int i = 0; i < count && winner < 0; i++) {
            if (!attempts[i].revents) continue;
            if (greets(attempts[i].fd, deadline)) {
                winner = attempts[i].fd;
                addresses[0] = addresses[i];
                address_count = 1;
            } else {
                close(attempts[i].fd);
            }
            attempts[i].fd = -1;
            open--;
        }
    }
    for (int i = 0; i < count; i++)
        if (attempts[i].fd >= 0) close(attempts[i].fd);
    return winner;
}

// Says whether the collector has stored a snapshot.
static bool send_snapshot(uint64_t connect_deadline) {
    if (!greeting && (contact[0] || read_contact_files())) parse_contact();
    int fd = connect_to_collector(connect_deadline);
    if (fd < 0) return false;
    uint64_t deadline = deadline_in(PATIENCE_MS + header->ranks); // at the end, all ranks queue up
    size_t size;
    char receipt;
    bool has_turn = transfer(fd, POLLOUT, password, strlen(password), deadline) && transfer(fd, POLLIN, &receipt, 1, deadline);
    char *snapshot = has_turn ? store_snapshot(&size) : NULL;
    bool stored = snapshot && transfer(fd, POLLOUT, snapshot, size, deadline) && shutdown(fd, SHUT_WR) == 0 &&
                  transfer(fd, POLLIN, &receipt, 1, deadline);
    free(snapshot);
    close(fd);
    return stored;
}

// Says whether the collector has the snapshot. It opens its port to other hosts only once it has seen
// the launcher reach for one, so a rank that will have no later chance insists.
static bool reach_collector(bool insist) {
    uint64_t deadline = deadline_in(reached ? PATIENCE_MS : folder ? BRIEF_PATIENCE_MS : FIRST_PATIENCE_MS);
    while (!send_snapshot(deadline)) {
        if (reached || !insist || milliseconds_until(deadline) == 0) return false;
        usleep(RETRY_PAUSE_US);
    }
    return reached = true;
}

// Returns once the snapshot is stored, or could not be in time. One thread calls it at a time.
void deliver(void) {
    static bool uses_folder; // once that has taken the collector's place, it keeps it
    static uint64_t next_turn;
    bool last = header->state != STATE_RUNNING;
    if (!last && nanos(CLOCK_MONOTONIC) < next_turn) return;
    if (uses_folder) store_write(folder);
    else if (!reach_collector(last || folder) && !reached && folder) uses_folder = store_write(folder);
    uint64_t busy = header->ranks * header->total / JOB_BYTES_PER_MS, run_ms = 1e-6 * nanos_between(header->start, header->beat);
    uint64_t idle = clamp(run_ms / PAUSES_PER_RUN, uses_folder ? FOLDER_PAUSE_MS : 0, LONGEST_IDLE_PAUSE_MS);
    if (reached || uses_folder) next_turn = deadline_in(busy > idle ? busy : idle);
}
