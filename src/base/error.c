#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(tumble_error *error, tumble_status status, const char *format, ...)
{
    if (!error)
        return false;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_out_of_memory(tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_MEMORY, "out of memory");
}
