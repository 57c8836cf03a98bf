// This stands in for the terminal in a build without the `terminal` feature.
#include "terminal/terminal.h"

#include "base/error.h"

static bool refuse(const char *flag, tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                     "%s needs the `terminal` feature, which this build lacks", flag);
}

bool terminal_is_available(void)
{
    return false;
}

bool terminal_run(const arguments *arguments, const assets *assets, tumble_error *error)
{
    (void)arguments, (void)assets;
    return refuse("--terminal", error);
}

bool terminal_print(const arguments *arguments, const assets *assets, const tumble_model *model,
                    tumble_error *error)
{
    (void)arguments, (void)assets, (void)model;
    return refuse("--print", error);
}
