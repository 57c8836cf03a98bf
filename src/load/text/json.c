#include "load/text/json.h"

#include "os/thread.h"

#include <errno.h>

cJSON *json_parse(const char *text, size_t size, const char **stop)
{
    // Every parse writes to a global in cJSON, and only errno tells why a parse failed.
    static mutex parsing = MUTEX_INITIALIZER;
    *stop = text;
    mutex_lock(&parsing);
    errno = 0;
    cJSON *json = cJSON_ParseWithLengthOpts(text, size + 1, stop, false);
    if (!json && errno == ENOMEM)
        *stop = NULL;
    mutex_unlock(&parsing);
    return json;
}
