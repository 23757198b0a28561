/* Statements that a version of gfortran compiles into wrong calls, with nothing for the library to notice. */
#ifndef FSP_F951_FAULTS_H
#define FSP_F951_FAULTS_H

#include "dump.h"

#include <stdio.h>

enum { FSP_ACCESSORS_VERSION = 15 }; /* The first that compiles an access into a function. */

#define FSP_INDEX_VARIABLE "_fn_index_" /* Part of the name of each. */

struct fsp_screening {
    const char *file;
    int version;
    bool strict; /* Faults are errors, and not warnings. */

    /* The findings. */
    int faults;
    bool reduces_real10, reduces_real16;
    bool gets_allocatables, gets_pointers; /* It gets whole objects with such components. */
    long undefined_indices;
};

/* These print each fault to stderr. `code` is from -fdump-tree-original, and is cut into lines. */
void fsp_screen_statements(struct fsp_screening *screening, const struct fsp_dump *dump);
void fsp_screen_calls(struct fsp_screening *screening, char *code);
/* `columns` is how many of them count in fixed form, or 0 for free form. */
void fsp_screen_source(struct fsp_screening *screening, const char *path, size_t columns);

/* Counts a fault, and starts its message. `place` is a procedure or a line. */
void fsp_screen_report(struct fsp_screening *screening, const char *place, size_t length);

bool fsp_assembly_needs_more(const struct fsp_screening *screening);

/* Writes the compiler's `assembly`, and what the findings add to it. */
void fsp_assembly_write(const struct fsp_screening *screening, const char *assembly, FILE *out);

#endif
