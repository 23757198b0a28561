/* fuzz-replay TARGET FILE...: gives each file to a target, after printing its name. It needs no libFuzzer. */
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    for (int k = 2; k < argc; k++) {
        REQUIRE(puts(argv[k]) >= 0 && fflush(stdout) == 0);
        struct stat about;
        FILE *file = fopen(argv[k], "rb");
        REQUIRE(file && fstat(fileno(file), &about) == 0);
        size_t size = (size_t)about.st_size;
        uint8_t *data = malloc(size ? size : 1);
        REQUIRE(data && fread(data, 1, size, file) == size && fclose(file) == 0);
        fuzz(argv[1], (struct input){data, size});
        free(data);
    }
    return argc > 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
