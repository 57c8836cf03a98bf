// First the pieces that values are made of, then the types of value, and last the table.
#include "options/options.h"

#include "base/text.h"
#include "options/shell.h"
#include "write/decimal.h"

#include <assert.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

// Past any coordinate that a model can have, and still safe to square.
#define OPTION_MAX_NUMBER 1e30

// Reads from 1 to `limit` numbers with commas between them, up to the character `end`. Gives their
// count, or 0 when anything else is there.
static size_t read_numbers(const char *text, char end, double *numbers, size_t limit)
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

// Reads a whole number from 1 to `limit`, and gives its end or NULL.
static const char *read_count(const char *text, uint32_t limit, uint32_t *count)
{
    char *rest;
    const long long number = strtoll(text, &rest, 10);
    *count = (uint32_t)number;
    return number >= 1 && number <= limit ? rest : NULL;
}

// Finds `text` among the option's choices, in any letter case.
static bool read_choice(const option *option, const char *text, unsigned *index)
{
    for (*index = 0; option->choices[*index]; ++*index)
        if (text_equals_caseless(option->choices[*index], text))
            return true;
    return false;
}

// Writes the option's name, with a space before and after.
static void write_flag(option_use use, FILE *command)
{
    fprintf(command, " --%s ", use.option->name);
}

// Writes the numbers with every digit, and commas between them.
static void write_list(FILE *command, const double *numbers, size_t count)
{
    char text[DECIMAL_SIZE];
    for (size_t i = 0; i < count; i++)
        fprintf(command, "%s%s", i ? "," : "", decimal_format(text, numbers[i]));
}

// The kinds of value that several options take.

static bool parse_switch(option_use use, const char *text)
{
    *(bool *)use.field = true;
    return !*text;
}

static void write_switch(option_use use, FILE *command)
{
    fprintf(command, " --%s", use.option->name);
}

static const option_type SWITCH_OPTION = {parse_switch, .write = NULL};
static const option_type VIEW_SWITCH_OPTION = {parse_switch, .write = write_switch};

static bool parse_choice(option_use use, const char *text)
{
    assert(use.option->field_size == sizeof(unsigned));
    return read_choice(use.option, text, use.field);
}

static void write_choice(option_use use, FILE *command)
{
    write_flag(use, command);
    fputs(use.option->choices[*(const unsigned *)use.field], command);
}

static const option_type CHOICE_OPTION = {parse_choice, .write = write_choice};
static const option_type MODE_OPTION = {parse_choice, .write = NULL};

static bool parse_either(option_use use, const char *text)
{
    unsigned index;
    const bool is_known = read_choice(use.option, text, &index);
    *(bool *)use.field = index == 1;
    return is_known;
}

static void write_either(option_use use, FILE *command)
{
    write_flag(use, command);
    fputs(use.option->choices[*(const bool *)use.field], command);
}

static const option_type EITHER_OPTION = {parse_either, .write = write_either};

static bool parse_count(option_use use, const char *text)
{
    const char *rest = read_count(text, 100000, use.field);
    return rest && !*rest;
}

static const option_type COUNT_OPTION = {parse_count, NULL,
                                         .expected = "a whole number from 1 to 100000"};

static bool parse_text(option_use use, const char *text)
{
    *(const char **)use.field = text;
    return *text;
}

static void write_text(option_use use, FILE *command)
{
    write_flag(use, command);
    shell_write_word(command, *(const char **)use.field);
}

static const option_type PATH_OPTION = {parse_text, NULL, .expected = "a name"};
static const option_type NAME_OPTION = {parse_text, write_text, .expected = "a name"};

static bool parse_glob(option_use use, const char *text)
{
    text_list *globs = use.field;
    globs->items[globs->count++] = text;
    return true;
}

static void write_globs(option_use use, FILE *command)
{
    const text_list *globs = use.field;
    for (size_t i = 0; i < globs->count; i++) {
        write_flag(use, command);
        shell_write_word(command, globs->items[i]);
    }
}

