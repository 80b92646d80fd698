/* The variables by which the dynamic linker loads one of gpprof's libraries, after any that the user has named there.
 * Each function takes an environment and returns it. `library` comes from agent_path_for_linker. */
#pragma once

char **linker_environment_preload(char **environment, const char *library);
char **linker_environment_audit(char **environment, const char *library);
