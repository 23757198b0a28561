/* Statements that a version of gfortran compiles into wrong calls, with nothing for the library to notice. */
#ifndef FSP_F951_FAULTS_H
#define FSP_F951_FAULTS_H

#include "dump.h"

enum { FSP_ACCESSORS_VERSION = 15 }; /* The first that compiles an access into a function. */

struct fsp_screening {
    const char *file;
    int version;
    bool strict; /* Faults are errors, and not warnings. */

    /* The findings. */
    int faults;
    bool reduces_real10, reduces_real16;
    bool gets_allocatables, gets_pointers; /* It gets whole objects with such components. */
};

/* These print each fault to stderr. `code` is from -fdump-tree-original, and is cut into lines. */
void fsp_screen_statements(struct fsp_screening *screening, const struct fsp_dump *dump);
void fsp_screen_calls(struct fsp_screening *screening, char *code);
/* `columns` is how many of them count in fixed form, or 0 for free form. */
void fsp_screen_source(struct fsp_screening *screening, const char *path, size_t columns);

/* Counts a fault, and starts its message. `place` is a procedure or a line. */
void fsp_screen_report(struct fsp_screening *screening, const char *place, size_t length);

#endif
