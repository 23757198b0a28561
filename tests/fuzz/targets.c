#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void fuzz(const char *target, struct input input)
{
    farspan_shot_format format;
    if (strcmp(target, "model") == 0) {
        fuzz_model(input);
    } else if (strcmp(target, "npy") == 0) {
        fuzz_npy(input);
    } else if (strcmp(target, "settings") == 0) {
        fuzz_settings(input);
    } else {
        REQUIRE(farspan_shot_format_parse(target, &format) == FARSPAN_OK);
        fuzz_shots(format, input);
    }
}

void broken(const char *file, int line, const char *condition)
{
    (void)fprintf(stderr, "%s:%d: false: %s\nThe last error: %s\n", file, line, condition, farspan_last_error());
    abort();
}

uint8_t take_byte(struct input *input)
{
    if (input->size == 0)
        return 0;
    input->size--;
    return *input->data++;
}

int file_of(struct input input)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && pwrite(fd, input.data, input.size, 0) == (ssize_t)input.size);
    return fd;
}
