// Plays each rank of a script on standard input in a process of its own, under the recorder. ../playback.go writes the script.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern int world_rank, world_size;
extern uint64_t clock_now, clock_offset, call_ends, stolen_percent, stolen_nanos;
int MPI_Init(), MPI_Finalize(), MPI_Allreduce(), MPI_Send(), MPI_Recv(), MPI_Isend(), MPI_Irecv(), MPI_Waitall(), MPI_Iprobe();

enum { WORLD = 0x44000000, IN_VAIN = -1, ALLREDUCE = 0, HALO, SEND, RECV, POLL, FINALIZE, KILL, LACK_CORE };
struct rank { uint64_t rank, ranks, start, clock_offset, stolen_percent, events; };
struct event { uint64_t enters, leaves; int32_t call, peers[2], pause; };

static void advance(uint64_t now) { __atomic_store_n(&clock_now, now, __ATOMIC_RELAXED); }

static void play(const struct event *e) {
    int requests[4], found;
    advance(e->enters), call_ends = e->leaves;
    switch (e->call) {
    case ALLREDUCE: MPI_Allreduce(NULL, NULL, 1, 1, 1, WORLD); break;
    case SEND: MPI_Send(NULL, 1, 1, e->peers[0], 0, WORLD); break;
    case RECV: MPI_Recv(NULL, 1, 1, e->peers[0], 0, WORLD, NULL); break;
    case FINALIZE: MPI_Finalize(); break;
    case HALO:
        for (int i = 0; i < 2; i++) {
            MPI_Irecv(NULL, 1, 1, e->peers[i], 0, WORLD, &requests[i]);
            MPI_Isend(NULL, 1, 1, e->peers[i], 0, WORLD, &requests[2 + i]);
        }
        MPI_Waitall(4, requests, NULL);
        break;
    case POLL:
        while (MPI_Iprobe(e->peers[0], 0, WORLD, &found, NULL), !found && !(e->peers[1] == IN_VAIN && clock_now + e->pause >= e->leaves))
            advance(clock_now + e->pause);
        break;
    case LACK_CORE: stolen_nanos += e->leaves - e->enters, advance(e->leaves); break;
    case KILL: // the recorder's heartbeat runs in real time
        usleep(600000);
        _exit(0);
    }
}

int main(void) {
    for (struct rank r; fread(&r, sizeof r, 1, stdin) == 1;) {
        struct event *events = malloc(r.events * sizeof *events);
        if (fread(events, sizeof *events, r.events, stdin) != r.events) return 1;
        if (fork() == 0) {
            world_rank = r.rank, world_size = r.ranks, clock_offset = r.clock_offset, clock_now = r.start, stolen_percent = r.stolen_percent;
            MPI_Init(NULL, NULL);
            for (uint64_t i = 0; i < r.events; i++) play(&events[i]);
            _exit(0);
        }
        int status;
        if (wait(&status) < 0 || status != 0) return 1;
        free(events);
    }
    return 0;
}
