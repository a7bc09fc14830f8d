// Two ranks work in turn, and wait for theirs with no call of MPI. The arguments say how, in what memory the turn is kept, and whether on a thread.
// With "even" they work at the same time, in a loop that only reads the clock, and with "pages" in one that only fills new memory.
#include <fcntl.h>
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IS(word, text) (strcmp(word, text) == 0)

#define FOUR(x) { x x x x }

static const char *how;
static volatile int *done;
static int rank, data, turn, fifo, file;
static MPI_Win window = MPI_WIN_NULL;
static volatile double result;

static void check(int ok) {
    if (!ok) MPI_Abort(WORLD, 1);
}

static void compute(double seconds) {
    for (double end = MPI_Wtime() + seconds, x = 1; MPI_Wtime() < end; result = x)
        for (int i = 0; i < 20000; i++) x = x * 1.0000001 + 1e-9;
}

static volatile int *new_counter(const char *memory) {
    static int own;
    int *counter = &own;
    if (IS(memory, "window")) {
        MPI_Aint bytes;
        MPI_Win_allocate_shared(sizeof *counter, 1, MPI_INFO_NULL, WORLD, &counter, &window);
        MPI_Win_shared_query(window, 0, &bytes, &data, &counter);
    } else if (IS(memory, "fenced")) {
        MPI_Win_allocate(sizeof *counter, 1, MPI_INFO_NULL, WORLD, &counter, &window);
    } else if (IS(memory, "file") || IS(memory, "files")) {
        int fd = open(IS(memory, "files") && rank ? "second" : "first", O_RDWR | O_CREAT, 0600);
        check(ftruncate(fd, sizeof *counter) == 0);
        counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    } else if (IS(memory, "segment")) {
        int id = rank ? 0 : shmget(IPC_PRIVATE, sizeof *counter, 0600);
        MPI_Bcast(&id, 1, MPI_INT, 0, WORLD);
        counter = shmat(id, NULL, 0);
        MPI_Barrier(WORLD);
        if (rank == 0) shmctl(id, IPC_RMID, NULL);
    }
    check(counter != MAP_FAILED);
    return counter;
}

// The thread is sampled before it blocks every signal, and none may be left for it to take.
static void await_masked(void) {
    sigset_t all, before;
    compute(0.2);
    sigfillset(&all);
    (rank ? pthread_sigmask : sigprocmask)(SIG_BLOCK, &all, &before);
    while (access(turn ? "one" : "zero", F_OK) != 0) continue;
    check(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0);
    (rank ? pthread_sigmask : sigprocmask)(SIG_SETMASK, &before, NULL);
}

static void *await(void *unused) {
    static _Alignas(4096) struct pollfd at_page;
    if (IS(how, "masked")) await_masked();
    if (IS(how, "aligned")) for (at_page = (struct pollfd){fifo, POLLIN}; poll(&at_page, 1, 0) == 0;) continue;
    if (IS(how, "poll")) while (poll(&(struct pollfd){fifo, POLLIN}, 1, 0) == 0) continue;
    if (IS(how, "read")) fcntl(fifo, F_SETFL, O_NONBLOCK);
    if (IS(how, "pipe") || IS(how, "poll") || IS(how, "aligned") || IS(how, "read")) while (read(fifo, &data, 1) != 1) continue;
    if (IS(how, "reread")) while (pread(file, &data, 1, turn) != 1) continue;
    if (IS(how, "path")) while (access(turn ? "one" : "zero", F_OK) != 0) continue;
    if (IS(how, "nap")) while (*done <= turn) usleep(1000);
    if (IS(how, "spin")) while (*done <= turn) continue;
    if (IS(how, "count")) for (volatile long rounds = 0; *done <= turn;) rounds++;
    if (IS(how, "timeout")) for (double end = MPI_Wtime() + 600; *done <= turn;) check(MPI_Wtime() < end);
    if (IS(how, "atomic")) while (__sync_fetch_and_add(done, 0) <= turn) continue;
    if (IS(how, "long")) while (*done <= turn) FOUR(FOUR(FOUR(*done; *done;)))
    return unused;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    const char *memory = argv[2];
    how = argv[1], done = new_counter(memory);
    if (rank == 0) *done = 0, mkfifo("pipe", 0600);
    MPI_Barrier(WORLD);
    fifo = open("pipe", O_RDWR), file = open("turns", O_RDWR | O_CREAT | O_APPEND, 0600);
    for (; turn < 2; turn++) {
        if (IS(how, "even")) {
            for (double end = MPI_Wtime() + 0.3; MPI_Wtime() < end;) continue;
        } else if (IS(how, "pages")) {
            for (double end = MPI_Wtime() + 0.3; MPI_Wtime() < end;)
                munmap(mmap(NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), 1 << 20);
        } else if (turn == rank) {
            compute(0.6);
            ++*done;
            check(write(fifo, &data, 1) == 1 && write(file, &data, 1) == 1 && mkdir(turn ? "one" : "zero", 0700) == 0);
        } else if (argc > 3) {
            pthread_t thread;
            check(pthread_create(&thread, NULL, await, NULL) == 0 && pthread_join(thread, NULL) == 0);
        } else {
            await(NULL);
        }
        MPI_Barrier(WORLD);
    }
    if (IS(memory, "file")) munmap((void *)done, sizeof *done);
    if (window != MPI_WIN_NULL) MPI_Win_free(&window);
    MPI_Finalize();
}
