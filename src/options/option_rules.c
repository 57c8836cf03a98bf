#include "options/option_rules.h"

#include "options/option_text.h"
#include "options/option_types.h"
#include "options/shell.h"

#include <string.h>

static bool parse_cpu(option_use use, const char *text)
{
    unsigned index;
    const bool is_known = option_read_choice(use.option, text, &index);
    *(tumble_cpu *)use.field = TUMBLE_CPU_BASELINE + index;
    return is_known;
}

const option_type CPU_OPTION = {parse_cpu, NULL, NULL};

const option_type ROLL_OPTION = {option_parse_numbers, option_write_numbers, "a number of degrees"};

static bool parse_eye(option_use use, const char *text)
{
    use.arguments->settings.view.has_named_view = false;
    return option_parse_point(use, text);
}

const option_type EYE_OPTION = {parse_eye, option_write_point, "three numbers, X,Y,Z"};

static bool parse_up(option_use use, const char *text)
{
    unsigned index;
    if (!option_read_choice(use.option, text + (*text == '+'), &index))
        return false;
    double *up = memset(use.field, 0, use.option->field_size);
    const bool is_automatic = strcmp(use.option->choices[index], "auto") == 0;
    use.arguments->settings.view.is_up_automatic = is_automatic;
    if (is_automatic)
        up[1] = 1;
    else
        up[index % 3] = index < 3 ? 1 : -1;
    return true;
}

static void write_up(option_use use, FILE *command)
{
    option_write_name(use, command);
    fputs(settings_axis_name(use.field), command);
}

const option_type UP_OPTION = {parse_up, write_up, NULL};

static bool parse_view(option_use use, const char *text)
{
    unsigned index;
    if (!option_read_choice(use.option, text, &index))
        return false;
    view_settings *view = &use.arguments->settings.view;
    view->is_quad = index > VIEW_BOTTOM;
    view->has_named_view = view->is_orthographic = !view->is_quad;
    if (view->has_named_view) {
        view->named_view = (camera_view)index;
        view->azimuth.is_set = view->elevation.is_set = false;
    }
    return true;
}

const option_type VIEW_OPTION = {parse_view, NULL, NULL};

static bool parse_fov(option_use use, const char *text)
{
    view_settings *view = &use.arguments->settings.view;
    view->is_orthographic = false;
    return option_parse_numbers(use, text) && view->field_of_view >= 0.001 &&
           view->field_of_view < 180;
}

const option_type FOV_OPTION = {parse_fov, option_write_numbers,
                                "degrees, from 0.001 to under 180"};

static bool parse_ortho_height(option_use use, const char *text)
{
    view_settings *view = &use.arguments->settings.view;
    view->is_orthographic = true;
    return option_parse_optional(use, text) &&
           view->orthographic_height.value >= 1 / OPTION_MAX_NUMBER;
}

const option_type ORTHO_HEIGHT_OPTION = {parse_ortho_height, option_write_optional,
                                         "a number above 0"};

static bool parse_scale(option_use use, const char *text)
{
    double *scale = use.field;
    const size_t count = option_read_numbers(text, '\0', scale, 3);
    if (count == 1)
        scale[1] = scale[2] = scale[0];
    return (count == 1 || count == 3) && scale[0] != 0 && scale[1] != 0 && scale[2] != 0;
}

const option_type SCALE_OPTION = {parse_scale, option_write_numbers,
                                  "one number or X,Y,Z, and not 0"};

static bool parse_rotation(option_use use, const char *text)
{
    const size_t count = option_read_numbers(text, '\0', use.field, 4);
    use.arguments->transform.rotates_about_axis = count == 4;
    return count == 3 || (count == 4 && vector_length(vector_from(use.field)) > 0);
}

static void write_rotation(option_use use, FILE *command)
{
    option_write_name(use, command);
    option_write_list(command, use.field, use.arguments->transform.rotates_about_axis ? 4 : 3);
}

const option_type ROTATE_OPTION = {parse_rotation, write_rotation,
                                   "degrees as X,Y,Z, or an axis and degrees as X,Y,Z,DEG"};

