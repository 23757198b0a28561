/* The parse tree of a source file, as gfortran's -fdump-fortran-original prints it. */
#ifndef FSP_F951_DUMP_H
#define FSP_F951_DUMP_H

#include <farspan/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* A variable, procedure, type or component. Each text runs to the end of its line, and is empty if there is none. */
struct fsp_symbol {
    const char *scope, *name;
    size_t line;
    const char *type;       /* "REAL 10)", "DERIVED point)" */
    const char *attributes; /* "(VARIABLE  CODIMENSION DUMMY)" */
    const char *shape;      /* "1 [1] AS_ASSUMED_SHAPE ...": the rank, the corank and the kind of bounds. */
    const char *dummies;    /* A procedure's, with blanks between. */
    size_t component_count; /* A type's. They follow it in `symbols`. */
};

struct fsp_statement {
    const char *procedure, *text;
    size_t line;
};

struct fsp_dump {
    struct fsp_symbol *symbols;
    struct fsp_statement *statements;
    const struct fsp_symbol **sorted;
    size_t symbol_count, statement_count;
};

/* Cuts `text` into pieces, to which the dump then points. */
farspan_status fsp_dump_read(char *text, struct fsp_dump *dump);
void fsp_dump_free(struct fsp_dump *dump);

size_t fsp_name_length(const char *text);

/* Names end as fsp_name_length() says. Of several with one name, these give the one that `line` can see, or NULL. */
const struct fsp_symbol *fsp_dump_variable(const struct fsp_dump *dump, const char *scope, const char *name,
                                           size_t line);
const struct fsp_symbol *fsp_dump_procedure(const struct fsp_dump *dump, const char *name, size_t line);

/* The derived type of a variable or component, or NULL. A polymorphic one's has the declared type in `_data`. */
const struct fsp_symbol *fsp_dump_type_of(const struct fsp_dump *dump, const struct fsp_symbol *symbol);

/* Also finds an inherited one. */
const struct fsp_symbol *fsp_dump_component(const struct fsp_dump *dump, const struct fsp_symbol *type,
                                            const char *name);

bool fsp_symbol_is(const struct fsp_symbol *symbol, const char *attribute);

static inline bool fsp_symbol_is_array(const struct fsp_symbol *symbol)
{
    return *symbol->shape && *symbol->shape != '0';
}

/* What follows `prefix` if `text` starts with it, or NULL. */
static inline const char *fsp_after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

#endif
