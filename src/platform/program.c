#include "platform/program.h"

#include "base/memory.h"
#include "platform/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#ifdef __x86_64__
#define GLIBC_LOADER "ld-linux-x86-64.so.2"
#define OWN_MACHINE EM_X86_64
#else
#define GLIBC_LOADER "ld-linux-aarch64.so.1"
#define OWN_MACHINE EM_AARCH64
#endif

static int executable_check(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return eaccess(path, X_OK) == 0 ? 0 : errno;
}

int hr_program_find(const char *name, char **path)
{
    *path = NULL;
    if (strchr(name, '/')) {
        int fault = executable_check(name);
        *path = fault ? NULL : hr_string_copy(name);
        return fault;
    }
    const char *search = getenv("PATH");
    char *folders = hr_string_copy(search ? search : "/bin:/usr/bin"), *rest = folders;
    int fault = ENOENT;
    for (const char *folder; !*path && (folder = strsep(&rest, ":"));) {
        char *candidate = hr_string_format("%s/%s", *folder ? folder : ".", name);
        int found = executable_check(candidate);
        if (found == EACCES && access(candidate, F_OK) == 0)
            fault = EACCES;
        if (found == 0)
            *path = candidate;
        else
            free(candidate);
    }
    free(folders);
    return *path ? 0 : fault;
}

/* The loader ignores LD_PRELOAD when exec raises the process's privileges. */
static bool is_privileged(const char *path)
{
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0 || statvfs(path, &mount) != 0 || mount.f_flag & ST_NOSUID)
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
           (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static hr_program_kind elf_inspect(Elf *elf, const char *path)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != OWN_MACHINE ||
        gelf_getclass(elf) != ELFCLASS64)
        return HR_PROGRAM_FOREIGN;
    const char *loader = hr_elf_interpreter(elf);
    return loader || strcmp(basename(path), GLIBC_LOADER) == 0 ? HR_PROGRAM_PRELOADABLE
                                                               : HR_PROGRAM_STATIC;
}

enum { SCRIPT_LINE_BYTES = 256, SCRIPT_DEPTH = 5 }; /* the kernel's limits */

/* The interpreter that a script names, kept in `line`; NULL if the file is no script. */
static const char *script_interpreter(const char *path, char line[SCRIPT_LINE_BYTES + 1])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    ssize_t size = read(fd, line, SCRIPT_LINE_BYTES);
    close(fd);
    if (size < 2 || memcmp(line, "#!", 2) != 0)
        return NULL;
    line[size] = '\0';
    char *start = line + 2 + strspn(line + 2, " \t");
    start[strcspn(start, " \t\n")] = '\0';
    return start;
}

hr_program_kind hr_program_inspect(const char *path)
{
    char lines[SCRIPT_DEPTH][SCRIPT_LINE_BYTES + 1];
    const char *interpreter;
    for (int i = 0; i < SCRIPT_DEPTH && (interpreter = script_interpreter(path, lines[i])); i++)
        path = interpreter;
    if (is_privileged(path))
        return HR_PROGRAM_PRIVILEGED;
    Elf *elf = hr_elf_open(path);
    hr_program_kind kind = elf ? elf_inspect(elf, path) : HR_PROGRAM_PRELOADABLE;
    elf_end(elf);
    return kind;
}
