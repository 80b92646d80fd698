/* Where a run keeps its temporary files. */
#pragma once
#include <stdbool.h>

/* The run's own folder while it exists, or else the system's first usable temporary folder. The caller frees the
 * absolute path. */
char *temporary_folder(void);

/* Makes the run's own folder, so that one removal takes all that the run has left. False, with errno set, if it cannot.
 */
bool temporary_folder_create(void);
void temporary_folder_remove(void);

/* A new private folder that outlasts the run, or NULL. The caller frees the path. */
char *temporary_folder_create_lasting(void);
