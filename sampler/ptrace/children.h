/* A finder of a program's new processes. Lists are of uint32_t pids, are appended to, and may have known pids. */
#pragma once
#include "base/system/proc_files.h"

typedef struct ChildFinder ChildFinder;

/* With `adopt`, gpprof becomes the parent of its descendants' orphans until the finder is destroyed. They could not be
 * told from strangers otherwise, and Yama would put them out of reach. */
ChildFinder *child_finder_create(bool adopt);
void child_finder_destroy(ChildFinder *finder);

/* False if the machine has started no process or thread since the call before last, and none is expected. */
bool child_finder_take_news(ChildFinder *finder);
void child_finder_expect(ChildFinder *finder);

/* Whether the next `take_news` would be true if it were called now. */
bool child_finder_has_news(const ChildFinder *finder);

void child_finder_list_of_thread(const ChildFinder *finder, uint32_t pid, uint32_t tid, GArray *pids);

/* Adopted orphans; and where the kernel lists no children by thread, the children of `parents` (a set of pids). Unless
 * `thorough`, it may miss orphans, and children that began before their parent was in the set. */
void child_finder_list_others(const ChildFinder *finder, GHashTable *parents, bool thorough, GArray *pids);

/* Does as init would for a process that has ended, if it is an adopted orphan. */
void child_finder_reap(const ChildFinder *finder, uint32_t pid, const ProcStat *stat);
