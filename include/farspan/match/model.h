/* A detector error model in Stim's format, with its repeat blocks still folded. Read-only, so thread-safe. */
#ifndef FARSPAN_MATCH_MODEL_H
#define FARSPAN_MATCH_MODEL_H

#include <stddef.h>
#include <stdint.h>

#include "farspan/status.h"

FARSPAN_BEGIN_DECLS

typedef struct farspan_model farspan_model;

/** Reads the file or pipe at `path`. Fails with FARSPAN_ERR_IO, _FORMAT or _LIMIT, naming file, line and cause. */
FARSPAN_API farspan_status farspan_model_read(const char *path, farspan_model **model);

/** As farspan_model_read(), from `len` bytes of text. Messages call the text `name`. */
FARSPAN_API farspan_status farspan_model_parse(const char *text, size_t len, const char *name, farspan_model **model);

/** Frees `model`, which may be NULL. Graphs made from it stay valid. */
FARSPAN_API void farspan_model_destroy(farspan_model *model);

/** The numbers of detectors and observables, with every repeat counted. */
FARSPAN_API uint64_t farspan_model_detectors(const farspan_model *model);
FARSPAN_API uint64_t farspan_model_observables(const farspan_model *model);

/** Returns how many coordinates `detector` has, and writes the first `capacity` of them. */
FARSPAN_API size_t farspan_model_coordinates(const farspan_model *model, uint64_t detector, size_t capacity,
                                             double *coordinates);

FARSPAN_END_DECLS
#endif
