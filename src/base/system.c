#include "base/system.h"

#include "base/common.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

int fsp_allowed_cpus(void)
{
    struct fsp_cpu_mask mask;
    return sched_getaffinity(0, sizeof mask.sets, mask.sets) == 0 ? fsp_cpu_mask_count(&mask) : 1;
}

size_t fsp_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t fsp_physical_memory(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * fsp_page_size();
}

size_t fsp_resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : SIZE_MAX;
}

bool fsp_is_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "vgpreload_core");
}

const char *fsp_explain_refusal(int error)
{
    if (error == EMFILE)
        return "too many open files; raise `ulimit -n`";
    if (error != EAGAIN)
        return strerror(error);
    if (fsp_resource_limit(RLIMIT_AS) != SIZE_MAX)
        return "no room for its stack, or too many processes and threads; raise `ulimit -v` or `ulimit -u`";
    return "too many processes and threads; raise `ulimit -u` or the cgroup's pids.max";
}

int fsp_lift_descriptor(int fd)
{
    enum { LOWEST = 10 };
    if (fd < 0 || fd >= LOWEST)
        return fd;
    int lifted = fcntl(fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, LOWEST);
    if (lifted < 0)
        return fd;
    close(fd);
    return lifted;
}

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number that follows `key` at the start of a line of the file, or `fallback`. */
static size_t read_number(const char *folder, const char *name, const char *key, size_t fallback)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return fallback;
    size_t value = fallback, key_length = strlen(key);
    char line[256];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, key_length) == 0) {
            char *end;
            size_t number = strtoull(line + key_length, &end, 10);
            if (end != line + key_length)
                value = number;
            break;
        }
    fclose(file);
    return value;
}

struct cgroup_files {
    const char *mount, *limit, *usage, *active_cache, *inactive_cache;
};

static const struct cgroup_files cgroup_v1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                              "total_active_file ", "total_inactive_file "};
static const struct cgroup_files cgroup_v2 = {"/sys/fs/cgroup", "memory.max", "memory.current", "active_file ",
                                              "inactive_file "};

/* The file cache counts as free, since the kernel drops it first. */
static size_t left_in_cgroup(const struct cgroup_files *files, const char *folder)
{
    size_t limit = read_number(folder, files->limit, "", SIZE_MAX);
    if (limit > SIZE_MAX / 4) /* Version 1 writes "no limit" as a number near 2^63. */
        return SIZE_MAX;
    size_t used = read_number(folder, files->usage, "", 0);
    used -= fsp_min(used, read_number(folder, "memory.stat", files->active_cache, 0) +
                              read_number(folder, "memory.stat", files->inactive_cache, 0));
    return limit - fsp_min(limit, used);
}

/* Any ancestor may hold the limit, and in a container the mount itself may be our cgroup. */
static size_t left_in_ancestors(const char *root, const struct cgroup_files *files, const char *cgroup)
{
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, files->mount, cgroup) >= (int)sizeof folder)
        return SIZE_MAX;
    char *below_mount = folder + strlen(root) + strlen(files->mount);
    size_t left = left_in_cgroup(files, folder);
    for (char *slash; (slash = strrchr(below_mount, '/'));) {
        *slash = '\0';
        left = fsp_min(left, left_in_cgroup(files, folder));
    }
    return left;
}

size_t fsp_available_memory(const char *root)
{
    size_t kib = read_number(root, "proc/meminfo", "MemAvailable:", SIZE_MAX);
    size_t left = kib == SIZE_MAX ? SIZE_MAX : kib * FSP_KIB;
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return left;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* "id:controllers:path", with no controllers in version 2. */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *cgroup = strsep(&rest, "\n");
        if (cgroup && (!*controllers || strstr(controllers, "memory")))
            left = fsp_min(left, left_in_ancestors(root, *controllers ? &cgroup_v1 : &cgroup_v2, cgroup));
    }
    fclose(file);
    return left;
}

size_t fsp_anonymous_memory(void)
{
    return read_number("/proc/self", "status", "RssAnon:", 0) * FSP_KIB;
}
