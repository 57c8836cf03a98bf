// libFuzzer's entry point for every image format.
#include "fuzz/image_trial.h"
#include "fuzz/trial.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const tumble_status status = image_trial((byte_span){bytes, size}, 1 << 18).error.status;
    if (status != TUMBLE_OK && !trial_is_refusal(status))
        abort();
    return 0;
}
