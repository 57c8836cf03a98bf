#include "base/error.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(tumble_error *error, tumble_status status, const char *format, ...)
{
    if (!error)
        return false;
    error->status = status;
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_printable(error->message, sizeof error->message, message);
    return false;
}

bool error_out_of_memory(tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_MEMORY, "out of memory");
}

tumble_status error_refuse(tumble_error *error, const char *fault)
{
    if (fault)
        error_set(error, TUMBLE_ERROR_ARGUMENT, "%s", fault);
    else
        error_out_of_memory(error);
    return fault ? TUMBLE_ERROR_ARGUMENT : TUMBLE_ERROR_MEMORY;
}
