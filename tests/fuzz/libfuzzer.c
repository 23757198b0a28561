/* libFuzzer's entry. FUZZ_TARGET names the target. */
#include "targets.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = getenv("FUZZ_TARGET");
    REQUIRE(target);
    fuzz(target, (struct input){data, size});
    return 0;
}
