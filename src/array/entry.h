/* The start of a collective call. Each member checks its own arguments, and then all agree on the first failure, and
 * that they are in the same call on the same arrays. So none acts, or waits, alone.
 * Once a check has failed the later ones do nothing. Each returns whether all have passed so far. */
#ifndef FSP_ARRAY_ENTRY_H
#define FSP_ARRAY_ENTRY_H

#include "array/array.h"

enum { FSP_ENTRY_TERMS = 6 };

struct fsp_entry {
    const char *call;
    farspan_team *team;
    farspan_status status;
    bool anywhere; /* The call takes arrays in device memory. */
    int terms;
    const char *names[FSP_ENTRY_TERMS];
    uint64_t values[FSP_ENTRY_TERMS];
};

/* After false there is no team to agree with: return `entry->status`. */
bool fsp_entry_open(struct fsp_entry *entry, const char *call, const farspan_array *array);
bool fsp_entry_open_team(struct fsp_entry *entry, const char *call, farspan_team *team);

/* Those two refuse arrays in device memory. This one does not, and waits for `executor`, which may be NULL. */
bool fsp_entry_open_anywhere(struct fsp_entry *entry, const char *call, farspan_executor *executor,
                             const farspan_array *array);

/* Fails with FARSPAN_ERR_ARG unless `holds`. */
bool fsp_entry_require(struct fsp_entry *entry, bool holds, const char *format, ...) FARSPAN_PRINTF(3, 4);

enum { FSP_SAME_SHAPE = 1, FSP_SAME_TYPE = 2 };

/* `operand` is an array on the same team, and like `model` in the ways that `same` lists. */
bool fsp_entry_operand(struct fsp_entry *entry, const char *name, const farspan_array *operand,
                       const farspan_array *model, unsigned same);

/* `op` applies to the elements of `array`, and is a term. FARSPAN_REPLACE applies to records too. */
bool fsp_entry_operator(struct fsp_entry *entry, const farspan_array *array, farspan_op op, farspan_operator *result);

/* Something that all members must pass alike. */
void fsp_entry_term(struct fsp_entry *entry, const char *name, uint64_t value);

/* Checks a description, and adds its type, shape and layout as three terms. */
bool fsp_entry_spec(struct fsp_entry *entry, const farspan_array_spec *spec);

/* Collective, and a barrier. */
farspan_status fsp_entry_agree(struct fsp_entry *entry);

/* For terms that are longer than a word. */
uint64_t fsp_digest(uint64_t digest, const void *bytes, size_t len);

#endif
