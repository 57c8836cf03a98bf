// Reads an environment from a Radiance picture or an EXR.
#include "base/error.h"
#include "load/image/decode.h"
#include "load/source.h"
#include "model/panorama.h"

#include <stdlib.h>

tumble_environment *tumble_environment_load(const char *path, tumble_error *error)
{
    if (!path) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "no file was named");
        return NULL;
    }
    size_t size;
    tumble_error cause;
    char *bytes = source_read_all(path, &(tumble_load_options){0}, false, &size, &cause);
    image panorama;
    const bool is_decoded =
        bytes && image_decode_panorama(&panorama, (byte_span){(uint8_t *)bytes, size}, &cause);
    free(bytes);
    if (is_decoded)
        return environment_from_panorama(panorama, error);
    error_set(error, cause.status, "%s: %s", path, cause.message);
    return NULL;
}
