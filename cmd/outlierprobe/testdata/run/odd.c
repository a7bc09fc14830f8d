// Jobs that are not plain steps, by their first argument.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, data;

static void *exchange_in_thread(void *tag) {
    for (int step = 0, got; step < 5; step++) {
        usleep(rank == 1 ? 200000 : 18000);
        MPI_Sendrecv(&step, 1, MPI_INT, 1 - rank, (long)tag, &got, 1, MPI_INT, 1 - rank, (long)tag, WORLD, IGNORE);
    }
    return NULL;
}

static void two_threads(void) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++) pthread_create(&threads[i], NULL, exchange_in_thread, (void *)i);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

static void dozing_poll(void) {
    int found = 0;
    if (rank == 1) {
        usleep(1500000);
        MPI_Send(&data, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) continue; // more than the first pause may use
    while (MPI_Iprobe(1, 0, WORLD, &found, IGNORE), !found) usleep(900000);
    MPI_Recv(&data, 1, MPI_INT, 1, 0, WORLD, IGNORE);
}

static void keep_books(double seconds) {
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) continue;
}

// Rank 0 tests each request in turn, also the one that is done, and keeps books in between.
static void busy_poll(void) {
    MPI_Request requests[2];
    int got;
    if (rank == 1) usleep(500000);
    MPI_Irecv(&got, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[0]);
    MPI_Isend(&data, 1, MPI_INT, 1 - rank, 0, WORLD, &requests[1]);
    for (int done[2] = {0}; !done[0] || !done[1];) {
        keep_books(5e-6);
        for (int i = 0; i < 2; i++) MPI_Test(&requests[i], &done[i], IGNORE);
    }
}

// Rank 0 sends a sign of life between its polls, until rank 1 has done its work.
static void heartbeat_poll(void) {
    int arrived = 0, is_last = 0;
    if (rank == 1) {
        usleep(500000);
        MPI_Send(&data, 1, MPI_INT, 0, 0, WORLD);
        while (!is_last) MPI_Recv(&is_last, 1, MPI_INT, 0, 1, WORLD, IGNORE);
        return;
    }
    while (!arrived) {
        usleep(20000);
        MPI_Iprobe(1, 0, WORLD, &arrived, IGNORE);
        MPI_Send(&arrived, 1, MPI_INT, 1, 1, WORLD);
    }
    MPI_Recv(&data, 1, MPI_INT, 1, 0, WORLD, IGNORE);
}

