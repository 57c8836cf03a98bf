#include "write/animation.h"

#include "base/error.h"

bool encode_gif(const animation *animation, output *output, tumble_error *error)
{
    (void)animation, (void)output;
    return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                     "cannot write a GIF: this build lacks the gif feature (giflib)");
}
