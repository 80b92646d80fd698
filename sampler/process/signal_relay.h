/* A relay that makes gpprof and its child look like one process to a shell, a terminal or a scheduler: signals that
 * reach gpprof alone are passed on, and gpprof stops when the program does. */
#pragma once
#include <signal.h>

#include "sampler/process/signal_witness.h"

typedef struct {
    int fd; /* Readable when signal_relay_run has work; -1 if the relay could not be made. */
    SignalWitness witness;
    sigset_t taken, given_mask;
    struct sigaction given_child_action, given_continue_action;
    bool may_lend_terminal, lent_terminal;
} SignalRelay;

/* Blocks every signal but those of a fault. gpprof must have no other threads. */
void signal_relay_start(SignalRelay *relay);

/* Leaves the signals blocked. */
void signal_relay_stop(SignalRelay *relay, pid_t program);

/* Gives the calling process the mask and actions that gpprof began with. */
void signal_relay_restore(const SignalRelay *relay);

/* Passes on the signals that have come. */
void signal_relay_run(SignalRelay *relay, pid_t program);

/* Stops gpprof with the signal that stopped the program, until either is continued. */
void signal_relay_stop_like(SignalRelay *relay, pid_t program, int signal_number);

/* Call it often: a program that makes itself a group leader, as timeout(1) does, expects to keep the terminal. */
void signal_relay_lend_terminal(SignalRelay *relay, pid_t program);
