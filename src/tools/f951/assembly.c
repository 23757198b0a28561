/* What is added at the end of a file's assembly. */
#include "faults.h"

/* Where the library needs a fact that the calls lack, these point them at variants. */
static void write_aliases(const struct fsp_screening *screening, FILE *out)
{
    static const char *const reductions[] = {"co_sum", "co_min", "co_max", "co_reduce"};
    static const char *const gets[] = {"get", "get_by_ref", "get_from_remote"};
    static const char format[] = "\t.set _gfortran_caf_%s, _farspan_caf_%s_%s\n";
    for (size_t i = 0;
         screening->reduces_real10 != screening->reduces_real16 && i < sizeof reductions / sizeof *reductions; i++)
        fprintf(out, format, reductions[i], reductions[i], screening->reduces_real10 ? "real10" : "real16");
    for (size_t i = 0; screening->gets_allocatables && i < sizeof gets / sizeof *gets; i++)
        fprintf(out, format, gets[i], gets[i], "deep");
}

/* Each access keeps its accessor's index in a variable that starts at -1. gfortran 15 and 16 may leave that undefined
 * if the coarray is the module's own. */
static void write_indices(const char *assembly, FILE *out)
{
    for (const char *at = assembly; (at = strstr(at, "__caf_")); at += fsp_name_length(at)) {
        int length = (int)strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_.");
        if (memmem(at, (size_t)length, FSP_INDEX_VARIABLE, strlen(FSP_INDEX_VARIABLE)))
            fprintf(out, "\t.ifndef %.*s\n\t.data\n\t.balign 4\n%.*s:\t.long -1\n\t.endif\n", length, at, length, at);
    }
}

bool fsp_assembly_needs_more(const struct fsp_screening *screening)
{
    return screening->reduces_real10 != screening->reduces_real16 || screening->gets_allocatables ||
           screening->undefined_indices > 0;
}

void fsp_assembly_write(const struct fsp_screening *screening, const char *assembly, FILE *out)
{
    fputs(assembly, out);
    write_aliases(screening, out);
    if (screening->undefined_indices > 0)
        write_indices(assembly, out);
}