static bool parse_section(option_use use, const char *text)
{
    return option_parse_numbers(use, text) && vector_length(vector_from(use.field)) > 0;
}

const option_type SECTION_OPTION = {parse_section, option_write_numbers,
                                    "a plane as A,B,C,D, where A, B and C are not all 0"};

const option_type TIME_OPTION = {option_parse_optional, option_write_optional,
                                 "a number of seconds"};

static bool parse_rate(option_use use, const char *text)
{
    const double *rate = use.field;
    return option_parse_numbers(use, text) && *rate >= 0.01 && *rate <= 1000;
}

const option_type RATE_OPTION = {parse_rate, NULL, "frames a second, from 0.01 to 1000"};

static bool parse_size(option_use use, const char *text)
{
    use.arguments->has_size = true;
    text = option_read_count(text, TUMBLE_MAX_IMAGE_SIZE, &use.arguments->width);
    if (!text || (*text != 'x' && *text != 'X'))
        return false;
    text = option_read_count(text + 1, TUMBLE_MAX_IMAGE_SIZE, &use.arguments->height);
    return text && !*text;
}

static void write_size(option_use use, FILE *command)
{
    option_write_name(use, command);
    fprintf(command, "%ux%u", use.arguments->width, use.arguments->height);
}

const option_type SIZE_OPTION = {parse_size, write_size, "WxH, each from 1 to 16384"};

static bool parse_label(option_use use, const char *text)
{
    label *label = &use.arguments->settings.labels[use.arguments->settings.label_count++];
    if (option_read_numbers(text, ':', label->position, 3) != 3)
        return false;
    label->text = strchr(text, ':') + 1;
    return true;
}

static void write_labels(option_use use, FILE *command)
{
    for (size_t i = 0; i < use.arguments->settings.label_count; i++) {
        option_write_name(use, command);
        option_write_list(command, use.arguments->settings.labels[i].position, 3);
        fputc(':', command);
        shell_write_word(command, use.arguments->settings.labels[i].text);
    }
}

const option_type LABEL_OPTION = {parse_label, write_labels, "a point and text, X,Y,Z:TEXT"};

static bool parse_ruler(option_use use, const char *text)
{
    ruler *ruler = &use.arguments->settings.ruler;
    for (ruler->point_count = 0; text && ruler->point_count < 3; ruler->point_count++) {
        const char *colon = strchr(text, ':');
        if (option_read_numbers(text, colon ? ':' : '\0', ruler->points[ruler->point_count], 3) !=
            3)
            return false;
        text = colon ? colon + 1 : NULL;
    }
    return !text && (ruler->point_count == 2 || ruler_circle(ruler, &(circle){0}));
}

static void write_ruler(option_use use, FILE *command)
{
    const ruler *ruler = &use.arguments->settings.ruler;
    option_write_name(use, command);
    for (size_t i = 0; i < ruler->point_count; i++) {
        fputs(i > 0 ? ":" : "", command);
        option_write_list(command, ruler->points[i], 3);
    }
}

const option_type RULER_OPTION = {parse_ruler, write_ruler,
                                  "two points, X,Y,Z:X,Y,Z, or three that are not in line"};

static double value_of(option_use use)
{
    return ((const optional_number *)use.field)->value;
}

// The limits are part of a view only while its defects show.
static void write_limit(option_use use, FILE *command)
{
    if (use.arguments->settings.shows_defects)
        option_write_optional(use, command);
}

static bool parse_tolerance(option_use use, const char *text)
{
    return option_parse_optional(use, text) && value_of(use) >= 0;
}

const option_type TOLERANCE_OPTION = {parse_tolerance, write_limit, "a distance, 0 or more"};

static bool parse_overhang(option_use use, const char *text)
{
    return option_parse_optional(use, text) && value_of(use) >= 0 && value_of(use) <= 90;
}

const option_type OVERHANG_OPTION = {parse_overhang, write_limit, "degrees, from 0 to 90"};

static bool parse_wall(option_use use, const char *text)
{
    return option_parse_optional(use, text) && value_of(use) > 0;
}

const option_type WALL_OPTION = {parse_wall, write_limit, "a thickness above 0"};
