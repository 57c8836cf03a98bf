#include "viewer/option_types.h"

#define FIELD(name) offsetof(settings, name), sizeof((settings *)NULL)->name
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define TERMINAL_MODES CHOICES("auto", "ascii", "blocks", "sixel", "kitty")

const char *const STYLE_NAMES[] = {"solid", "wireframe", "edges", "points", NULL};
const char *const SHADING_NAMES[] = {"studio", "headlight", "unlit", "normals", NULL};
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
     .help = "write a PNG or a GIF; - is standard output"},
    {"turntable", "N", &COUNT_OPTION, FIELD(turntable_frames),
     .help = "N pictures round the model: a GIF, or names with %03d"},
    {"depth", "FILE", &PATH_OPTION, FIELD(depth_output),
     .help = "write each pixel's depth, as a NumPy array"},
    {"camera", "FILE", &PATH_OPTION, FIELD(camera_output),
     .help = "write the camera's matrices, as JSON"},
    {"output-dir", "DIR", &PATH_OPTION, FIELD(output_folder),
     .help = "a picture of each model; the outputs become suffixes"},
    {"info", NULL, &SWITCH_OPTION, FIELD(reports_info),
     .help = "print counts, bounds, parts and materials", .job = JOB_REPORT},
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

    {"up", "AXIS", &UP_OPTION, FIELD(view.up),
     .help = "the scene's up direction; default y", .heading = "Camera",
     CHOICES("x", "y", "z", "-x", "-y", "-z")},
    {"eye", "X,Y,Z", &EYE_OPTION, FIELD(view.eye),
     .help = "where the camera is"},
    {"target", "X,Y,Z", &POINT_OPTION, FIELD(view.target),
     .help = "what it looks at; default the middle of the model"},
    {"roll", "DEG", &ROLL_OPTION, FIELD(view.roll),
     .help = "turn the picture anticlockwise"},
    {"azimuth", "DEG", &ANGLE_OPTION, FIELD(view.azimuth),
     .help = "the eye round the target; 0 is the front; default 35"},
    {"elevation", "DEG", &ANGLE_OPTION, FIELD(view.elevation),
     .help = "the eye above the target; default 25"},
    {"view", "NAME", &VIEW_OPTION,
     .help = "an orthographic view, or four panes",
     CHOICES("front", "back", "left", "right", "top", "bottom", "quad")},
    {"fov", "DEG", &FOV_OPTION, FIELD(view.field_of_view),
     .help = "perspective, with this vertical angle; default 45"},
    {"ortho", NULL, &SWITCH_OPTION, FIELD(view.is_orthographic),
     .help = "orthographic"},
    {"ortho-height", "H", &ORTHO_HEIGHT_OPTION, FIELD(view.orthographic_height),
     .help = "orthographic, showing H units from top to bottom"},

    {"scale", "S|X,Y,Z", &SCALE_OPTION, FIELD(transform.scale),
     .help = "first, scale the model", .heading = "Model"},
    {"rotate", "X,Y,Z[,DEG]", &ROTATE_OPTION, FIELD(transform.rotation),
     .help = "then turn it about x, y and z; or DEG about an axis"},
    {"translate", "X,Y,Z", &VECTOR_OPTION, FIELD(transform.translation),
     .help = "then move it"},
    {"pivot", "X,Y,Z", &VECTOR_OPTION, FIELD(transform.pivot),
     .help = "the point that --scale and --rotate leave in place"},
    {"spin", NULL, &SWITCH_OPTION, FIELD(is_spinning),
     .help = "start with the model turning"},
    {"hide", "GLOB", &GLOB_OPTION, FIELD(hide),
     .help = "hide the parts that match; repeatable"},
    {"only", "GLOB", &GLOB_OPTION, FIELD(only),
     .help = "show only the parts that match; repeatable"},
    {"section", "A,B,C,D", &SECTION_OPTION, FIELD(look.section),
     .help = "cut away all that has Ax + By + Cz > D"},

    {"size", "WxH", &SIZE_OPTION, FIELD(has_size),
     .help = "in pixels; default 1280x720", .heading = "Look"},
    {"background", "RRGGBB", &BACKGROUND_OPTION, FIELD(look.background),
     .help = "a colour, or none for transparent"},
    {"shading", "NAME", &CHOICE_OPTION, FIELD(look.shading),
     .help = "how surfaces are lit; default studio",
     .choices = SHADING_NAMES},
    {"style", "NAME", &CHOICE_OPTION, FIELD(look.style),
     .help = "what is drawn of each face; default solid",
     .choices = STYLE_NAMES},
    {"aa", "WHEN", &EITHER_OPTION, FIELD(look.draft),
     .help = "antialiasing and ambient occlusion; default on",
     CHOICES("on", "off")},
    {"cull", "FACES", &EITHER_OPTION, FIELD(look.cull_back_faces),
     .help = "which faces to drop; default none",
     CHOICES("none", "back")},
    {"grid", NULL, &OVERLAY_OPTION, FIELD(shows_grid),
     .help = "draw a ground grid"},
    {"axes", NULL, &OVERLAY_OPTION, FIELD(shows_axes),
     .help = "draw the axes in a corner"},
    {"label", "X,Y,Z:TEXT", &LABEL_OPTION, FIELD(label_count),
     .help = "draw text at a point; repeatable"},
    {"measure", "X,Y,Z:X,Y,Z", &RULER_OPTION, FIELD(has_ruler),
     .help = "draw a ruler with its length"},
    {"defects", NULL, &OVERLAY_OPTION, FIELD(shows_defects),
     .help = "draw the mesh's defects in colour"},

    {"threads", "N", &COUNT_OPTION, FIELD(renderer.threads),
     .help = "default all cores", .heading = "Processor"},
    {"cpu", "NAME", &CPU_OPTION, FIELD(renderer.cpu),
     .help = "the instruction set; default the best there is",
     .choices = CPU_NAMES},
    {0},
};
// clang-format on

enum { HELP_COLUMN = 25 };

static void print_option(FILE *stream, const option *option)
{
    int column = fprintf(stream, "  --%s", option->name);
    if (option->value)
        column += fprintf(stream, option->is_value_optional ? "[=%s]" : " %s", option->value);
    fprintf(stream, "%*s%s\n", HELP_COLUMN - column, "", option->help);
    if (!option->choices)
        return;
    fprintf(stream, "%*s%s:", HELP_COLUMN, "", option->value);
    for (const char *const *choice = option->choices; *choice; choice++)
        fprintf(stream, " %s%s", *choice, choice[1] ? "," : "\n");
}

void options_print_help(FILE *stream)
{
    fputs("Usage: tumble [OPTION]... [FILE]...\n"
          "View 3D models in a window, in a terminal or as pictures, without a GPU.\n"
          "Several files make one scene. Press H in the viewer for its keys.\n",
          stream);
    for (const option *option = OPTIONS; option->name; option++) {
        if (option->heading)
            fprintf(stream, "\n%s:\n", option->heading);
        print_option(stream, option);
    }
    fputs("\nExit status: 0 done; 1 a file or device failed; 2 wrong usage; 3 defects found.\n",
          stream);
}
