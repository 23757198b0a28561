/* The fuzz targets. Each takes any bytes, and aborts if a parser breaks a promise. */
#ifndef FSP_FUZZ_TARGETS_H
#define FSP_FUZZ_TARGETS_H

#include <farspan/match/shots.h>

struct input {
    const uint8_t *data;
    size_t size;
};

void fuzz_model(struct input input);
void fuzz_shots(farspan_shot_format format, struct input input);
void fuzz_npy(struct input input);
void fuzz_settings(struct input input);

/* `target` is model, npy, settings or the name of a shot format. */
void fuzz(const char *target, struct input input);

#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))
_Noreturn void broken(const char *file, int line, const char *condition);

/* Takes the first byte, or gives 0 if there is none. */
uint8_t take_byte(struct input *input);

/* A regular file with no name that holds `input`, and stands at its start. The caller closes it. */
int file_of(struct input input);

#endif
