/* The layer's time of recording. It begins at the first context, so a program that only lists devices, as MPI libraries
 * do, gets no ring and no thread. A timer hands data over, and exit handlers collect the rest. */
#pragma once

/* Collects what is left and stops the timer, after which the layer calls the driver only on the program's behalf. */
void lifetime_finish_with_driver(void);