// Rank 0 sleeps between its tests, and blocks for the request when that has taken nearly as long as rank 1's work.
static void time_out(void) {
    MPI_Request request;
    int got, done = 0;
    MPI_Pcontrol(1);
    if (rank == 1) usleep(500000);
    MPI_Irecv(&got, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
    MPI_Send(&data, 1, MPI_INT, 1 - rank, 0, WORLD);
    for (double end = MPI_Wtime() + 0.45; MPI_Test(&request, &done, IGNORE), !done && MPI_Wtime() < end;) usleep(2000);
    MPI_Wait(&request, IGNORE);
    MPI_Pcontrol(0);
}

// Rank 1 reports its progress, which rank 0 takes between its tests for the result.
static void hear_progress(void) {
    MPI_Request result;
    int got, done = 0, news;
    if (rank == 1) {
        for (int i = 0; i < 50; i++) usleep(10000), MPI_Send(&data, 1, MPI_INT, 0, 1, WORLD);
        MPI_Send(&data, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    MPI_Irecv(&got, 1, MPI_INT, 1, 0, WORLD, &result);
    while (!done) {
        keep_books(0.006);
        MPI_Test(&result, &done, IGNORE);
        while (MPI_Iprobe(1, 1, WORLD, &news, IGNORE), news) MPI_Recv(&data, 1, MPI_INT, 1, 1, WORLD, IGNORE);
    }
}

// Rank 1 looks for rank 0's reply as it works, as often as rank 0 looks for the message that it will reply to.
static void reply(void) {
    MPI_Request request;
    int done = 0;
    MPI_Irecv(&data, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
    if (rank == 0)
        while (MPI_Test(&request, &done, IGNORE), !done) keep_books(200e-6);
    else
        for (double end = MPI_Wtime() + 0.5; MPI_Wtime() < end; keep_books(200e-6)) MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE);
    MPI_Send(&size, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, IGNORE);
}

// The ranks are slow in turn, and each waits for a flag that the other sets in its window.
static void wait_for_flags(const char *read, double delay, int steps) {
    int *flag;
    MPI_Request request;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof *flag, sizeof *flag, MPI_INFO_NULL, WORLD, &flag, &window);
    *flag = 0;
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    for (int step = 1, seen = 0; step <= steps; step++) {
        usleep(step % 2 == rank ? 600000 / steps : 0);
        MPI_Accumulate(&step, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, MPI_REPLACE, window);
        MPI_Win_flush(1 - rank, window);
        while (seen < step) {
            if (!strcmp(read, "fetch")) MPI_Fetch_and_op(NULL, &seen, MPI_INT, rank, 0, MPI_NO_OP, window);
            if (!strcmp(read, "get")) MPI_Get(&seen, 1, MPI_INT, rank, 0, 1, MPI_INT, window);
            if (!strcmp(read, "accumulate")) MPI_Get_accumulate(NULL, 0, MPI_INT, &seen, 1, MPI_INT, rank, 0, 1, MPI_INT, MPI_NO_OP, window);
            if (!strcmp(read, "request")) MPI_Rget(&seen, 1, MPI_INT, rank, 0, 1, MPI_INT, window, &request), MPI_Wait(&request, IGNORE);
            if (!strcmp(read, "swap")) MPI_Compare_and_swap(&data, &data, &seen, MPI_INT, rank, 0, window);
            MPI_Win_flush(rank, window);
            if (delay > 0) keep_books(delay);
        }
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

// Both ranks work alike, and rank 0 gets data from a window as it does.
static void get_while_working(void) {
    int *cell, step = 0;
    MPI_Win window;
    MPI_Win_allocate_shared(2 * sizeof *cell, sizeof *cell, MPI_INFO_NULL, WORLD, &cell, &window);
    MPI_Win_lock_all(0, window);
    for (double end = MPI_Wtime() + 0.5 - 0.01 * rank; MPI_Wtime() < end; keep_books(300e-6))
        if (rank == 0) MPI_Get(&data, 1, MPI_INT, 0, step++ % 2, 1, MPI_INT, window), MPI_Win_sync(window), MPI_Win_flush(0, window);
    MPI_Barrier(WORLD);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

// The ranks work in turn, and each goes on for a moment after it has passed the turn on.
static void pass_turns(void) {
    for (int step = 0; step < 4; step++) {
        MPI_Request request;
        if (step % 2 != rank) {
            MPI_Recv(&data, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
            continue;
        }
        usleep(150000);
        MPI_Isend(&size, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
        MPI_Request_free(&request);
        usleep(2000);
    }
}

// The ranks are slow in turn after they have started a large collective, which goes on only inside MPI.
static void overlap_collective(void) {
    enum { COUNT = 1 << 18 };
    static int values[COUNT];
    for (int step = 0; step < 4; step++) {
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, WORLD, &request);
        usleep(step % 2 == rank ? 150000 : 10000);
        MPI_Wait(&request, IGNORE);
    }
}

static void named_phases(void) {
    for (int step = 0; step < 2; step++) {
        MPI_Pcontrol(1, "step");
        MPI_Pcontrol(1, "force");
        usleep(rank == 0 ? 150000 : 0);
        MPI_Barrier(WORLD);
        MPI_Pcontrol(-1, "force");
        MPI_Pcontrol(1, "output");
        usleep(rank == 1 ? 150000 : 0);
        MPI_Barrier(WORLD);
        MPI_Pcontrol(-1, "output");
        MPI_Pcontrol(-1, "step");
    }
}

// Whatever lies in the second argument's register under the numbered form.
static void garbage_phases(void) {
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(page + 4096, 4096);
    memset(page, 'x', 4096);
    const char *garbage[] = {"stale", (char *)1, page + 4090, NULL, "other"};
    for (int i = 0; i < 5; i++) {
        MPI_Pcontrol(1, garbage[(i + 2 * rank) % 5]);
        MPI_Pcontrol(2, "stale");
        MPI_Pcontrol(i % 2 ? 0 : -1, "stale");
    }
}

static void spawn(char *program) {
    MPI_Comm children;
    MPI_Comm_spawn(program, (char *[]){"child", NULL}, 2, MPI_INFO_NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
    usleep(600000);
    MPI_Comm_disconnect(&children);
}

static void be_child(void) {
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    usleep(rank == 1 ? 400000 : 0);
    MPI_Barrier(WORLD);
    MPI_Comm_disconnect(&parent);
}

static void *say_stalled(void *unused) {
    usleep(600000);
    printf("stalled %d\n", getpid());
    fflush(stdout);
    return unused;
}

// In a chain, each rank waits for the next and the last sleeps. In a cycle, the last waits for rank 1.
static void hang(int cycle) {
    pthread_t thread;
    if (rank == 0) pthread_create(&thread, NULL, say_stalled, NULL), MPI_Barrier(WORLD);
    if (rank == size - 1 && !cycle) sleep(170);
    MPI_Recv(&data, 1, MPI_INT, rank + 1 < size ? rank + 1 : 1, 0, WORLD, IGNORE);
}

int main(int argc, char **argv) {
#define IS(mode) (strcmp(argv[1], mode) == 0)
    int provided;
    if (argc > 2) usleep(1000000);
    MPI_Init_thread(&argc, &argv, IS("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Barrier(WORLD);
    if (IS("threads")) two_threads();
    if (IS("doze")) dozing_poll();
    if (IS("busy")) busy_poll();
    if (IS("heartbeat")) heartbeat_poll();
    if (IS("timeout")) time_out();
    if (IS("progress")) hear_progress();
    if (IS("reply")) reply();
    if (IS("flags")) wait_for_flags("fetch", 0, 4);
    if (IS("busy-flags")) wait_for_flags(argv[2], 20e-6, 4);
    if (IS("last-flag")) wait_for_flags("request", 20e-6, 1);
    if (IS("gets")) get_while_working();
    if (IS("turns")) pass_turns();
    if (IS("overlap")) overlap_collective();
    if (IS("named")) named_phases();
    if (IS("garbage")) garbage_phases();
    if (IS("spawn")) spawn(argv[0]);
    if (IS("child")) be_child();
    if (IS("chain") || IS("cycle")) hang(IS("cycle"));
    if (IS("abort")) MPI_Abort(WORLD, 7);
    MPI_Finalize();
    if (IS("margins") && rank == 0) usleep(1000000);
    return IS("fail");
}
