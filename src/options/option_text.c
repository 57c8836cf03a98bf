#include "options/option_text.h"

#include "write/decimal.h"

#include <SDL_stdinc.h>
#include <stdlib.h>

size_t option_read_numbers(const char *text, char end, double *numbers, size_t limit)
{
    for (size_t count = 0; count < limit; count++) {
        char *rest;
        numbers[count] = strtod(text, &rest);
        if (rest == text || !(fabs(numbers[count]) <= OPTION_MAX_NUMBER))
            return 0;
        if (*rest != ',')
            return *rest == end ? count + 1 : 0;
        text = rest + 1;
    }
    return 0;
}

const char *option_read_count(const char *text, uint32_t limit, uint32_t *count)
{
    char *rest;
    const long long number = strtoll(text, &rest, 10);
    *count = (uint32_t)number;
    return number >= 1 && number <= limit ? rest : NULL;
}

bool option_read_choice(const option *option, const char *text, unsigned *index)
{
    for (*index = 0; option->choices[*index]; ++*index)
        if (SDL_strcasecmp(option->choices[*index], text) == 0)
            return true;
    return false;
}

void option_write_name(option_use use, FILE *command)
{
    fprintf(command, " --%s ", use.option->name);
}

void option_write_list(FILE *command, const double *numbers, size_t count)
{
    char text[DECIMAL_SIZE];
    for (size_t i = 0; i < count; i++)
        fprintf(command, "%s%s", i ? "," : "", decimal_format(text, numbers[i]));
}