static const option_type GLOB_OPTION = {parse_glob, .write = write_globs};

// Reads `count` numbers and no fewer. The first must be within the type's range, if it has one.
static bool read_exactly(option_use use, const char *text, double *numbers, size_t count)
{
    const option_type *type = use.option->type;
    return read_numbers(text, '\0', numbers, count) == count &&
           (type->min == type->max || (*numbers >= type->min && *numbers <= type->max));
}

static bool parse_numbers(option_use use, const char *text)
{
    return read_exactly(use, text, use.field, use.option->field_size / sizeof(double));
}

static void write_numbers(option_use use, FILE *command)
{
    write_flag(use, command);
    write_list(command, use.field, use.option->field_size / sizeof(double));
}

static const option_type VECTOR_OPTION = {parse_numbers, write_numbers,
                                          .expected = "three numbers, X,Y,Z"};

static bool parse_optional(option_use use, const char *text)
{
    optional_number *number = use.field;
    number->is_set = true;
    return read_exactly(use, text, &number->value, 1);
}

static void write_optional(option_use use, FILE *command)
{
    const optional_number *number = use.field;
    if (number->is_set) {
        write_flag(use, command);
        write_list(command, &number->value, 1);
    }
}

static const option_type ANGLE_OPTION = {parse_optional, write_optional,
                                         .expected = "a number of degrees"};

static bool parse_point(option_use use, const char *text)
{
    optional_point *point = use.field;
    point->is_set = true;
    return read_numbers(text, '\0', point->value, 3) == 3;
}

static void write_point(option_use use, FILE *command)
{
    write_flag(use, command);
    write_list(command, ((const optional_point *)use.field)->value, 3);
}

static const option_type POINT_OPTION = {parse_point, write_point,
                                         .expected = "three numbers, X,Y,Z"};

// The types of the options that have a rule of their own: a range, a syntax, or other settings that
// they override. Each serves one option.

static bool parse_cpu(option_use use, const char *text)
{
    unsigned index;
    const bool is_known = read_choice(use.option, text, &index);
    *(tumble_cpu *)use.field = TUMBLE_CPU_BASELINE + index;
    return is_known;
}

static const option_type CPU_OPTION = {parse_cpu, .write = NULL};
static const option_type ROLL_OPTION = {parse_numbers, write_numbers,
                                        .expected = "a number of degrees"};

static bool parse_eye(option_use use, const char *text)
{
    use.arguments->settings.view.has_named_view = false;
    return parse_point(use, text);
}

static const option_type EYE_OPTION = {parse_eye, write_point, .expected = "three numbers, X,Y,Z"};

static bool parse_up(option_use use, const char *text)
{
    unsigned index;
    if (!read_choice(use.option, text + (*text == '+'), &index))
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
    write_flag(use, command);
    fputs(settings_axis_name(use.field), command);
}

static const option_type UP_OPTION = {parse_up, .write = write_up};

