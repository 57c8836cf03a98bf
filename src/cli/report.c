#include "cli/report.h"

#include "base/arena.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/walk.h"
#include "os/file.h"
#include "stage/analysis.h"
#include "stage/units.h"
#include "write/json.h"

#include <tumble/model.h>

#include <math.h>
#include <stdio.h>

// What --info says.

// One of the model's lists. Its items come from the one function of the last four that is set.
typedef struct model_list {
    const char *heading;
    size_t (*count)(const tumble_model *model);
    size_t least_printed; // A list with fewer items takes no line of text.
    const char *(*name)(const tumble_model *model, size_t index);
    tumble_group (*group)(const tumble_model *model, size_t index);
    tumble_texture (*texture)(const tumble_model *model, size_t index);
    tumble_clip (*clip)(const tumble_model *model, size_t index);
    bool is_bare; // In JSON an item is a string, and not an object with a name.
} model_list;

static const model_list LISTS[] = {
    {"parts", tumble_model_part_count, 0, .group = tumble_model_part},
    {"materials", tumble_model_material_count, 0, .group = tumble_model_material},
    {"textures", tumble_model_texture_count, 1, .texture = tumble_model_texture},
    {"animations", tumble_model_clip_count, 1, .clip = tumble_model_clip},
    {"variants", tumble_model_variant_count, 1, tumble_model_variant, .is_bare = true},
    {"cameras", tumble_model_camera_count, 1, .name = tumble_model_camera},
    {"lights", tumble_model_light_count, 1, .name = tumble_model_light},
    {"scenes", tumble_model_scene_count, 2, .name = tumble_model_scene},
    {"ignored", tumble_model_ignored_count, 1, tumble_model_ignored, .is_bare = true},
};

typedef struct list_item {
    const char *name;
    const char *keys[2]; // The JSON members that hold the numbers, or NULL.
    double numbers[2];
    quantity words; // The same numbers as text.
} list_item;

static list_item item_of(const model_list *list, const tumble_model *model, size_t index)
{
    if (list->group) {
        const tumble_group group = list->group(model, index);
        const size_t count = group.triangle_count;
        return (list_item){group.name,
                           {"triangles"},
                           {(double)count},
                           quantity_format(": %zu triangle%s", count, count == 1 ? "" : "s")};
    }
    if (list->texture) {
        const tumble_texture map = list->texture(model, index);
        return (list_item){map.name,
                           {"width", "height"},
                           {map.width, map.height},
                           quantity_format(": %u x %u", map.width, map.height)};
    }
    if (list->clip) {
        const tumble_clip clip = list->clip(model, index);
        return (list_item){
            clip.name, {"seconds"}, {clip.seconds}, quantity_format(": %.6g s", clip.seconds)};
    }
    return (list_item){.name = list->name(model, index)};
}

