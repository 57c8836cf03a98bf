// First the pieces that values are made of, then how each kind is parsed and written, and last the
// table.
#include "options/options.h"

#include "base/text.h"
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

// Gives the place of `text` among the option's choices, in any letter case, or else -1.
static int find_choice(const option *option, const char *text)
{
    for (int index = 0; option->choices[index]; index++)
        if (text_equals_caseless(option->choices[index], text))
            return index;
    return -1;
}

static const char PLAIN[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:@_";

// Counts the bytes from here on that can stand between single quotes.
static size_t quotable_length(const char *text)
{
    size_t length = 0;
    while (text[length] != '\'' && text_printable_length(text + length))
        length += text_printable_length(text + length);
    return length;
}

void shell_write_word(FILE *stream, const char *text)
{
    if (!text[strspn(text, PLAIN)]) {
        fputs(*text ? text : "''", stream);
        return;
    }
    while (*text) {
        const size_t length = quotable_length(text);
        if (length > 0)
            fprintf(stream, "'%.*s'", (int)length, text);
        else if (*text == '\'')
            fputs("\\'", stream);
        else if (*text == '\n') // The form below, which more shells know, would drop it.
            fputs("$'\\n'", stream);
        else
            fprintf(stream, "\"$(printf '\\%03o')\"", (unsigned char)*text);
        text += length > 0 ? length : 1;
    }
}

// Writes the option's name, with a space before and after. Gives `command`, for the value.
static FILE *write_flag(option_use use, FILE *command)
{
    fprintf(command, " --%s ", use.option->name);
    return command;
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

static bool parse_choice(option_use use, const char *text)
{
    assert(use.option->field_size == sizeof(unsigned));
    return (*(int *)use.field = find_choice(use.option, text)) >= 0;
}

static void write_choice(option_use use, FILE *command)
{
    fputs(use.option->choices[*(const unsigned *)use.field], write_flag(use, command));
}

static bool parse_either(option_use use, const char *text)
{
    *(bool *)use.field = find_choice(use.option, text) == 1;
    return find_choice(use.option, text) >= 0;
}

static void write_either(option_use use, FILE *command)
{
    fputs(use.option->choices[*(const bool *)use.field], write_flag(use, command));
}

static bool parse_count(option_use use, const char *text)
{
    const char *rest = read_count(text, 100000, use.field);
    return rest && !*rest;
}

static bool parse_text(option_use use, const char *text)
{
    *(const char **)use.field = text;
    return *text;
}

static void write_text(option_use use, FILE *command)
{
    shell_write_word(write_flag(use, command), *(const char **)use.field);
}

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
        shell_write_word(write_flag(use, command), globs->items[i]);
    }
}

// Reads `count` numbers and no fewer. The first must be within the option's range, if it has one.
static bool read_exactly(option_use use, const char *text, double *numbers, size_t count)
{
    const double min = use.option->min, max = use.option->max;
    return read_numbers(text, '\0', numbers, count) == count &&
           (min == max || (*numbers >= min && *numbers <= max));
}

static bool parse_numbers(option_use use, const char *text)
{
    return read_exactly(use, text, use.field, use.option->field_size / sizeof(double));
}

static void write_numbers(option_use use, FILE *command)
{
    write_list(write_flag(use, command), use.field, use.option->field_size / sizeof(double));
}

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
        write_list(write_flag(use, command), &number->value, 1);
    }
}

static bool parse_point(option_use use, const char *text)
{
    optional_point *point = use.field;
    point->is_set = true;
    return read_numbers(text, '\0', point->value, 3) == 3;
}

static void write_point(option_use use, FILE *command)
{
    write_list(write_flag(use, command), ((const optional_point *)use.field)->value, 3);
}

// The options that have a rule of their own: a syntax, or other settings that they override.

