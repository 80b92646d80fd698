#include "sampler/process/privileged_program.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/system/file_start.h"

static const char *find_privilege(const char *path)
{
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || statvfs(path, &mount) != 0 || file_is_script(path))
        return NULL;
    if (!(mount.f_flag & ST_NOSUID) && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1) {
        if ((status.st_mode & S_ISUID) && status.st_uid != geteuid())
            return "is set-uid";
        if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getegid())
            return "is set-gid";
        if (geteuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
            return "has file capabilities";
    }
    return access(path, R_OK) != 0 ? "is not readable" : NULL;
}

void privileged_program_notice(ProfileBuilder *builder, const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    const char *privilege = path ? find_privilege(path) : NULL;
    if (privilege)
        profile_builder_notice_about(builder, NOTICE_UNSAMPLED_PROGRAM, name,
                                     "%s %s, so the kernel hides it from profilers and it ran as usual: profile an "
                                     "ordinary copy of it, as a user with the rights that it needs.",
                                     name, privilege);
}
