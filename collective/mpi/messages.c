//go:build cgo

// Posts messages, and waits for them in a way that a search for a deadlock can interrupt.
#include "abi.h"

#include <sched.h>
#include <time.h>

void op_idle(op_handle comm) {
	int found;
	op_mpi.Iprobe(0, OP_TAG_PROBE, comm, &found, &(status){0});
	sched_yield();
}

static void post(op_message *m) {
	void *data = (void *)m->data;
	if (m->is_receive)
		m->code = op_mpi.Irecv(data, m->bytes, op_abi.byte, m->peer, m->only_its_tag ? m->tag : op_abi.any_tag, m->comm, &m->request);
	else
		m->code = op_mpi.Isend(data, m->bytes, op_abi.byte, m->peer, m->tag, m->comm, &m->request);
	m->pending = m->code == 0;
	m->got_tag = OP_TAG_NONE;
}

// Sends go first. A receive whose message is there copies it at once, and the peer would wait for ours meanwhile.
void op_post(op_message *messages, int count) {
	for (int receives = 0; receives <= 1; receives++)
		for (int i = 0; i < count; i++)
			if (messages[i].is_receive == receives) post(&messages[i]);
}

enum patience { POLL, BLOCK, BLOCK_CANCELLED };

static void finish(op_message *m, enum patience how) {
	status s;
	int done = 1, cancelled = 0, class = 0;
	m->code = how == POLL ? op_mpi.Test(&m->request, &done, &s) : op_mpi.Wait(&m->request, &s);
	m->pending = !done && !m->code;
	if (how == BLOCK_CANCELLED) op_mpi.Test_cancelled(&s, &cancelled);
	if (m->pending || !m->is_receive || cancelled) return;
	if (m->code) op_mpi.Error_class(m->code, &class);
	if (class == op_abi.truncated)
		m->code = 0, m->got_bytes = -1;
	else if (!m->code && m->tag != OP_TAG_OPERATION)
		op_mpi.Get_count(&s, op_abi.byte, &m->got_bytes);
	if (!m->code) m->got_tag = s.fields[op_abi.source_index + 1];
}

static int is_as_expected(const op_message *m) {
	if (m->code || !m->is_receive) return !m->code;
	return m->got_tag == m->tag && (m->tag == OP_TAG_OPERATION || m->got_bytes == m->bytes);
}

// MPICH 4.0 reports a message that is too long to MPI_COMM_WORLD's handler, which would end the job without naming a rank.
static op_handle before_waiting(void) { return op_abi.int_handles ? op_return_errors_of(op_abi.world) : 0; }

static void after_waiting(op_handle handler) {
	if (op_abi.int_handles) op_restore_errors_of(op_abi.world, handler);
}

// True every 10 ms, over all calls, so that a rank that never waits long takes its probes too.
static int is_time_to_stop(void) {
	static unsigned polls, last;
	struct timespec now;
	if (++polls % 256 || clock_gettime(CLOCK_MONOTONIC, &now)) return 0;
	unsigned before = last;
	last = now.tv_sec * 100 + now.tv_nsec / 10000000;
	return last != before;
}

void op_stop_waiting(op_message *m) {
	if (m->recorded_wait) op_recorder.end_wait((void *)m->recorded_wait);
	m->recorded_wait = 0;
}

// MPI_Wait cannot be interrupted, so this polls, except under another profiler, which would take much of that for computing.
int op_wait(op_message *messages, int count) {
	op_handle handler = before_waiting();
	int i = 0, blocks = op_profiled() && !op_recorder.begin_wait;
	for (; i < count; i++) {
		op_message *m = &messages[i];
		if (op_recorder.begin_wait && m->pending && !m->recorded_wait) m->recorded_wait = (uintptr_t)op_recorder.begin_wait(&m->request);
		while (m->pending && (blocks || !is_time_to_stop())) finish(m, blocks ? BLOCK : POLL);
		if (m->pending) break;
		op_stop_waiting(m);
		if (!is_as_expected(m)) break;
	}
	after_waiting(handler);
	return i;
}

int op_poll(op_message *m) {
	op_handle handler = before_waiting();
	if (m->pending) finish(m, POLL);
	after_waiting(handler);
	return m->pending || is_as_expected(m);
}

int op_exchange(op_message *messages, int count) {
	op_post(messages, count);
	return op_wait(messages, count);
}

void op_send_unwatched(op_message *m) {
	post(m);
	if (m->pending) op_mpi.Request_free(&m->request);
}

void op_cancel(op_message *m) {
	if (!m->pending) return;
	op_handle handler = before_waiting();
	op_mpi.Cancel(&m->request);
	finish(m, BLOCK_CANCELLED);
	after_waiting(handler);
}

int op_probe(op_message *next, int block) {
	status s;
	int found = block, tag = next->only_its_tag ? next->tag : op_abi.any_tag;
	next->tag = OP_TAG_NONE;
	TRY(block ? op_mpi.Probe(op_abi.any_source, tag, next->comm, &s) : op_mpi.Iprobe(op_abi.any_source, tag, next->comm, &found, &s));
	if (!found) return 0;
	next->peer = s.fields[op_abi.source_index], next->tag = s.fields[op_abi.source_index + 1];
	return op_mpi.Get_count(&s, op_abi.byte, &next->bytes);
}

void op_start_barrier(op_message *m) {
	m->code = op_mpi.Ibarrier(m->comm, &m->request);
	m->pending = m->code == 0;
}