static bool parse_cpu(option_use use, const char *text)
{
    const int index = find_choice(use.option, text);
    *(tumble_cpu *)use.field = (tumble_cpu)(TUMBLE_CPU_BASELINE + index);
    return index >= 0;
}

static bool parse_eye(option_use use, const char *text)
{
    use.arguments->settings.view.has_named_view = false;
    return parse_point(use, text);
}

static bool parse_up(option_use use, const char *text)
{
    const int index = find_choice(use.option, text + (*text == '+'));
    if (index < 0)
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
    fputs(settings_axis_name(use.field), write_flag(use, command));
}

static bool parse_view(option_use use, const char *text)
{
    const int index = find_choice(use.option, text);
    if (index < 0)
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

static bool parse_fov(option_use use, const char *text)
{
    view_settings *view = &use.arguments->settings.view;
    view->is_orthographic = false;
    return parse_numbers(use, text) && view->field_of_view >= 0.001 && view->field_of_view < 180;
}

static bool parse_ortho_height(option_use use, const char *text)
{
    use.arguments->settings.view.is_orthographic = true;
    return parse_optional(use, text);
}

static bool parse_scale(option_use use, const char *text)
{
    double *scale = use.field;
    const size_t count = read_numbers(text, '\0', scale, 3);
    if (count == 1)
        scale[1] = scale[2] = scale[0];
    return (count == 1 || count == 3) && scale[0] != 0 && scale[1] != 0 && scale[2] != 0;
}

static bool parse_rotation(option_use use, const char *text)
{
    const size_t count = read_numbers(text, '\0', use.field, 4);
    use.arguments->transform.rotates_about_axis = count == 4;
    return count == 3 || (count == 4 && vector_length(vector_from(use.field)) > 0);
}

static void write_rotation(option_use use, FILE *command)
{
    write_list(write_flag(use, command), use.field,
               use.arguments->transform.rotates_about_axis ? 4 : 3);
}

static bool parse_section(option_use use, const char *text)
{
    return parse_numbers(use, text) && vector_length(vector_from(use.field)) > 0;
}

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

static bool parse_morph(option_use use, const char *text)
{
    const char *equals = strrchr(text, '=');
    return equals && equals > text && read_numbers(equals + 1, '\0', &(double){0}, 1) == 1 &&
           parse_glob(use, text);
}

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
    fprintf(write_flag(use, command), "%ux%u", use.arguments->width, use.arguments->height);
}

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
        write_list(write_flag(use, command), use.arguments->settings.labels[i].position, 3);
        fputc(':', command);
        shell_write_word(command, use.arguments->settings.labels[i].text);
    }
}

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

// The limits are part of a view only while its defects show.
static void write_limit(option_use use, FILE *command)
{
    if (use.arguments->settings.shows_defects)
        write_optional(use, command);
}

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
    fprintf(write_flag(use, command), color >> 24 ? "%06x" : "none", color & 0xffffff);
}

static bool parse_ground(option_use use, const char *text)
{
    use.arguments->has_ground = true;
    ((tumble_look *)use.field)->ground_shadow = find_choice(use.option, text) == 0;
    return find_choice(use.option, text) >= 0;
}

static void write_ground(option_use use, FILE *command)
{
    const tumble_look *look = use.field;
    const bool is_on_unasked =
        !look->draft && look->background == arguments_default().settings.look.background;
    if (look->ground_shadow != is_on_unasked)
        fputs(use.option->choices[!look->ground_shadow], write_flag(use, command));
}

static bool parse_color(option_use use, const char *text)
{
    return read_color(text, &use.arguments->colors[use.arguments->color_count++]);
}

static void write_colors(option_use use, FILE *command)
{
    for (size_t i = 0; i < use.arguments->color_count; i++) {
        fprintf(write_flag(use, command), "%06x", use.arguments->colors[i] & 0xffffff);
    }
}

