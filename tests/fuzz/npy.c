/* The input is a .npy file. It is refused by name, or it loads. Its dictionary is also parsed alone, so that no length
 * has to be right, and must then give the same array after being written out again. */
#include "targets.h"

#include "array/npy/header.h"

#include <farspan.h>
#include <farspan/npy.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PREAMBLE = 10 };

static void rewrite(const struct fsp_npy_header *header)
{
    farspan_array array = {.spec = header->spec, .ndims = header->spec.ndims};
    array.element = array.spec.record_size ? array.spec.record_size : farspan_type_size(array.spec.type);
    array.size = header->size / array.element;
    char text[FSP_NPY_WRITTEN_SIZE + 1] = {0};
    struct fsp_npy_header written, again;
    fsp_npy_format(&array, header->fortran ? FARSPAN_NPY_FORTRAN_ORDER : FARSPAN_NPY_BIG_ENDIAN, &written, text);
    REQUIRE(written.start <= FSP_NPY_WRITTEN_SIZE && fsp_npy_parse(text + PREAMBLE, &again) == FARSPAN_OK);
    REQUIRE(again.fortran == header->fortran && again.size == header->size && again.swap == written.swap);
    REQUIRE(again.spec.type == array.spec.type && again.spec.record_size == array.spec.record_size);
    REQUIRE(again.spec.ndims == array.ndims && !memcmp(again.spec.shape, array.spec.shape, sizeof again.spec.shape));
}

static void parse_dictionary(struct input input)
{
    char *text = strndup((const char *)input.data + PREAMBLE, input.size - PREAMBLE);
    struct fsp_npy_header header;
    REQUIRE(text);
    if (fsp_npy_parse(text, &header) == FARSPAN_OK)
        rewrite(&header);
    free(text);
}

static void finalize(void)
{
    REQUIRE(farspan_finalize() == FARSPAN_OK);
}

static void load(const char *path)
{
    static bool started;
    if (!started)
        REQUIRE(farspan_init() == FARSPAN_OK && atexit(finalize) == 0);
    started = true;
    farspan_array *array;
    REQUIRE(farspan_npy_load(farspan_team_world(), path, NULL, &array) == FARSPAN_OK);
    REQUIRE(farspan_array_destroy(array) == FARSPAN_OK);
}

void fuzz_npy(struct input input)
{
    if (input.size > PREAMBLE)
        parse_dictionary(input);
    int fd = file_of(input);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    farspan_array_spec spec;
    farspan_status status = farspan_npy_describe(path, &spec);
    if (status)
        REQUIRE((status == FARSPAN_ERR_FORMAT || status == FARSPAN_ERR_UNSUPPORTED) &&
                strstr(farspan_last_error(), path));
    else
        load(path);
    REQUIRE(close(fd) == 0);
}
