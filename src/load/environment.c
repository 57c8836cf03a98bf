// Reads an environment from a Radiance picture or an EXR.
#include "base/error.h"
#include "load/image/decode.h"
#include "load/source.h"

#include <stdlib.h>
#include <tumble/render.h>

tumble_environment *tumble_environment_load(const char *path, tumble_error *error)
{
    if (!path) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "no file was named");
        return NULL;
    }
    size_t size;
    uint32_t width, height;
    tumble_error cause;
    char *bytes = source_read_all(path, &(tumble_load_options){0}, false, &size, &cause);
    float *pixels =
        bytes ? image_decode_light((byte_span){(uint8_t *)bytes, size}, &width, &height, &cause)
              : NULL;
    if (!pixels)
        error_set(error, cause.status, "%s: %s", path, cause.message);
    free(bytes);
    tumble_environment *environment =
        pixels ? tumble_environment_create(pixels, width, height, error) : NULL;
    free(pixels);
    return environment;
}
