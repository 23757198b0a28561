/* The faults of gfortran 15 and later that only the lowered code shows. */
#include "designator.h"
#include "faults.h"

#include <ctype.h>

enum { REMEMBERED = 32 };

struct code {
    struct fsp_screening *screening;
    const char *procedure;
    const char *sections[REMEMBERED]; /* The latest statements like "parm.7.data = (void *) &(*d)[2];". */
    size_t section_count;
    const char *allocation; /* The size in the latest malloc() of a constant size. */
    size_t lines_since_allocation;
};

/* `name` is like "parm.7.data". */
static bool is_section_at_start(const struct code *code, const char *name)
{
    for (size_t i = 0; i < REMEMBERED; i++)
        if (code->sections[i] && strncmp(code->sections[i], name, fsp_name_length(name)) == 0)
            return strstr(code->sections[i], "[0];") != NULL;
    return true;
}

/* `name` is the same, and the call passes "&parm.7". */
static bool passes_descriptor(const char *call, const char *name)
{
    size_t length = fsp_name_length(name) - strlen(".data");
    for (const char *at = call; (at = strchr(at, '&')); at++)
        if (fsp_name_length(at + 1) == length && strncmp(at + 1, name, length) == 0)
            return true;
    return false;
}

/* Whether `at`, which reads "token", is in the name of a coarray's token. A descriptor's token looks like any component
 * of that name, but only it comes before a difference of addresses. */
static bool is_token(const char *line, const char *at, const char *offset)
{
    const char *name = at;
    while (name > line && fsp_name_length(name - 1) > 0)
        name--;
    if (strstr(name, "caf_token") == at - strlen("caf_"))
        return true;
    return at > line && strchr(".>", at[-1]) && fsp_after(at, "token, ") && strstr(offset, " - (integer(kind=8)) ") &&
           fsp_after(offset, "(integer(kind=8)) ");
}

/* A call gives a dummy coarray the actual argument's token and its offset in the coarray, which the callee ignores
 * unless the dummy has a descriptor. */
static bool is_lost(const struct code *code, const char *call, const char *offset)
{
    const char *end = offset, *address = fsp_after(offset, "(integer(kind=8)) ");
    while (*end && *end != ',' && *end != ')')
        end = fsp_skip_token(end);
    if (address && fsp_after(address, "parm."))
        return !passes_descriptor(call, address) && !is_section_at_start(code, address);
    if (address && *address == '&')
        return true;
    bool constant = isdigit((unsigned char)*offset) && *offset != '0';
    return constant || (fsp_after(offset, "caf_offset.") && offset + fsp_name_length(offset) != end);
}

static void check_line(struct code *code, const char *line)
{
    for (const char *at = line; (at = strstr(at, "token")); at++) {
        const char *offset = fsp_after(at + fsp_name_length(at), ", ");
        if (offset && is_token(line, at, offset) && is_lost(code, line, offset)) {
            const char *callee = strstr(line, " = ") ? strstr(line, " = ") + strlen(" = ") : line;
            fsp_screen_report(code->screening, code->procedure, fsp_name_length(code->procedure));
            fprintf(stderr,
                    "a call of `%.*s`: it loses the place of an element or section that becomes a dummy "
                    "coarray; pass the whole coarray and the subscripts\n",
                    (int)fsp_name_length(callee), callee);
            return;
        }
    }
}

/* A get of a constant shape that is too large for the stack has its temporary allocated just before the call. */
static void check_leak(struct code *code, const char *line)
{
    enum { MOST_LINES_BETWEEN = 6 };
    static const char call[] = "__builtin_malloc (";
    const char *size = strstr(line, call);
    code->lines_since_allocation++;
    if (size && isdigit((unsigned char)size[strlen(call)])) {
        code->allocation = size + strlen(call);
        code->lines_since_allocation = 0;
    } else if (code->allocation && code->lines_since_allocation <= MOST_LINES_BETWEEN &&
               fsp_after(line, "_gfortran_caf_get_from_remote (")) {
        fprintf(stderr,
                "%s: warning: in %.*s: gfortran %d leaks %.*s bytes at each get of a constant shape; get into an "
                "allocatable array\n",
                code->screening->file, (int)fsp_name_length(code->procedure), code->procedure, code->screening->version,
                (int)fsp_name_length(code->allocation), code->allocation);
    }
}

void fsp_screen_calls(struct fsp_screening *screening, char *code)
{
    struct code state = {.screening = screening, .procedure = ""};
    for (const char *line; screening->version >= FSP_ACCESSORS_VERSION && (line = strsep(&code, "\n"));) {
        const char *text = line + strspn(line, " "), *arguments = strstr(line, " (");
        check_leak(&state, text);
        if (strstr(text, FSP_INDEX_VARIABLE))
            screening->undefined_indices +=
                (strstr(text, " == -1)") != NULL) - (fsp_after(text, "static integer(kind=4) __caf_") != NULL);
        if (text == line && arguments && isalpha((unsigned char)*line)) {
            state.procedure = arguments;
            while (state.procedure > line && state.procedure[-1] != ' ')
                state.procedure--;
        } else if (fsp_after(text, "parm.") && strstr(text, ".data = ")) {
            state.sections[state.section_count++ % REMEMBERED] = text;
        } else if (!strstr(text, "_gfortran_")) {
            check_line(&state, text);
        }
    }
}
