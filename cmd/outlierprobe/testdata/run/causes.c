// A job whose last rank holds up the others for a chosen reason: causes STEPS WORD...
// In each step that rank does what the words say, and then all ranks do the same work.
// It prints the seconds that each word took. Words that start with + set the process up instead.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double step_seconds = 0.02;
static char block[4 << 20];

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

#define SPIN(duration)                                                                                    \
    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + duration; seconds(CLOCK_THREAD_CPUTIME_ID) < end;) \
        for (volatile int i = 0; i < 5e6 * step_seconds; i++) continue
#define FOR_A_STEP for (double end = seconds(CLOCK_MONOTONIC) + step_seconds; seconds(CLOCK_MONOTONIC) < end;)

// Counted work reads no CPU clock, which on a shared core would hide it from the sampler's timer.
static int is_counted;
#define WORK(duration) if (is_counted) for (volatile long i = 0; i < 2e9 * duration; i++) continue; else SPIN(duration)

void even_work(void) { WORK(step_seconds / 2); }
void extra_work(void) { WORK(step_seconds); }

static void check(int ok, const char *what) {
    if (ok) return;
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    exit(9);
}

static void write_file(int flags) {
    int fd = open("checkpoint", O_WRONLY | O_CREAT | flags, 0600);
    FOR_A_STEP check(pwrite(fd, block, flags ? 4096 : sizeof block, 0) > 0, "write");
    close(fd);
}

static void write_through_mpi(void) {
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, "checkpoint", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    FOR_A_STEP MPI_File_write_at(file, 0, block, sizeof block, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void wait_for_lock(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    double end = seconds(CLOCK_REALTIME) + step_seconds;
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&never, &mutex, &(struct timespec){end, 1e9 * (end - (long)end)});
    pthread_mutex_unlock(&mutex);
}

static pthread_spinlock_t spin_lock;

static void *unlock_after_a_step(void *unused) {
    usleep(1e6 * step_seconds);
    pthread_spin_unlock(&spin_lock);
    return NULL;
}

static void spin_for_lock(void) {
    pthread_t holder;
    pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&spin_lock);
    check(pthread_create(&holder, NULL, unlock_after_a_step, NULL) == 0, "pthread_create");
    pthread_spin_lock(&spin_lock);
    pthread_join(holder, NULL);
}

static void work_on_another_thread(void) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) extra_work();
}

static void act(const char *word) {
    if (!strcmp(word, "compute")) extra_work();
    if (!strcmp(word, "sleep")) check(nanosleep(&(struct timespec){0, 1e9 * step_seconds}, NULL) == 0, "sleep");
    if (!strcmp(word, "write")) write_file(0);
    if (!strcmp(word, "sync")) write_file(O_SYNC);
    if (!strcmp(word, "mpiio")) write_through_mpi();
    if (!strcmp(word, "lock")) wait_for_lock();
    if (!strcmp(word, "spin")) spin_for_lock();
    if (!strcmp(word, "thread")) work_on_another_thread();
    // Each short sleep follows work, so that a signal has every chance to cut it short.
    if (!strcmp(word, "naps")) FOR_A_STEP { SPIN(1e-6); check(nanosleep(&(struct timespec){0, 1000}, NULL) == 0, "nap"); }
}

// Hardly leaves the kernel for half a second.
static void fill_pages(void) {
    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.5; seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        check(munmap(mmap(NULL, 1 << 25, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), 1 << 25) == 0, "mmap");
}

// As a service manager's filter does, this one kills a process that asks for perf events.
static void forbid_perf_events(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "prctl");
    check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0, "seccomp");
}

// Keeps the rank to one core, and has two other processes spin there until it ends.
static void add_neighbours(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (int i = 0; i < 2; i++) {
        if (fork() != 0) continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (alarm(120);;) continue;
    }
}

static void mask_signals(int how) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(how, &all, NULL);
}

static void die(int number) { _exit(128 + number); }

static volatile sig_atomic_t own_samples;
static void count_own_sample(int number) { own_samples++; }

static int has(char **words, const char *word) {
    while (*words && strcmp(*words, word)) words++;
    return *words != NULL;
}

int main(int argc, char **argv) {
    char **words = argv + 2;
    if (has(words, "+noperf")) forbid_perf_events();
    if (!strcmp(argv[1], "exec")) return execvp(words[1], words + 1); // causes exec +noperf PROGRAM...
    if (has(words, "+masked")) mask_signals(SIG_BLOCK);
    int rank, ranks, level, steps = atoi(argv[1]);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int slow = rank == ranks - 1;
    if (has(words, "+short")) step_seconds /= 200;
    is_counted = has(words, "+counted");
    if (has(words, "+crowded") || (slow && has(words, "+neighbours"))) add_neighbours();
    if (has(words, "+profiler")) {
        signal(SIGPROF, count_own_sample);
        syscall(SYS_setitimer, 2, (long[]){0, 10000, 0, 10000}, NULL);
    }
    double spent[16] = {0};
    for (int step = 0; step < steps; step++) {
        if (step == steps / 2 && has(words, "+handlers")) check(signal(SIGURG, die) == SIG_DFL, "the handler before");
        if (step == steps / 2 && has(words, "+defaults")) signal(SIGURG, SIG_DFL);
        if (step == 2 && has(words, "+masked")) mask_signals(SIG_UNBLOCK);
        if (has(words, "+rotate")) slow = step % ranks == rank;
        for (int i = 0; slow && words[i]; i++) {
            spent[i] -= seconds(CLOCK_MONOTONIC);
            act(words[i]);
            spent[i] += seconds(CLOCK_MONOTONIC);
        }
        if (has(words, "+idle")) {
#pragma omp parallel num_threads(4)
            if (omp_get_thread_num() == 0) even_work();
        } else {
            even_work();
        }
        MPI_Barrier(MPI_COMM_WORLD); // where the others wait
    }
    if (slow && has(words, "+pages")) fill_pages();
    for (int i = 0; slow && words[i]; i++) printf("%s %f\n", words[i], spent[i]);
    fflush(stdout);
    check(!has(words, "+profiler") || own_samples > 0, "its own profiler");
    if (slow && has(words, "+kill")) {
        usleep(600000);
        raise(SIGKILL);
    }
    MPI_Finalize();
}
