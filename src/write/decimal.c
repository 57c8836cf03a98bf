#include "write/decimal.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

char *decimal_format(char text[DECIMAL_SIZE], double number)
{
    assert(isfinite(number));
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, DECIMAL_SIZE, "%.*g", digits,
                 number == 0 ? 0 : number); // This keeps "-0" from being written.
        if (strtod(text, NULL) == number)
            break;
    }
    return text;
}

int decimal_places_for(double length)
{
    return length > 0 ? (int)fmin(fmax(4 - floor(log10(length)), 3), 20) : 3;
}
