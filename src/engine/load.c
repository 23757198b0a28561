#include "engine/load.h"

#include "base/settings.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "engine-"
#define SUFFIX ".so"

/* lib/farspan, whether this code is in lib/libfarspan.so or in bin/farspan. */
static void own_folder(char folder[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP);
    bool in_library = object && object->l_name[0];
    char path[PATH_MAX] = "";
    if (!realpath(in_library ? object->l_name : "/proc/self/exe", path))
        path[0] = '\0';
    const char *slash = strrchr(path, '/');
    snprintf(folder, PATH_MAX, "%.*s/%sfarspan", slash ? (int)(slash - path) : 0, path,
             in_library ? "" : FSP_BIN_TO_LIB "/");
}

/* Gives the folders to search in turn, and then false. `rest` starts as FARSPAN_ENGINE_PATH. */
static bool next_folder(const char **rest, char folder[PATH_MAX])
{
    if (!*rest)
        return false;
    *rest += strspn(*rest, ":");
    size_t len = strcspn(*rest, ":");
    if (len == 0)
        own_folder(folder);
    else
        snprintf(folder, PATH_MAX, "%.*s", (int)len, *rest);
    *rest = len == 0 ? NULL : *rest + len;
    return true;
}

static const char *advice(const char *name)
{
    if (strcmp(name, "openmpi") == 0)
        return "install Open MPI's development files (libopenmpi-dev) and build Farspan again";
    if (strcmp(name, "mpich") == 0)
        return "install MPICH's development files (libmpich-dev) and build Farspan again";
    if (strcmp(name, "oshmem") == 0)
        return "put the vendor's oshcc on the PATH and build Farspan again";
    return "FARSPAN_ENGINE may be auto, mpi, openmpi, mpich, oshmem or none";
}

static farspan_status open_module(const char *path, const struct fsp_module **module)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED,
                            "cannot load %s (%s); the libraries that it was built with must be on every node", path,
                            dlerror());
    const struct fsp_module *found = dlsym(library, FSP_MODULE_SYMBOL);
    if (!found || found->version != FSP_ENGINE_VERSION)
        return farspan_fail(FARSPAN_ERR_UNSUPPORTED, "%s is not an engine for this version of Farspan; build it again",
                            path);
    *module = found;
    return FARSPAN_OK;
}

farspan_status fsp_module_load(const char *name, const struct fsp_module **module)
{
    char folder[PATH_MAX], path[PATH_MAX + 2 * FSP_MODULE_NAME_SIZE];
    for (const char *rest = fsp_setting_text(FSP_SETTING_ENGINE_PATH); next_folder(&rest, folder);) {
        snprintf(path, sizeof path, "%s/" PREFIX "%s" SUFFIX, folder, name);
        if (access(path, F_OK) == 0)
            return open_module(path, module);
    }
    return farspan_fail(FARSPAN_ERR_UNSUPPORTED, "there is no " PREFIX "%s" SUFFIX " in %s or FARSPAN_ENGINE_PATH; %s",
                        name, folder, advice(name));
}

static int is_module(const struct dirent *entry)
{
    return fnmatch(PREFIX "?*" SUFFIX, entry->d_name, 0) == 0;
}

void fsp_modules_list(void (*visit)(const char *name))
{
    char folder[PATH_MAX];
    for (const char *rest = fsp_setting_text(FSP_SETTING_ENGINE_PATH); next_folder(&rest, folder);) {
        struct dirent **entries = NULL;
        int count = scandir(folder, &entries, is_module, alphasort);
        for (int i = 0; i < count; i++) {
            *strrchr(entries[i]->d_name, '.') = '\0';
            visit(entries[i]->d_name + strlen(PREFIX));
            free(entries[i]);
        }
        free(entries);
    }
}

struct search {
    const char *const *prefixes; /* Ends with NULL. */
    const char *path;
};

static int match_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    const char *slash = strrchr(object->dlpi_name, '/'), *name = slash ? slash + 1 : object->dlpi_name;
    for (const char *const *prefix = search->prefixes; *prefix; prefix++)
        if (strncmp(name, *prefix, strlen(*prefix)) == 0)
            search->path = object->dlpi_name;
    return search->path != NULL;
}

/* The path of a loaded library whose name starts with one of `prefixes`, or NULL. */
static const char *find_library(const char *const *prefixes)
{
    struct search search = {.prefixes = prefixes};
    dl_iterate_phdr(match_object, &search);
    return search.path;
}

/* Python loads its extensions' libraries out of the global scope's sight, so those are sought by name. */
static void *find_symbol(const char *const *prefixes, const char *symbol)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    const char *path = address ? NULL : find_library(prefixes);
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library) {
        address = dlsym(library, symbol);
        dlclose(library);
    }
    return address;
}

static const char *const mpi_names[] = {"libmpi.", "libmpich.", "libmpi_", NULL};

const char *fsp_loaded_mpi(void)
{
    if (!find_symbol(mpi_names, "PMPI_Initialized"))
        return NULL;
    return find_symbol(mpi_names, "ompi_mpi_comm_world") ? "openmpi" : "mpich";
}

bool fsp_loaded_mpi_runs(void)
{
    void *address = find_symbol(mpi_names, "PMPI_Initialized");
    int (*initialized)(int *), started = 0;
    memcpy(&initialized, &address, sizeof initialized);
    return address && initialized(&started) == 0 && started;
}

enum fsp_loaded_shmem fsp_loaded_shmem(void)
{
    if (find_library((const char *const[]){"libfarspan-shmem.", NULL}))
        return FSP_SHMEM_OURS;
    return find_symbol((const char *const[]){"liboshmem.", "libsma.", NULL}, "shmem_init") ? FSP_SHMEM_VENDOR
                                                                                           : FSP_SHMEM_NONE;
}
