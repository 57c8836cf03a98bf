#include <tumble/common.h>

uint32_t tumble_version(void)
{
    return TUMBLE_VERSION;
}