static bool parse_float(option_use use, const char *text)
{
    double value = 0;
    const bool is_number = read_exactly(use, text, &value, 1);
    *(float *)use.field = (float)value;
    return is_number;
}

static void write_float(option_use use, FILE *command)
{
    fprintf(write_flag(use, command), "%.7g", *(const float *)use.field);
}

// Whatever is not a preset's name is a file's.
static bool parse_environment(option_use use, const char *text)
{
    const int preset = find_choice(use.option, text);
    use.arguments->settings.look.preset = preset < 0 ? TUMBLE_PRESET_STUDIO : (tumble_preset)preset;
    use.arguments->environment_path = preset < 0 ? text : NULL;
    return *text;
}

static void write_environment(option_use use, FILE *command)
{
    const char *path = use.arguments->environment_path;
    const tumble_preset preset = use.arguments->settings.look.preset;
    if (!path && preset == TUMBLE_PRESET_STUDIO)
        return;
    fputs(path && find_choice(use.option, path) >= 0 ? "./" : "", write_flag(use, command));
    shell_write_word(command, path ? path : PRESET_NAMES[preset]);
}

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

#define FIELD(name) offsetof(arguments, name), sizeof((arguments *)NULL)->name
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define THREE_NUMBERS "three numbers, X,Y,Z"
#define DEGREES "a number of degrees"
#define COUNT parse_count, NULL, "a whole number from 1 to 100000"
#define PATH parse_text, NULL, "a name"
#define NAME parse_text, write_text, "a name"
#define VIEW_SWITCH parse_switch, write_switch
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
    {"terminal", "MODE", FIELD(terminal_mode), parse_choice,
     .help = "view in the terminal", .heading = "What to do",
     TERMINAL_MODES, .is_value_optional = true, .job = JOB_TERMINAL},
    {"print", "MODE", FIELD(terminal_mode), parse_choice,
     .help = "print one terminal frame; --size counts cells",
     TERMINAL_MODES, .is_value_optional = true, .job = JOB_PRINT},
    {"output", "FILE", FIELD(outputs[PICTURE_OUTPUT]), PATH,
     .help = "also -o; PNG, JPEG, WebP, GIF or MP4; - is stdout"},
    {"turntable", "N", FIELD(turntable_frames), COUNT,
     .help = "N frames round the model: a movie, or names with %03d"},
    {"cameras", "FILE", FIELD(cameras_path), PATH,
     .help = "a picture from each camera of a JSON file"},
    {"depth", "FILE", FIELD(outputs[DEPTH_OUTPUT]), PATH,
     .help = "write each pixel's depth, as a NumPy array"},
    {"normals", "FILE", FIELD(outputs[NORMALS_OUTPUT]), PATH,
     .help = "write each pixel's normal, as a NumPy array"},
    {"ids", "FILE", FIELD(outputs[IDS_OUTPUT]), PATH,
     .help = "write each pixel's part, as a NumPy array"},
    {"camera", "FILE", FIELD(outputs[CAMERA_OUTPUT]), PATH,
     .help = "write the camera's matrices, as JSON"},
    {"output-dir", "DIR", FIELD(output_folder), PATH,
     .help = "a picture of each model; the outputs become suffixes"},
    {"info", NULL, FIELD(reports_info), parse_switch,
     .help = "print counts, bounds, parts, materials and clips", .job = JOB_REPORT},
    {"check", NULL, FIELD(reports_check), parse_switch,
     .help = "print the mesh's defects; exit 3 if it has any", .job = JOB_REPORT},
    {"json", NULL, FIELD(is_json), parse_switch,
     .help = "print --info or --check as JSON"},
    {"benchmark", "N", FIELD(benchmark_frames), COUNT,
     .help = "time N frames round the model", .job = JOB_BENCHMARK},
    {"help", NULL,
     .help = "print this list", .job = JOB_HELP},
    {"version", NULL,
     .help = "print the version, instruction set and features", .job = JOB_VERSION},

    {"up", "AXIS", FIELD(settings.view.up), parse_up, write_up,
     .help = "which way is up; default auto, the model's own", .heading = "Camera",
     CHOICES("x", "y", "z", "-x", "-y", "-z", "auto")},
    {"eye", "X,Y,Z", FIELD(settings.view.eye), parse_eye, write_point, THREE_NUMBERS,
     .help = "where the camera is"},
    {"target", "X,Y,Z", FIELD(settings.view.target), parse_point, write_point, THREE_NUMBERS,
     .help = "what it looks at; default the middle of the model"},
    {"roll", "DEG", FIELD(settings.view.roll), parse_numbers, write_numbers, DEGREES,
     .help = "turn the picture anticlockwise"},
    {"azimuth", "DEG", FIELD(settings.view.azimuth), parse_optional, write_optional, DEGREES,
     .help = "the eye round the target; 0 is the front; default 35"},
    {"elevation", "DEG", FIELD(settings.view.elevation), parse_optional, write_optional, DEGREES,
     .help = "the eye above the target; default 25"},
    {"view", "NAME", 0, 0, parse_view,
     .help = "an orthographic view, or four panes",
     CHOICES("front", "back", "left", "right", "top", "bottom", "quad")},
    {"use-camera", "NAME", FIELD(settings.view.camera), NAME,
     .help = "one of the file's cameras, by its name or as #2"},
    {"fov", "DEG", FIELD(settings.view.field_of_view), parse_fov, write_numbers,
     "degrees, from 0.001 to under 180",
     .help = "perspective, with this vertical angle; default 45"},
    {"ortho", NULL, FIELD(settings.view.is_orthographic), parse_switch,
     .help = "orthographic"},
    {"ortho-height", "H", FIELD(settings.view.orthographic_height),
     parse_ortho_height, write_optional, "a number above 0", 1 / OPTION_MAX_NUMBER, INFINITY,
     .help = "orthographic, showing H units from top to bottom"},
    {"walk", NULL, FIELD(settings.is_walking), VIEW_SWITCH,
     .help = "stand on a floor; W A S D then walk in place of flying"},
    {"side-by-side", NULL, FIELD(settings.is_side_by_side), VIEW_SWITCH,
     .help = "a pane for each of two to four files, with one camera"},

    {"normalize", NULL, FIELD(transform.normalizes), VIEW_SWITCH,
     .help = "first, centre the bounds and make their diagonal 1", .heading = "Model"},
    {"scale", "S|X,Y,Z", FIELD(transform.scale), parse_scale, write_numbers,
     "one number or X,Y,Z, and not 0",
     .help = "then scale the model"},
    {"rotate", "X,Y,Z[,DEG]", FIELD(transform.rotation), parse_rotation, write_rotation,
     "degrees as X,Y,Z, or an axis and degrees as X,Y,Z,DEG",
     .help = "then turn it about x, y and z; or DEG about an axis"},
    {"translate", "X,Y,Z", FIELD(transform.translation), parse_numbers, write_numbers,
     THREE_NUMBERS,
     .help = "then move it"},
    {"pivot", "X,Y,Z", FIELD(transform.pivot), parse_numbers, write_numbers, THREE_NUMBERS,
     .help = "the point that --scale and --rotate leave in place"},
    {"spread", NULL, FIELD(transform.spreads), VIEW_SWITCH,
     .help = "move several files apart, into rows on the ground"},
    {"faces-only", NULL, FIELD(keeps_faces_only), VIEW_SWITCH,
     .help = "leave out lines and points"},
    {"confine", "DIR", FIELD(confine), NAME,
     .help = "models may read DIR in place of their own folders"},
    {"quality", "D", FIELD(quality), parse_numbers, write_numbers,
     "a share of the diagonal, from 1e-6 to 0.1", 1e-6, 0.1,
     .help = "how far CAD triangles stray, in diagonals (0.0002)"},
    {"scene", "NAME", FIELD(scene), NAME,
     .help = "another of a glTF's scenes, by its name or as #2"},
    {"variant", "NAME", FIELD(variant), NAME,
     .help = "a glTF material variant, as --info lists them"},
    {"spin", NULL, FIELD(settings.is_spinning), parse_switch,
     .help = "start with the model turning"},
    {"hide", "GLOB", FIELD(settings.hide), parse_glob, write_globs,
     .help = "hide the parts that match; repeatable"},
    {"only", "GLOB", FIELD(settings.only), parse_glob, write_globs,
     .help = "show only the parts that match; repeatable"},
    {"classes", "LIST", FIELD(settings.hidden_classes), parse_classes, write_classes,
     "whole numbers from 0 to 255, such as 2,6",
     .help = "show only these classes of a cloud, as 2,6"},
    {"section", "A,B,C,D", FIELD(settings.look.section), parse_section, write_numbers,
     "a plane as A,B,C,D, where A, B and C are not all 0",
     .help = "cut away all that has Ax + By + Cz > D"},

    {"animation", "NAME", FIELD(settings.animation), NAME,
     .help = "a clip, by its name or as #2; a viewer plays it", .heading = "Motion"},
    {"time", "SECONDS", FIELD(settings.time), parse_optional, write_optional, "a number of seconds",
     .help = "that moment of the clip, or of the first clip"},
    {"speed", "FACTOR", FIELD(settings.speed), parse_numbers, write_numbers,
     "a factor, from 0.01 to 100", 0.01, 100,
     .help = "how fast a viewer or --fps plays the clip; default 1"},
    {"morph", "NAME=WEIGHT", FIELD(settings.morphs), parse_morph, write_globs,
     "a name and a number, such as smile=0.5",
     .help = "hold a morph target, by its name or as #2; repeatable"},
    {"fps", "N", FIELD(frame_rate), parse_numbers, NULL,
     "frames a second, from 0.01 to 1000", 0.01, 1000,
     .help = "N frames a second: the whole clip, or a turntable's"},

    {"size", "WxH", FIELD(has_size), parse_size, write_size, "WxH, each from 1 to 16384",
     .help = "in pixels; default 1280x720", .heading = "Look"},
    {"background", "RRGGBB", FIELD(settings.look.background), parse_background, write_background,
     "six hexadecimal digits, RRGGBB, or white, black or none",
     .help = "a colour, white, black, or none for transparent"},
    {"shading", "NAME", FIELD(settings.look.shading), parse_choice, write_choice,
     .help = "how surfaces are lit; default studio",
     .choices = SHADING_NAMES},
    {"style", "NAME", FIELD(settings.look.style), parse_choice, write_choice,
     .help = "what is drawn of each face; default solid",
     .choices = STYLE_NAMES},
    {"channel", "NAME", FIELD(settings.look.channel), parse_choice, write_choice,
     .help = "one quantity in place of the shading",
     .choices = CHANNEL_NAMES},
    {"aa", "WHEN", FIELD(settings.look.draft), parse_either, write_either,
     .help = "antialiasing, occlusion and shadows; default on",
     CHOICES("on", "off")},
    {"detail", "WHAT", FIELD(settings.detail), parse_choice, write_choice,
     .help = "auto may leave out what is under a pixel, as drags do",
     CHOICES("auto", "full")},
    {"point-size", "PIXELS", FIELD(settings.look.point_size), parse_float, write_float,
     "pixels, from 1 to 64", 1, 64,
     .help = "default what closes the cloud's surface"},
    {"environment", "FILE", 0, sizeof(arguments), parse_environment, write_environment,
     .help = "light from a panorama, .hdr or .exr, or a built-in one",
     .choices = PRESET_NAMES},
    {"backdrop", "BLUR", FIELD(settings.look), parse_backdrop, write_backdrop,
     "a blur from 0 to 1, or off", 0, 1,
     .help = "show the environment, from sharp at 0 to 1; or off"},
    {"exposure", "STOPS", FIELD(settings.look.exposure), parse_float, write_float,
     "stops, from -32 to 32", -TUMBLE_MAX_EXPOSURE, TUMBLE_MAX_EXPOSURE,
     .help = "each stop doubles the studio's light; default 0"},
    {"lights", "WHEN", FIELD(settings.look.lights), parse_choice, write_choice,
     .help = "the file's own lights; default auto, dimmed to suit",
     CHOICES("auto", "on", "only", "off")},
    {"light-angle", "DEG", FIELD(settings.look.light_angle), parse_float, write_float, DEGREES,
     .help = "turn the studio's light about the up axis"},
    {"shadows", "WHEN", FIELD(settings.look.no_shadows), parse_either, write_either,
     .help = "soft shadows in stills; default on",
     CHOICES("on", "off")},
    {"ground", "WHEN", FIELD(settings.look), parse_ground, write_ground,
     .help = "ground shadow; default off with --background, --aa off",
     CHOICES("on", "off")},
    {"color", "RRGGBB", FIELD(color_count), parse_color, write_colors,
     "six hexadecimal digits, RRGGBB",
     .help = "for what has no colour; repeatable, one for each file"},
    {"cull", "FACES", FIELD(settings.look.cull), parse_choice, write_choice,
     .help = "which faces to drop; default auto, as the file says",
     CHOICES("auto", "none", "back")},
    {"grid", NULL, FIELD(settings.shows_grid), VIEW_SWITCH,
     .help = "draw a ground grid"},
    {"axes", NULL, FIELD(settings.shows_axes), VIEW_SWITCH,
     .help = "draw the axes in a corner"},
    {"skeleton", NULL, FIELD(settings.shows_skeleton), VIEW_SWITCH,
     .help = "the bones of a rig, over the model"},
    {"label", "X,Y,Z:TEXT", FIELD(settings.label_count), parse_label, write_labels,
     "a point and text, X,Y,Z:TEXT",
     .help = "draw text at a point; repeatable"},
    {"measure", "X,Y,Z:X,Y,Z", FIELD(settings.ruler.point_count), parse_ruler, write_ruler,
     "two points, X,Y,Z:X,Y,Z, or three that are not in line",
     .help = "draw a ruler; a third point gives a circle's diameter"},
    {"defects", NULL, FIELD(settings.shows_defects), VIEW_SWITCH,
     .help = "draw the mesh's defects in colour"},

    {"tolerance", "D", FIELD(settings.check.tolerance), parse_optional, write_limit,
     "a distance, 0 or more", 0, INFINITY,
     .help = "corners this near are one; default 1e-9 of the size", .heading = "Checking"},
    {"max-overhang", "DEG", FIELD(settings.check.max_overhang), parse_optional, write_limit,
     "degrees, from 0 to 90", 0, 90,
     .help = "find faces that lean out more than this from upright"},
    {"min-wall", "D", FIELD(settings.check.min_wall), parse_optional, write_limit,
     "a thickness above 0", DBL_MIN, INFINITY,
     .help = "find walls that are thinner than this"},
    {"compare", "FILE", FIELD(reference_path), NAME,
     .help = "measure and colour what differs from FILE, both ways"},
    {"max-deviation", "D", FIELD(settings.check.max_deviation), parse_optional, write_optional,
     "a distance, 0 or more", 0, INFINITY,
     .help = "report the deviation; more than this is a defect"},

    {"threads", "N", FIELD(renderer.threads), COUNT,
     .help = "default all cores", .heading = "Processor"},
    {"cpu", "NAME", FIELD(renderer.cpu), parse_cpu,
     .help = "the instruction set; default the best there is",
     .choices = CPU_NAMES},
    {0},
};
// clang-format on
