/* An idle process in gpprof's process group. A signal that it gets too was sent to the whole group, by a terminal, a
 * scheduler or timeout(1), so the program has had its own copy. The witness also keeps watch while gpprof is
 * stopped. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int socket;
    uint32_t questions;
} SignalWitness;

/* Signals must be blocked already, and gpprof must have no other threads. A witness that cannot start sees nothing. */
SignalWitness signal_witness_start(void);
void signal_witness_stop(SignalWitness *witness);

/* Each signal is seen once. If `patient`, waits briefly for a signal that is still on its way. */
bool signal_witness_saw(SignalWitness *witness, int signal_number, pid_t sender, bool patient);

/* Until the next call, the witness continues gpprof whenever gpprof is stopped and `program`, unless 0, is not. */
void signal_witness_watch(const SignalWitness *witness, pid_t program);