static void add_list(json *json, const model_list *list, const tumble_model *model)
{
    json_open(json, list->heading, '[');
    for (size_t i = 0; i < list->count(model); i++) {
        const list_item item = item_of(list, model, i);
        if (list->is_bare) {
            json_add_text(json, NULL, item.name);
            continue;
        }
        json_open(json, NULL, '{');
        json_add_text(json, "name", item.name);
        for (size_t k = 0; k < COUNT_OF(item.keys) && item.keys[k]; k++)
            json_add_number(json, item.keys[k], item.numbers[k]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_list(const model_list *list, const tumble_model *model)
{
    if (list->count(model) < list->least_printed)
        return;
    printf("%-10s %zu\n", list->heading, list->count(model));
    for (size_t i = 0; i < list->count(model); i++) {
        const list_item item = item_of(list, model, i);
        char name[1024];
        text_printable(name, sizeof name, *item.name ? item.name : "(no name)");
        printf("  %s%s\n", name, item.words.text);
    }
}

static const char *up_name(const tumble_model *model)
{
    double up[3];
    tumble_model_up(model, up);
    return settings_axis_name(up);
}

static void add_info(json *json, const tumble_model *model)
{
    json_add_number(json, "triangles", (double)tumble_model_triangle_count(model));
    json_add_number(json, "lines", (double)tumble_model_line_count(model));
    json_add_number(json, "points", (double)tumble_model_point_count(model));
    if (tumble_model_splat_count(model)) {
        json_open(json, "splats", '{');
        json_add_number(json, "count", (double)tumble_model_splat_count(model));
        json_add_number(json, "degree", tumble_model_splat_degree(model));
        json_close(json, '}');
    } else {
        json_add_word(json, "splats", "null");
    }
    const tumble_bounds bounds = tumble_model_bounds(model);
    json_open(json, "bounds", '[');
    json_add_numbers(json, NULL, bounds.min, 3);
    json_add_numbers(json, NULL, bounds.max, 3);
    json_close(json, ']');
    json_add_text(json, "up", up_name(model));
    json_add_text(json, "unit", tumble_unit_name(tumble_model_unit(model)));
    for (size_t i = 0; i < COUNT_OF(LISTS); i++)
        add_list(json, &LISTS[i], model);
}

static void print_info(const tumble_model *model)
{
    printf("triangles  %zu\nlines      %zu\npoints     %zu\n", tumble_model_triangle_count(model),
           tumble_model_line_count(model), tumble_model_point_count(model));
    if (tumble_model_splat_count(model))
        printf("splats     %zu, of degree %u\n", tumble_model_splat_count(model),
               tumble_model_splat_degree(model));
    const tumble_bounds bounds = tumble_model_bounds(model);
    const double *low = bounds.min, *high = bounds.max;
    printf("bounds     %.12g,%.12g,%.12g to %.12g,%.12g,%.12g\n", low[0], low[1], low[2], high[0],
           high[1], high[2]);
    const char *unit = tumble_unit_symbol(tumble_model_unit(model));
    printf("size       %.7g x %.7g x %.7g%s%s\n", high[0] - low[0], high[1] - low[1],
           high[2] - low[2], unit ? " " : "", unit ? unit : "");
    printf("up         %s\n", up_name(model));
    for (size_t i = 0; i < COUNT_OF(LISTS); i++)
        print_list(&LISTS[i], model);
}

// What --check finds. A function that takes a `json` prints text when that is NULL.

typedef struct findings {
    tumble_check_report report;
    bool has_report, has_overhang_area, has_thin_area, has_deviation; // As the flags asked.
    tumble_deviation deviation;
    optional_number max_deviation;
    tumble_unit unit;
} findings;

static bool check_run(findings *findings, const arguments *arguments, const assets *assets,
                      const tumble_model *model, tumble_error *error)
{
    settings settings = arguments_settings(arguments, assets);
    settings_take_up(&settings, model);
    *findings = (struct findings){
        .has_report = arguments->reports_check && settings.empty_side != MODEL_IS_EMPTY,
        .has_overhang_area = settings.check.max_overhang.is_set,
        .has_thin_area = settings.check.min_wall.is_set,
        .has_deviation = settings_compare(&settings) &&
                         (arguments->reports_check || settings.check.max_deviation.is_set),
        .max_deviation = settings.check.max_deviation,
        .unit = tumble_model_unit(model),
    };
    const uint32_t threads = arguments->renderer.threads;
    tumble_overhang overhang;
    const tumble_check_options options =
        settings_check_options(&settings.check, settings.view.up, threads, &overhang);
    if (findings->has_report &&
        tumble_model_check(model, &options, &findings->report, error) != TUMBLE_OK)
        return false;
    const analysis_request request = {ANALYSIS_COMPARISON, .threads = threads,
                                      .reference = settings.reference,
                                      .empty_side = settings.empty_side};
    comparison comparison = {0};
    if (findings->has_deviation && !analysis_compare(&comparison, &request, model, NO_MAPS, error))
        return false;
    findings->deviation = comparison.deviation;
    return true;
}

static bool has_no_triangles(const tumble_check_report *report)
{
    return report->components == 0 && report->degenerate_faces == 0;
}

// A cloud that is held to a deviation is not also asked to be a solid.
static bool has_mesh_defects(const findings *findings)
{
    return findings->has_report && tumble_check_has_defects(&findings->report) &&
           !(findings->max_deviation.is_set && has_no_triangles(&findings->report));
}

static bool deviates(const findings *findings)
{
    return findings->max_deviation.is_set &&
           fmax(findings->deviation.max, findings->deviation.reverse_max) >
               findings->max_deviation.value;
}

static void report_count(json *json, const char *key, const char *name, size_t count)
{
    if (json)
        json_add_number(json, key, (double)count);
    else
        printf("%-19s %zu\n", name, count);
}

static void report_measure(json *json, const char *key, const char *name, double value,
                           tumble_unit unit, const char *power)
{
    const char *symbol = tumble_unit_symbol(unit);
    if (json)
        json_add_number(json, key, value);
    else if (isinf(value))
        printf("%-19s infinite: the other side is empty\n", name);
    else if (symbol)
        printf("%-19s %.10g %s%s\n", name, value, symbol, power);
    else
        printf("%-19s %.10g\n", name, value);
}

static const char *verdict(const tumble_check_report *report)
{
    if (has_no_triangles(report))
        return "There are no triangles, so this is no solid.";
    if (report->inside_out)
        return "The mesh is inside out: its faces point inward.";
    return tumble_check_has_defects(report) ? "The mesh has defects; --defects shows where."
                                            : "The mesh has no defects.";
}

static void report_mesh(json *json, const findings *findings)
{
    const tumble_check_report *report = &findings->report;
    const tumble_unit unit = findings->unit;
    report_count(json, "boundary_edges", "boundary edges", report->boundary_edges);
    report_count(json, "holes", "holes", report->holes);
    report_count(json, "non_manifold_edges", "non-manifold edges", report->non_manifold_edges);
    report_count(json, "flipped_edges", "flipped edges", report->flipped_edges);
    report_count(json, "degenerate_faces", "degenerate faces", report->degenerate_faces);
    report_count(json, "duplicate_faces", "duplicate faces", report->duplicate_faces);
    report_count(json, "intersecting_faces", "intersecting faces", report->intersecting_faces);
    report_count(json, "components", "components", report->components);
    report_count(json, "inverted_components", "inverted components", report->inverted_components);
    report_measure(json, "area", "area", report->area, unit, "^2");
    if (findings->has_overhang_area)
        report_measure(json, "overhang_area", "overhang area", report->overhang_area, unit, "^2");
    if (findings->has_thin_area)
        report_measure(json, "thin_area", "thin area", report->thin_area, unit, "^2");
    if (json) {
        json_add_word(json, "watertight", report->watertight ? "true" : "false");
        json_add_number(json, "volume", report->watertight ? report->volume : NAN);
        json_add_word(json, "partial", report->partial ? "true" : "false");
        return;
    }
    printf("watertight          %s\n", report->watertight ? "yes" : "no");
    if (report->partial)
        puts("volume              unknown: negative parts, beams and the like are not measured");
    else if (report->watertight)
        report_measure(NULL, NULL, "volume", report->volume, unit, "^3");
    else
        puts("volume              none");
}

static void report_findings(json *json, const findings *findings)
{
    if (findings->has_report)
        report_mesh(json, findings);
    if (findings->has_deviation) {
        const tumble_deviation *deviation = &findings->deviation;
        const tumble_unit unit = findings->unit;
        if (json)
            json_open(json, "deviation", '{');
        report_measure(json, "max", "max deviation", deviation->max, unit, "");
        report_measure(json, "reverse_max", "reverse deviation", deviation->reverse_max, unit, "");
        report_measure(json, "mean", "mean deviation", deviation->mean, unit, "");
        if (json)
            json_close(json, '}');
    }
}

static void print_verdicts(const findings *findings)
{
    if (findings->has_report && (has_mesh_defects(findings) || !findings->max_deviation.is_set))
        puts(verdict(&findings->report));
    if (findings->max_deviation.is_set)
        printf("The models %s %g.\n",
               deviates(findings) ? "differ by more than" : "agree to within",
               findings->max_deviation.value);
}

static bool print_on_pose(const arguments *arguments, const assets *assets,
                          const tumble_model *model, const char *file, bool *has_defects,
                          tumble_error *error)
{
    findings findings;
    if (!check_run(&findings, arguments, assets, model, error))
        return false;
    *has_defects |= has_mesh_defects(&findings) || deviates(&findings);
    if (arguments->is_json) {
        json json = {.stream = stdout};
        json_open(&json, NULL, '{');
        if (file)
            json_add_text(&json, "file", file);
        if (arguments->reports_info)
            add_info(&json, model);
        report_findings(&json, &findings);
        puts("}");
    } else {
        char printable[PATH_SIZE];
        if (file)
            printf("%s:\n", text_printable(printable, sizeof printable, file));
        if (arguments->reports_info)
            print_info(model);
        report_findings(NULL, &findings);
        print_verdicts(&findings);
        fputs(file ? "\n" : "", stdout);
    }
    // Each report then stays beside its own warnings when both streams go to one place.
    fflush(stdout);
    return true;
}

bool report_print(const arguments *arguments, const assets *assets, const tumble_model *model,
                  const char *file, bool *has_defects, tumble_error *error)
{
    size_t clip;
    if (!settings_find_clip(&arguments->settings, model, &clip, error))
        return false;
    if (clip == TUMBLE_NO_CLIP && arguments->settings.morphs.count == 0)
        return print_on_pose(arguments, assets, model, file, has_defects, error);
    const tumble_pose_options options = {.threads = arguments->renderer.threads};
    tumble_pose *pose = tumble_pose_create(model, &options, error);
    if (!pose)
        return false;
    tumble_pose_set(pose, clip, arguments->settings.time.value);
    const bool is_done =
        settings_hold_morphs(&arguments->settings, pose, error) &&
        print_on_pose(arguments, assets, tumble_pose_model(pose), file, has_defects, error);
    tumble_pose_destroy(pose);
    return is_done;
}

bool report_is_for_folders(const arguments *arguments)
{
    if (arguments->job != JOB_REPORT || arguments_have_outputs(arguments))
        return false;
    for (size_t i = 0; i < arguments->files.count; i++)
        if (file_kind(arguments->files.items[i]) == ENTRY_FOLDER)
            return true;
    return false;
}

bool report_on_folders(const arguments *arguments, const assets *assets, bool *has_defects,
                       tumble_error *error)
{
    SCOPED(walk_free) found_models models = {0};
    if (!walk_find_models(&models, &arguments->files, error))
        return false;
    tumble_load_options options = arguments_load_options(arguments);
    options.folder_cache = tumble_folder_cache_create();
    size_t done_count = 0;
    for (size_t i = 0; i < models.count; i++) {
        const char *path = models.items[i].path;
        tumble_model *model = tumble_model_load(path, &options, error);
        message_print_warnings(model);
        if (model && report_print(arguments, assets, model, path, has_defects, error))
            done_count++;
        else
            message_print_error(path, error);
        tumble_model_destroy(model);
    }
    tumble_folder_cache_destroy(options.folder_cache);
    return walk_conclude(&models, done_count, error);
}