static bool parse_view(option_use use, const char *text)
{
    unsigned index;
    if (!read_choice(use.option, text, &index))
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

static const option_type VIEW_OPTION = {parse_view, .write = NULL};

static bool parse_fov(option_use use, const char *text)
{
    view_settings *view = &use.arguments->settings.view;
    view->is_orthographic = false;
    return parse_numbers(use, text) && view->field_of_view >= 0.001 && view->field_of_view < 180;
}

static const option_type FOV_OPTION = {parse_fov, write_numbers,
                                       .expected = "degrees, from 0.001 to under 180"};

static bool parse_ortho_height(option_use use, const char *text)
{
    use.arguments->settings.view.is_orthographic = true;
    return parse_optional(use, text);
}

static const option_type ORTHO_HEIGHT_OPTION = {
    parse_ortho_height, write_optional, "a number above 0", 1 / OPTION_MAX_NUMBER, INFINITY};

static bool parse_scale(option_use use, const char *text)
{
    double *scale = use.field;
    const size_t count = read_numbers(text, '\0', scale, 3);
    if (count == 1)
        scale[1] = scale[2] = scale[0];
    return (count == 1 || count == 3) && scale[0] != 0 && scale[1] != 0 && scale[2] != 0;
}

static const option_type SCALE_OPTION = {parse_scale, write_numbers,
                                         .expected = "one number or X,Y,Z, and not 0"};

static bool parse_rotation(option_use use, const char *text)
{
    const size_t count = read_numbers(text, '\0', use.field, 4);
    use.arguments->transform.rotates_about_axis = count == 4;
    return count == 3 || (count == 4 && vector_length(vector_from(use.field)) > 0);
}

static void write_rotation(option_use use, FILE *command)
{
    write_flag(use, command);
    write_list(command, use.field, use.arguments->transform.rotates_about_axis ? 4 : 3);
}

static const option_type ROTATE_OPTION = {
    parse_rotation, write_rotation,
    .expected = "degrees as X,Y,Z, or an axis and degrees as X,Y,Z,DEG"};

static bool parse_section(option_use use, const char *text)
{
    return parse_numbers(use, text) && vector_length(vector_from(use.field)) > 0;
}

static const option_type SECTION_OPTION = {
    parse_section, write_numbers, .expected = "a plane as A,B,C,D, where A, B and C are not all 0"};

static bool parse_classes(option_use use, const char *text)
{
    double classes[TUMBLE_CLASS_COUNT];
    const size_t count = read_numbers(text, '\0', classes, TUMBLE_CLASS_COUNT);
    bool *hidden = memset(use.field, true, use.option->field_size);
    for (const double *class = classes; class < classes + count; class ++) {
        if (*class < 0 || *class >= TUMBLE_CLASS_COUNT || *class != floor(*class))
            return false;
        hidden[(size_t) * class] = false;
    }
    return count > 0;
}

static void write_classes(option_use use, FILE *command)
{
    write_flag(use, command);
    for (int class = 0, count = 0; class < TUMBLE_CLASS_COUNT; class ++)
        if (!((const bool *)use.field)[class])
            fprintf(command, "%s%d", count++ ? "," : "", class);
}

static const option_type CLASSES_OPTION = {parse_classes, write_classes,
                                           .expected = "whole numbers from 0 to 255, such as 2,6"};
static const option_type QUALITY_OPTION = {parse_numbers, write_numbers,
                                           "a share of the diagonal, from 1e-6 to 0.1", 1e-6, 0.1};
static const option_type TIME_OPTION = {parse_optional, write_optional,
                                        .expected = "a number of seconds"};
static const option_type SPEED_OPTION = {parse_numbers, write_numbers, "a factor, from 0.01 to 100",
                                         0.01, 100};

static bool parse_morph(option_use use, const char *text)
{
    const char *equals = strrchr(text, '=');
    return equals && equals > text && read_numbers(equals + 1, '\0', &(double){0}, 1) == 1 &&
           parse_glob(use, text);
}

static const option_type MORPH_OPTION = {parse_morph, write_globs,
                                         .expected = "a name and a number, such as smile=0.5"};
static const option_type RATE_OPTION = {parse_numbers, NULL, "frames a second, from 0.01 to 1000",
                                        0.01, 1000};

static bool parse_size(option_use use, const char *text)
{
    use.arguments->has_size = true;
    text = read_count(text, TUMBLE_MAX_IMAGE_SIZE, &use.arguments->width);
    if (!text || (*text != 'x' && *text != 'X'))
        return false;
    text = read_count(text + 1, TUMBLE_MAX_IMAGE_SIZE, &use.arguments->height);
    return text && !*text;
}

static void write_size(option_use use, FILE *command)
{
    write_flag(use, command);
    fprintf(command, "%ux%u", use.arguments->width, use.arguments->height);
}

static const option_type SIZE_OPTION = {parse_size, write_size,
                                        .expected = "WxH, each from 1 to 16384"};

static bool parse_label(option_use use, const char *text)
{
    label *label = &use.arguments->settings.labels[use.arguments->settings.label_count++];
    if (read_numbers(text, ':', label->position, 3) != 3)
        return false;
    label->text = strchr(text, ':') + 1;
    return true;
}

static void write_labels(option_use use, FILE *command)
{
    for (size_t i = 0; i < use.arguments->settings.label_count; i++) {
        write_flag(use, command);
        write_list(command, use.arguments->settings.labels[i].position, 3);
        fputc(':', command);
        shell_write_word(command, use.arguments->settings.labels[i].text);
    }
}

static const option_type LABEL_OPTION = {parse_label, write_labels,
                                         .expected = "a point and text, X,Y,Z:TEXT"};

static bool parse_ruler(option_use use, const char *text)
{
    ruler *ruler = &use.arguments->settings.ruler;
    for (ruler->point_count = 0; text && ruler->point_count < 3; ruler->point_count++) {
        const char *colon = strchr(text, ':');
        if (read_numbers(text, colon ? ':' : '\0', ruler->points[ruler->point_count], 3) != 3)
            return false;
        text = colon ? colon + 1 : NULL;
    }
    return !text && (ruler->point_count == 2 || ruler_circle(ruler, &(circle){0}));
}

static void write_ruler(option_use use, FILE *command)
{
    const ruler *ruler = &use.arguments->settings.ruler;
    write_flag(use, command);
    for (size_t i = 0; i < ruler->point_count; i++) {
        fputs(i > 0 ? ":" : "", command);
        write_list(command, ruler->points[i], 3);
    }
}

static const option_type RULER_OPTION = {
    parse_ruler, write_ruler, .expected = "two points, X,Y,Z:X,Y,Z, or three that are not in line"};

// The limits are part of a view only while its defects show.
static void write_limit(option_use use, FILE *command)
{
    if (use.arguments->settings.shows_defects)
        write_optional(use, command);
}

static const option_type TOLERANCE_OPTION = {parse_optional, write_limit, "a distance, 0 or more",
                                             0, INFINITY};
static const option_type DEVIATION_OPTION = {parse_optional, write_optional,
                                             "a distance, 0 or more", 0, INFINITY};
static const option_type OVERHANG_OPTION = {parse_optional, write_limit, "degrees, from 0 to 90", 0,
                                            90};
static const option_type WALL_OPTION = {parse_optional, write_limit, "a thickness above 0", DBL_MIN,
                                        INFINITY};

static bool read_color(const char *text, uint32_t *color)
{
    if (text_equals_caseless(text, "white"))
        text = "ffffff";
    else if (text_equals_caseless(text, "black"))
        text = "000000";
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
    write_flag(use, command);
    fprintf(command, color >> 24 ? "%06x" : "none", color & 0xffffff);
}

static const option_type BACKGROUND_OPTION = {
    parse_background, write_background,
    .expected = "six hexadecimal digits, RRGGBB, or white, black or none"};

static bool parse_ground(option_use use, const char *text)
{
    unsigned choice = 0;
    const bool is_known = read_choice(use.option, text, &choice);
    use.arguments->has_ground = true;
    ((tumble_look *)use.field)->ground_shadow = choice == 0;
    return is_known;
}

static void write_ground(option_use use, FILE *command)
{
    const tumble_look *look = use.field;
    const bool is_on_unasked =
        !look->draft && look->background == arguments_default().settings.look.background;
    if (look->ground_shadow == is_on_unasked)
        return;
    write_flag(use, command);
    fputs(use.option->choices[!look->ground_shadow], command);
}

static const option_type GROUND_OPTION = {parse_ground, .write = write_ground};

static bool parse_color(option_use use, const char *text)
{
    return read_color(text, &use.arguments->colors[use.arguments->color_count++]);
}

static void write_colors(option_use use, FILE *command)
{
    for (size_t i = 0; i < use.arguments->color_count; i++) {
        write_flag(use, command);
        fprintf(command, "%06x", use.arguments->colors[i] & 0xffffff);
    }
}

static const option_type COLOR_OPTION = {parse_color, write_colors,
                                         .expected = "six hexadecimal digits, RRGGBB"};

static bool parse_float(option_use use, const char *text)
{
    double value = 0;
    const bool is_number = read_exactly(use, text, &value, 1);
    *(float *)use.field = (float)value;
    return is_number;
}

static void write_float(option_use use, FILE *command)
{
    write_flag(use, command);
    fprintf(command, "%.7g", *(const float *)use.field);
}

static const option_type LIGHT_ANGLE_OPTION = {parse_float, write_float,
                                               .expected = "a number of degrees"};
static const option_type EXPOSURE_OPTION = {parse_float, write_float, "stops, from -32 to 32",
                                            -TUMBLE_MAX_EXPOSURE, TUMBLE_MAX_EXPOSURE};
static const option_type POINT_SIZE_OPTION = {parse_float, write_float, "pixels, from 1 to 64", 1,
                                              64};

// Whatever is not a preset's name is a file's.
static bool parse_environment(option_use use, const char *text)
{
    unsigned index;
    const bool is_preset = read_choice(use.option, text, &index);
    use.arguments->settings.look.preset = is_preset ? index : TUMBLE_PRESET_STUDIO;
    use.arguments->environment_path = is_preset ? NULL : text;
    return *text;
}

static void write_environment(option_use use, FILE *command)
{
    const char *path = use.arguments->environment_path;
    const tumble_preset preset = use.arguments->settings.look.preset;
    if (!path && preset == TUMBLE_PRESET_STUDIO)
        return;
    write_flag(use, command);
    unsigned index;
    fputs(path && read_choice(use.option, path, &index) ? "./" : "", command);
    shell_write_word(command, path ? path : PRESET_NAMES[preset]);
}

static const option_type ENVIRONMENT_OPTION = {parse_environment, .write = write_environment};

static bool parse_backdrop(option_use use, const char *text)
{
    tumble_look *look = use.field;
    look->backdrop = !text_equals_caseless(text, "off");
    use.field = &look->backdrop_blur;
    return !look->backdrop || parse_float(use, text);
}

static void write_backdrop(option_use use, FILE *command)
{
    tumble_look *look = use.field;
    use.field = &look->backdrop_blur;
    if (look->backdrop)
        write_float(use, command);
}

static const option_type BACKDROP_OPTION = {parse_backdrop, write_backdrop,
                                            "a blur from 0 to 1, or off", 0, 1};

#define FIELD(name) offsetof(arguments, name), sizeof((arguments *)NULL)->name
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define TERMINAL_MODES CHOICES("auto", "ascii", "blocks", "sixel", "kitty")

const char *const STYLE_NAMES[] = {"solid", "wireframe", "edges", "points", "outline", NULL};
const char *const CHANNEL_NAMES[] = {"none",     "metallic",  "roughness", "occlusion",
                                     "emission", "uv",        "facing",    "parts",
                                     "height",   "intensity", "class",     NULL};
const char *const SHADING_NAMES[] = {"studio", "headlight", "unlit", "normals", NULL};
const char *const PRESET_NAMES[] = {"studio", "daylight", "sunset", "overcast", NULL};
const char *const CPU_NAMES[] = {"baseline", "avx2", "avx512", NULL};

// clang-format off
const option OPTIONS[] = {
    {"terminal", "MODE", &MODE_OPTION, FIELD(terminal_mode),
     .help = "view in the terminal", .heading = "What to do",
     TERMINAL_MODES, .is_value_optional = true, .job = JOB_TERMINAL},
    {"print", "MODE", &MODE_OPTION, FIELD(terminal_mode),
     .help = "print one terminal frame; --size counts cells",
     TERMINAL_MODES, .is_value_optional = true, .job = JOB_PRINT},
    {"output", "FILE", &PATH_OPTION, FIELD(output),
     .help = "also -o; PNG, JPEG, WebP, GIF or MP4; - is stdout"},
    {"turntable", "N", &COUNT_OPTION, FIELD(turntable_frames),
     .help = "N frames round the model: a movie, or names with %03d"},
    {"cameras", "FILE", &PATH_OPTION, FIELD(cameras_path),
     .help = "a picture from each camera of a JSON file"},
    {"depth", "FILE", &PATH_OPTION, FIELD(depth_output),
     .help = "write each pixel's depth, as a NumPy array"},
    {"normals", "FILE", &PATH_OPTION, FIELD(normals_output),
     .help = "write each pixel's normal, as a NumPy array"},
    {"ids", "FILE", &PATH_OPTION, FIELD(ids_output),
     .help = "write each pixel's part, as a NumPy array"},
    {"camera", "FILE", &PATH_OPTION, FIELD(camera_output),
     .help = "write the camera's matrices, as JSON"},
    {"output-dir", "DIR", &PATH_OPTION, FIELD(output_folder),
     .help = "a picture of each model; the outputs become suffixes"},
    {"info", NULL, &SWITCH_OPTION, FIELD(reports_info),
     .help = "print counts, bounds, parts, materials and clips", .job = JOB_REPORT},
    {"check", NULL, &SWITCH_OPTION, FIELD(reports_check),
     .help = "print the mesh's defects; exit 3 if it has any", .job = JOB_REPORT},
    {"json", NULL, &SWITCH_OPTION, FIELD(is_json),
     .help = "print --info or --check as JSON"},
    {"benchmark", "N", &COUNT_OPTION, FIELD(benchmark_frames),
     .help = "time N frames round the model", .job = JOB_BENCHMARK},
    {"help", NULL, NULL,
     .help = "print this list", .job = JOB_HELP},
    {"version", NULL, NULL,
     .help = "print the version, instruction set and features", .job = JOB_VERSION},

    {"up", "AXIS", &UP_OPTION, FIELD(settings.view.up),
     .help = "which way is up; default auto, the model's own", .heading = "Camera",
     CHOICES("x", "y", "z", "-x", "-y", "-z", "auto")},
    {"eye", "X,Y,Z", &EYE_OPTION, FIELD(settings.view.eye),
     .help = "where the camera is"},
    {"target", "X,Y,Z", &POINT_OPTION, FIELD(settings.view.target),
     .help = "what it looks at; default the middle of the model"},
    {"roll", "DEG", &ROLL_OPTION, FIELD(settings.view.roll),
     .help = "turn the picture anticlockwise"},
    {"azimuth", "DEG", &ANGLE_OPTION, FIELD(settings.view.azimuth),
     .help = "the eye round the target; 0 is the front; default 35"},
    {"elevation", "DEG", &ANGLE_OPTION, FIELD(settings.view.elevation),
     .help = "the eye above the target; default 25"},
    {"view", "NAME", &VIEW_OPTION,
     .help = "an orthographic view, or four panes",
     CHOICES("front", "back", "left", "right", "top", "bottom", "quad")},
    {"use-camera", "NAME", &NAME_OPTION, FIELD(settings.view.camera),
     .help = "one of the file's cameras, by its name or as #2"},
    {"fov", "DEG", &FOV_OPTION, FIELD(settings.view.field_of_view),
     .help = "perspective, with this vertical angle; default 45"},
    {"ortho", NULL, &SWITCH_OPTION, FIELD(settings.view.is_orthographic),
     .help = "orthographic"},
    {"ortho-height", "H", &ORTHO_HEIGHT_OPTION, FIELD(settings.view.orthographic_height),
     .help = "orthographic, showing H units from top to bottom"},
    {"walk", NULL, &VIEW_SWITCH_OPTION, FIELD(settings.is_walking),
     .help = "stand on a floor; W A S D then walk in place of flying"},
    {"side-by-side", NULL, &VIEW_SWITCH_OPTION, FIELD(settings.is_side_by_side),
     .help = "a pane for each of two to four files, with one camera"},

    {"normalize", NULL, &VIEW_SWITCH_OPTION, FIELD(transform.normalizes),
     .help = "first, centre the bounds and make their diagonal 1", .heading = "Model"},
    {"scale", "S|X,Y,Z", &SCALE_OPTION, FIELD(transform.scale),
     .help = "then scale the model"},
    {"rotate", "X,Y,Z[,DEG]", &ROTATE_OPTION, FIELD(transform.rotation),
     .help = "then turn it about x, y and z; or DEG about an axis"},
    {"translate", "X,Y,Z", &VECTOR_OPTION, FIELD(transform.translation),
     .help = "then move it"},
    {"pivot", "X,Y,Z", &VECTOR_OPTION, FIELD(transform.pivot),
     .help = "the point that --scale and --rotate leave in place"},
    {"spread", NULL, &VIEW_SWITCH_OPTION, FIELD(transform.spreads),
     .help = "move several files apart, into rows on the ground"},
    {"faces-only", NULL, &VIEW_SWITCH_OPTION, FIELD(keeps_faces_only),
     .help = "leave out lines and points"},
    {"confine", "DIR", &NAME_OPTION, FIELD(confine),
     .help = "models may read DIR in place of their own folders"},
    {"quality", "D", &QUALITY_OPTION, FIELD(quality),
     .help = "how far CAD triangles stray, in diagonals (0.0002)"},
    {"scene", "NAME", &NAME_OPTION, FIELD(scene),
     .help = "another of a glTF's scenes, by its name or as #2"},
    {"variant", "NAME", &NAME_OPTION, FIELD(variant),
     .help = "a glTF material variant, as --info lists them"},
    {"spin", NULL, &SWITCH_OPTION, FIELD(settings.is_spinning),
     .help = "start with the model turning"},
    {"hide", "GLOB", &GLOB_OPTION, FIELD(settings.hide),
     .help = "hide the parts that match; repeatable"},
    {"only", "GLOB", &GLOB_OPTION, FIELD(settings.only),
     .help = "show only the parts that match; repeatable"},
    {"classes", "LIST", &CLASSES_OPTION, FIELD(settings.hidden_classes),
     .help = "show only these classes of a cloud, as 2,6"},
    {"section", "A,B,C,D", &SECTION_OPTION, FIELD(settings.look.section),
     .help = "cut away all that has Ax + By + Cz > D"},

    {"animation", "NAME", &NAME_OPTION, FIELD(settings.animation),
     .help = "a clip, by its name or as #2; a viewer plays it", .heading = "Motion"},
    {"time", "SECONDS", &TIME_OPTION, FIELD(settings.time),
     .help = "that moment of the clip, or of the first clip"},
    {"speed", "FACTOR", &SPEED_OPTION, FIELD(settings.speed),
     .help = "how fast a viewer or --fps plays the clip; default 1"},
    {"morph", "NAME=WEIGHT", &MORPH_OPTION, FIELD(settings.morphs),
     .help = "hold a morph target, by its name or as #2; repeatable"},
    {"fps", "N", &RATE_OPTION, FIELD(frame_rate),
     .help = "N frames a second: the whole clip, or a turntable's"},

    {"size", "WxH", &SIZE_OPTION, FIELD(has_size),
     .help = "in pixels; default 1280x720", .heading = "Look"},
    {"background", "RRGGBB", &BACKGROUND_OPTION, FIELD(settings.look.background),
     .help = "a colour, white, black, or none for transparent"},
    {"shading", "NAME", &CHOICE_OPTION, FIELD(settings.look.shading),
     .help = "how surfaces are lit; default studio",
     .choices = SHADING_NAMES},
    {"style", "NAME", &CHOICE_OPTION, FIELD(settings.look.style),
     .help = "what is drawn of each face; default solid",
     .choices = STYLE_NAMES},
    {"channel", "NAME", &CHOICE_OPTION, FIELD(settings.look.channel),
     .help = "one quantity in place of the shading",
     .choices = CHANNEL_NAMES},
    {"aa", "WHEN", &EITHER_OPTION, FIELD(settings.look.draft),
     .help = "antialiasing, occlusion and shadows; default on",
     CHOICES("on", "off")},
    {"detail", "WHAT", &CHOICE_OPTION, FIELD(settings.detail),
     .help = "auto may leave out what is under a pixel, as drags do",
     CHOICES("auto", "full")},
    {"point-size", "PIXELS", &POINT_SIZE_OPTION, FIELD(settings.look.point_size),
     .help = "default what closes the cloud's surface"},
    {"environment", "FILE", &ENVIRONMENT_OPTION, 0, sizeof(arguments),
     .help = "light from a panorama, .hdr or .exr, or a built-in one",
     .choices = PRESET_NAMES},
    {"backdrop", "BLUR", &BACKDROP_OPTION, FIELD(settings.look),
     .help = "show the environment, from sharp at 0 to 1; or off"},
    {"exposure", "STOPS", &EXPOSURE_OPTION, FIELD(settings.look.exposure),
     .help = "each stop doubles the studio's light; default 0"},
    {"lights", "WHEN", &CHOICE_OPTION, FIELD(settings.look.lights),
     .help = "the file's own lights; default auto, dimmed to suit",
     CHOICES("auto", "on", "only", "off")},
    {"light-angle", "DEG", &LIGHT_ANGLE_OPTION, FIELD(settings.look.light_angle),
     .help = "turn the studio's light about the up axis"},
    {"shadows", "WHEN", &EITHER_OPTION, FIELD(settings.look.no_shadows),
     .help = "soft shadows in stills; default on",
     CHOICES("on", "off")},
    {"ground", "WHEN", &GROUND_OPTION, FIELD(settings.look),
     .help = "ground shadow; default off with --background, --aa off",
     CHOICES("on", "off")},
    {"color", "RRGGBB", &COLOR_OPTION, FIELD(color_count),
     .help = "for what has no colour; repeatable, one for each file"},
    {"cull", "FACES", &CHOICE_OPTION, FIELD(settings.look.cull),
     .help = "which faces to drop; default auto, as the file says",
     CHOICES("auto", "none", "back")},
    {"grid", NULL, &VIEW_SWITCH_OPTION, FIELD(settings.shows_grid),
     .help = "draw a ground grid"},
    {"axes", NULL, &VIEW_SWITCH_OPTION, FIELD(settings.shows_axes),
     .help = "draw the axes in a corner"},
    {"skeleton", NULL, &VIEW_SWITCH_OPTION, FIELD(settings.shows_skeleton),
     .help = "the bones of a rig, over the model"},
    {"label", "X,Y,Z:TEXT", &LABEL_OPTION, FIELD(settings.label_count),
     .help = "draw text at a point; repeatable"},
    {"measure", "X,Y,Z:X,Y,Z", &RULER_OPTION, FIELD(settings.ruler.point_count),
     .help = "draw a ruler; a third point gives a circle's diameter"},
    {"defects", NULL, &VIEW_SWITCH_OPTION, FIELD(settings.shows_defects),
     .help = "draw the mesh's defects in colour"},

    {"tolerance", "D", &TOLERANCE_OPTION, FIELD(settings.check.tolerance),
     .help = "corners this near are one; default 1e-9 of the size", .heading = "Checking"},
    {"max-overhang", "DEG", &OVERHANG_OPTION, FIELD(settings.check.max_overhang),
     .help = "find faces that lean out more than this from upright"},
    {"min-wall", "D", &WALL_OPTION, FIELD(settings.check.min_wall),
     .help = "find walls that are thinner than this"},
    {"compare", "FILE", &NAME_OPTION, FIELD(reference_path),
     .help = "measure and colour what differs from FILE, both ways"},
    {"max-deviation", "D", &DEVIATION_OPTION, FIELD(settings.check.max_deviation),
     .help = "report the deviation; more than this is a defect"},

    {"threads", "N", &COUNT_OPTION, FIELD(renderer.threads),
     .help = "default all cores", .heading = "Processor"},
    {"cpu", "NAME", &CPU_OPTION, FIELD(renderer.cpu),
     .help = "the instruction set; default the best there is",
     .choices = CPU_NAMES},
    {0},
};
// clang-format on
