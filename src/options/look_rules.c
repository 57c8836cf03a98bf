#include "options/look_rules.h"

#include "options/option_text.h"

#include <stdlib.h>
#include <string.h>

static bool read_color(const char *text, uint32_t *color)
{
    text += *text == '#';
    *color = 0xff000000 | (uint32_t)strtoul(text, NULL, 16);
    return strspn(text, "0123456789abcdefABCDEF") == 6 && !text[6];
}

// Whoever names a background is likely to key it out, and wants no shadow on it.
static bool parse_background(option_use use, const char *text)
{
    use.arguments->has_background = true;
    use.arguments->settings.look.ground_shadow &= use.arguments->has_ground;
    *(uint32_t *)use.field = 0;
    return strcmp(text, "none") == 0 || read_color(text, use.field);
}

static void write_background(option_use use, FILE *command)
{
    const uint32_t color = *(const uint32_t *)use.field;
    option_write_name(use, command);
    fprintf(command, color >> 24 ? "%06x" : "none", color & 0xffffff);
}

const option_type BACKGROUND_OPTION = {parse_background, write_background,
                                       "six hexadecimal digits, RRGGBB, or none"};

static bool parse_ground(option_use use, const char *text)
{
    unsigned choice = 0;
    const bool is_known = option_read_choice(use.option, text, &choice);
    use.arguments->has_ground = true;
    ((tumble_look *)use.field)->ground_shadow = choice == 0;
    return is_known;
}

static void write_ground(option_use use, FILE *command)
{
    const tumble_look *look = use.field;
    const bool is_on_unasked = look->background == arguments_default().settings.look.background;
    if (look->ground_shadow == is_on_unasked)
        return;
    option_write_name(use, command);
    fputs(use.option->choices[!look->ground_shadow], command);
}

const option_type GROUND_OPTION = {parse_ground, write_ground, NULL};

static bool parse_color(option_use use, const char *text)
{
    return read_color(text, &use.arguments->colors[use.arguments->color_count++]);
}

static void write_colors(option_use use, FILE *command)
{
    for (size_t i = 0; i < use.arguments->color_count; i++) {
        option_write_name(use, command);
        fprintf(command, "%06x", use.arguments->colors[i] & 0xffffff);
    }
}

const option_type COLOR_OPTION = {parse_color, write_colors, "six hexadecimal digits, RRGGBB"};

static bool parse_float(option_use use, const char *text)
{
    double value = 0;
    const bool is_number = option_read_numbers(text, '\0', &value, 1) == 1;
    *(float *)use.field = (float)value;
    return is_number;
}

static void write_float(option_use use, FILE *command)
{
    option_write_name(use, command);
    fprintf(command, "%.7g", *(const float *)use.field);
}

const option_type LIGHT_ANGLE_OPTION = {parse_float, write_float, "a number of degrees"};

static bool parse_exposure(option_use use, const char *text)
{
    return parse_float(use, text) && fabsf(*(const float *)use.field) <= TUMBLE_MAX_EXPOSURE;
}

const option_type EXPOSURE_OPTION = {parse_exposure, write_float, "stops, from -32 to 32"};

static bool parse_point_size(option_use use, const char *text)
{
    const float *size = use.field;
    return parse_float(use, text) && *size >= 1 && *size <= 64;
}

const option_type POINT_SIZE_OPTION = {parse_point_size, write_float, "pixels, from 1 to 64"};
