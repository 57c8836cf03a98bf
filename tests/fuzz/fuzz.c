// libFuzzer's entry point, built once for each format with FUZZ_FILE_NAME.
#include "fuzz/trial.h"
#include "load/reader.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const trial trial = {FUZZ_FILE_NAME, bytes, size, .threads = 1};
    const trial_outcome outcome = trial_draw(trial, trial_variety(size));
    const tumble_status status = outcome.error.status;
    if (status != TUMBLE_OK && !trial_is_refusal(status))
        abort();
    if (trial_fingerprint(trial, 16 + size % 64) != trial_fingerprint(trial, LOAD_CHUNK_SIZE))
        abort();
    return 0;
}
