#include "write/animation.h"

#include "base/error.h"

bool gif_save(const animation *animation, const char *path, tumble_error *error)
{
    (void)animation;
    return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                     "cannot write %s: this build lacks the gif feature (giflib)", path);
}
