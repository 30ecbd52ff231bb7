#include "daemon/warden/executable_check.h"

#include "common/files/folder_tree.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>

/* As much as the kernel reads of a #! line. */
#define HEAD_BYTES 256

typedef struct {
    union {
        char text[HEAD_BYTES + 1];
        Elf32_Ehdr elf; /* e_machine has the same offset in a 64-bit file */
    };
    size_t length;
} head;

static head read_head(int directory, const char *path)
{
    head start = {.text = ""};
    closed_auto int file = openat(directory, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t count = file >= 0 ? read(file, start.text, HEAD_BYTES) : 0;
    start.length = (size_t)MAX(count, 0);
    return start;
}

static bool is_elf(const head *start)
{
    return start->length >= sizeof start->elf && memcmp(start->text, ELFMAG, SELFMAG) == 0;
}

/* A 64-bit processor may run the programs of its 32-bit forerunner. */
static bool is_for_other_processor(const head *start)
{
    extern const ElfW(Ehdr) __ehdr_start; /* the linker's name for this program's own header */
    unsigned own = __ehdr_start.e_machine;
    unsigned its = start->elf.e_machine;
    return is_elf(start) && its != own && !(own == EM_X86_64 && its == EM_386) &&
           !(own == EM_AARCH64 && its == EM_ARM);
}

/* A carriage return does harm where it becomes part of the interpreter's name. */
static bool names_interpreter_with_return(const head *start)
{
    return start->text[0] == '#' && strchr(start->text, '\r') &&
           g_regex_match_simple("^#![ \\t]*(\\S*/env[ \\t]+)?\\S+\\r", start->text, G_REGEX_RAW, 0);
}

char *executable_find_fault(int directory, const char *path)
{
    head start = read_head(directory, path);
    if (is_for_other_processor(&start))
        return g_strdup("it was built for another kind of processor");
    if (names_interpreter_with_return(&start))
        return g_strdup("its lines end in CRLF, as on Windows; convert it with dos2unix");
    return NULL;
}

char *executable_explain(int directory, const char *path, int failure)
{
    char *fault = executable_find_fault(directory, path);
    if (fault)
        return fault;
    head start = read_head(directory, path);
    if (failure == ENOENT && g_str_has_prefix(start.text, "#!")) {
        const char *name = start.text + 2 + strspn(start.text + 2, " \t");
        return g_strdup_printf("its first line names the interpreter %.*s, which is missing",
                               (int)strcspn(name, " \t\n"), name);
    }
    if (failure == ENOENT && is_elf(&start))
        return g_strdup("it was built for another system, whose loader is missing");
    return g_strdup(failure == ENOEXEC ? "it is no program for this system" : g_strerror(failure));
}

/* As bash decides it: no NUL in the first line. */
bool executable_is_text(int directory, const char *path)
{
    head start = read_head(directory, path);
    size_t line = strcspn(start.text, "\n");
    return !is_elf(&start) && (line == start.length || start.text[line] == '\n');
}
