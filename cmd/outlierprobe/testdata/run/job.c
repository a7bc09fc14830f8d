// A small job that behaves as its first argument says.
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, data[100];

static void work(double seconds) {
    struct timespec from, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);
    do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while (now.tv_sec - from.tv_sec + 1e-9 * (now.tv_nsec - from.tv_nsec) < seconds);
}

// Rank r sends r + 1 ints to the next one.
static void ring(void) {
    MPI_Sendrecv(data, rank + 1, MPI_INT, (rank + 1) % size, 0, data + 50, 50, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    MPI_Barrier(WORLD);
}

// In phases 1 to 3 rank 0 polls for a message that rank 1 is slow to send. In 4 and 5 it works between polls.
static void polls(void) {
    for (int phase = 1; phase <= 5; phase++) {
        MPI_Request request;
        int done = 0;
        MPI_Barrier(WORLD);
        MPI_Pcontrol(phase);
        if (rank == 1) {
            if (phase <= 3) usleep(300000);
            MPI_Send(data, 1, MPI_INT, 0, 0, WORLD);
        } else if (phase == 1) {
            MPI_Irecv(data, 1, MPI_INT, 1, 0, WORLD, &request);
            while (!done) MPI_Test(&request, &done, IGNORE);
        } else {
            while (phase <= 3 && (MPI_Iprobe(1, 0, WORLD, &done, IGNORE), !done))
                if (phase == 3) usleep(2000);
            for (int i = 0; phase > 3 && i < 100; i++) {
                phase == 4 ? work(0.001) : (void)usleep(1000);
                MPI_Iprobe(1, 99, WORLD, &done, IGNORE);
            }
            MPI_Recv(data, 1, MPI_INT, 1, 0, WORLD, IGNORE);
        }
        MPI_Pcontrol(0);
    }
}

static void *listen_for_end(void *unused) {
    MPI_Recv(data, 1, MPI_INT, rank, 7, WORLD, IGNORE);
    return unused;
}

static void *call_once(void *unused) {
    MPI_Barrier(MPI_COMM_SELF);
    return unused;
}

// A thread sits in MPI throughout, while rank 1 computes and rank 0 waits. Then many threads come and go.
static void threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, listen_for_end, NULL);
    if (rank == 1) usleep(600000);
    MPI_Barrier(WORLD);
    MPI_Send(data, 1, MPI_INT, rank, 7, WORLD);
    pthread_join(thread, NULL);
}

static void short_threads(void) {
    pthread_t thread;
    for (int i = 0; i < 300; i++) pthread_create(&thread, NULL, call_once, NULL), pthread_join(thread, NULL);
}

static jmp_buf recovery;
static void jump(MPI_Comm *comm, int *code, ...) { longjmp(recovery, 1); }

static void recover(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(recovery)) MPI_Send(data, 1, MPI_INT, 99, 0, WORLD);
    for (int i = 0; i < 5; i++) MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

// Rank 0 says so once the others wait for it; the last of them by polling.
static void stall(void) {
    int done = 0;
    if (rank == 0) {
        for (int i = 1; i < size; i++) MPI_Recv(data, 0, MPI_INT, i, 1, WORLD, IGNORE);
        usleep(800000); // a killed rank's counters may be some heartbeats old
        printf("stalled %d\n", getpid());
        fflush(stdout);
        return;
    }
    MPI_Send(data, 0, MPI_INT, 0, 1, WORLD);
    while (rank == 2) MPI_Iprobe(0, 0, WORLD, &done, IGNORE);
    MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, IGNORE);
}

static volatile sig_atomic_t signals;
static void count_signal(int number) { signals++; }

static void count_signals(void) {
    signal(SIGUSR1, count_signal);
    stall();
    while (!signals) usleep(1000);
    usleep(300000);
    printf("%d signals\n", signals);
}

static int session(void) {
#ifdef MPI_SESSION_NULL
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Sendrecv(data, rank + 1, MPI_INT, 1 - rank, 0, data + 50, 50, MPI_INT, 1 - rank, 0, comm, IGNORE);
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    return MPI_Session_finalize(&session);
#else
    return -1;
#endif
}

int main(int argc, char **argv) {
#define IS(mode) (strcmp(argv[1], mode) == 0)
    if (IS("session") && session() == 0) return 0;
    int provided;
    if (IS("threads")) MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else if (IS("short-threads") || IS("plugin")) MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    else MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    ring();
    if (IS("echo") && rank == 0) {
        char line[100];
        printf("read %s", fgets(line, sizeof line, stdin));
        fprintf(stderr, "its own complaint\n");
    }
    if (IS("skew") && rank == 1) usleep(300000);
    if (IS("polls")) polls();
    if (IS("threads")) threads();
    if (IS("short-threads")) short_threads();
    if (IS("recover")) recover();
    if (IS("signals")) count_signals();
    if (IS("abort")) stall(), MPI_Abort(WORLD, 7);
    if (IS("hang")) stall(), sleep(170);
    if (IS("exit")) return 0;
    MPI_Finalize();
    return IS("echo") ? 5 : 0;
}
