#include "cli/report.h"

#include "base/text.h"
#include "cli/messages.h"
#include "cli/walk.h"
#include "os/file.h"
#include "stage/analysis.h"
#include "write/json.h"

#include <tumble/model.h>

#include <math.h>
#include <stdio.h>

// What --info says, as text on standard output or as JSON.

typedef tumble_group group_getter(const tumble_model *model, size_t index);
typedef const char *name_getter(const tumble_model *model, size_t index);

static void add_groups(json *json, const char *key, const tumble_model *model, size_t count,
                       group_getter *get)
{
    cJSON *array = json_add(json, json->root, key, cJSON_CreateArray());
    for (size_t i = 0; i < count; i++) {
        const tumble_group group = get(model, i);
        cJSON *entry = json_add(json, array, NULL, cJSON_CreateObject());
        json_add_text(json, entry, "name", group.name);
        json_add_number(json, entry, "triangles", (double)group.triangle_count);
    }
}

static void add_names(json *json, const char *key, const tumble_model *model, size_t count,
                      name_getter *get)
{
    cJSON *array = json_add(json, json->root, key, cJSON_CreateArray());
    for (size_t i = 0; i < count; i++)
        json_add_text(json, array, NULL, get(model, i));
}

static void add_textures(json *json, const tumble_model *model)
{
    cJSON *array = json_add(json, json->root, "textures", cJSON_CreateArray());
    for (size_t i = 0; i < tumble_model_texture_count(model); i++) {
        const tumble_texture texture = tumble_model_texture(model, i);
        cJSON *entry = json_add(json, array, NULL, cJSON_CreateObject());
        json_add_text(json, entry, "name", texture.name);
        json_add_number(json, entry, "width", texture.width);
        json_add_number(json, entry, "height", texture.height);
    }
}

static void add_named(json *json, const char *key, const tumble_model *model, size_t count,
                      name_getter *get)
{
    cJSON *array = json_add(json, json->root, key, cJSON_CreateArray());
    for (size_t i = 0; i < count; i++)
        json_add_text(json, json_add(json, array, NULL, cJSON_CreateObject()), "name",
                      get(model, i));
}

static void add_clips(json *json, const tumble_model *model)
{
    cJSON *array = json_add(json, json->root, "animations", cJSON_CreateArray());
    for (size_t i = 0; i < tumble_model_clip_count(model); i++) {
        const tumble_clip clip = tumble_model_clip(model, i);
        cJSON *entry = json_add(json, array, NULL, cJSON_CreateObject());
        json_add_text(json, entry, "name", clip.name);
        json_add_number(json, entry, "seconds", clip.seconds);
    }
}

static const char *up_name(const tumble_model *model)
{
    double up[3];
    tumble_model_up(model, up);
    return settings_axis_name(up);
}

static void info_add_to_json(json *json, const tumble_model *model)
{
    json_add_number(json, json->root, "triangles", (double)tumble_model_triangle_count(model));
    json_add_number(json, json->root, "lines", (double)tumble_model_line_count(model));
    json_add_number(json, json->root, "points", (double)tumble_model_point_count(model));
    const size_t splat_count = tumble_model_splat_count(model);
    cJSON *splats = json_add(json, json->root, "splats",
                             splat_count ? cJSON_CreateObject() : cJSON_CreateNull());
    if (splat_count) {
        json_add_number(json, splats, "count", (double)splat_count);
        json_add_number(json, splats, "degree", tumble_model_splat_degree(model));
    }
    const tumble_bounds bounds = tumble_model_bounds(model);
    cJSON *corners = json_add(json, json->root, "bounds", cJSON_CreateArray());
    json_add_numbers(json, corners, NULL, bounds.min, 3);
    json_add_numbers(json, corners, NULL, bounds.max, 3);
    json_add_text(json, json->root, "up", up_name(model));
    const char *unit = tumble_unit_name(tumble_model_unit(model));
    json_add(json, json->root, "unit", unit ? cJSON_CreateString(unit) : cJSON_CreateNull());
    add_groups(json, "parts", model, tumble_model_part_count(model), tumble_model_part);
    add_groups(json, "materials", model, tumble_model_material_count(model), tumble_model_material);
    add_textures(json, model);
    add_clips(json, model);
    add_names(json, "variants", model, tumble_model_variant_count(model), tumble_model_variant);
    add_named(json, "cameras", model, tumble_model_camera_count(model), tumble_model_camera);
    add_named(json, "lights", model, tumble_model_light_count(model), tumble_model_light);
    add_named(json, "scenes", model, tumble_model_scene_count(model), tumble_model_scene);
    add_names(json, "ignored", model, tumble_model_ignored_count(model), tumble_model_ignored);
}

static void print_name(const char *name)
{
    char printable[1024];
    printf("  %s", *name ? text_printable(printable, sizeof printable, name) : "(no name)");
}

// Most models have none of these lists, which then take no line.
static size_t print_heading(const char *heading, size_t count)
{
    if (count)
        printf("%-10s %zu\n", heading, count);
    return count;
}

static void print_names(const char *heading, const tumble_model *model, size_t count,
                        name_getter *get)
{
    print_heading(heading, count);
    for (size_t i = 0; i < count; i++) {
        print_name(get(model, i));
        putchar('\n');
    }
}

static void print_textures(const tumble_model *model)
{
    const size_t count = print_heading("textures", tumble_model_texture_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_texture texture = tumble_model_texture(model, i);
        print_name(texture.name);
        printf(": %u x %u\n", texture.width, texture.height);
    }
}

static void print_clips(const tumble_model *model)
{
    const size_t count = print_heading("animations", tumble_model_clip_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_clip clip = tumble_model_clip(model, i);
        print_name(clip.name);
        printf(": %.6g s\n", clip.seconds);
    }
}

static void print_groups(const char *heading, const tumble_model *model, size_t count,
                         group_getter *get)
{
    printf("%-10s %zu\n", heading, count);
    for (size_t i = 0; i < count; i++) {
        const tumble_group group = get(model, i);
        print_name(group.name);
        printf(": %zu triangle%s\n", group.triangle_count, group.triangle_count == 1 ? "" : "s");
    }
}

static void info_print(const tumble_model *model)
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
    print_groups("parts", model, tumble_model_part_count(model), tumble_model_part);
    print_groups("materials", model, tumble_model_material_count(model), tumble_model_material);
    print_textures(model);
    print_clips(model);
    print_names("variants", model, tumble_model_variant_count(model), tumble_model_variant);
    print_names("cameras", model, tumble_model_camera_count(model), tumble_model_camera);
    print_names("lights", model, tumble_model_light_count(model), tumble_model_light);
    if (tumble_model_scene_count(model) > 1)
        print_names("scenes", model, tumble_model_scene_count(model), tumble_model_scene);
    print_names("ignored", model, tumble_model_ignored_count(model), tumble_model_ignored);
}

// What --check finds, and says as text on standard output or as JSON.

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
        .has_deviation = settings_compare(&settings),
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

static void print_measure(const findings *findings, const char *name, double value,
                          const char *power)
{
    const char *symbol = tumble_unit_symbol(findings->unit);
    if (isinf(value))
        printf("%-19s infinite: the other side is empty", name);
    else
        printf("%-19s %.10g", name, value);
    if (symbol && !isinf(value))
        printf(" %s%s", symbol, power);
    putchar('\n');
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

static void print_report(const findings *findings)
{
    const tumble_check_report *report = &findings->report;
    printf("boundary edges      %zu\n", report->boundary_edges);
    printf("holes               %zu\n", report->holes);
    printf("non-manifold edges  %zu\n", report->non_manifold_edges);
    printf("flipped edges       %zu\n", report->flipped_edges);
    printf("degenerate faces    %zu\n", report->degenerate_faces);
    printf("duplicate faces     %zu\n", report->duplicate_faces);
    printf("intersecting faces  %zu\n", report->intersecting_faces);
    printf("components          %zu\n", report->components);
    printf("inverted components %zu\n", report->inverted_components);
    print_measure(findings, "area", report->area, "^2");
    if (findings->has_overhang_area)
        print_measure(findings, "overhang area", report->overhang_area, "^2");
    if (findings->has_thin_area)
        print_measure(findings, "thin area", report->thin_area, "^2");
    printf("watertight          %s\n", report->watertight ? "yes" : "no");
    if (report->partial)
        puts("volume              unknown: negative parts, beams and the like are not measured");
    else if (report->watertight)
        print_measure(findings, "volume", report->volume, "^3");
    else
        puts("volume              none");
}

static void check_print(const findings *findings)
{
    if (findings->has_report)
        print_report(findings);
    if (findings->has_deviation) {
        print_measure(findings, "max deviation", findings->deviation.max, "");
        print_measure(findings, "reverse deviation", findings->deviation.reverse_max, "");
        print_measure(findings, "mean deviation", findings->deviation.mean, "");
    }
    if (findings->has_report && (has_mesh_defects(findings) || !findings->max_deviation.is_set))
        puts(verdict(&findings->report));
    if (findings->max_deviation.is_set)
        printf("The models %s %g.\n",
               deviates(findings) ? "differ by more than" : "agree to within",
               findings->max_deviation.value);
}

static void add_report(json *json, const findings *findings)
{
    const tumble_check_report *report = &findings->report;
    json_add_number(json, json->root, "boundary_edges", (double)report->boundary_edges);
    json_add_number(json, json->root, "holes", (double)report->holes);
    json_add_number(json, json->root, "non_manifold_edges", (double)report->non_manifold_edges);
    json_add_number(json, json->root, "flipped_edges", (double)report->flipped_edges);
    json_add_number(json, json->root, "degenerate_faces", (double)report->degenerate_faces);
    json_add_number(json, json->root, "duplicate_faces", (double)report->duplicate_faces);
    json_add_number(json, json->root, "intersecting_faces", (double)report->intersecting_faces);
    json_add_number(json, json->root, "components", (double)report->components);
    json_add_number(json, json->root, "area", report->area);
    json_add(json, json->root, "watertight", cJSON_CreateBool(report->watertight));
    json_add_number(json, json->root, "volume", report->watertight ? report->volume : NAN);
    json_add(json, json->root, "partial", cJSON_CreateBool(report->partial));
    json_add_number(json, json->root, "inverted_components", (double)report->inverted_components);
    if (findings->has_overhang_area)
        json_add_number(json, json->root, "overhang_area", report->overhang_area);
    if (findings->has_thin_area)
        json_add_number(json, json->root, "thin_area", report->thin_area);
}

static void check_add_to_json(json *json, const findings *findings)
{
    if (findings->has_report)
        add_report(json, findings);
    if (findings->has_deviation) {
        cJSON *deviation = json_add(json, json->root, "deviation", cJSON_CreateObject());
        json_add_number(json, deviation, "max", findings->deviation.max);
        json_add_number(json, deviation, "reverse_max", findings->deviation.reverse_max);
        json_add_number(json, deviation, "mean", findings->deviation.mean);
    }
}

static bool print_on_pose(const arguments *arguments, const assets *assets,
                          const tumble_model *model, const char *file, bool *has_defects,
                          tumble_error *error)
{
    findings findings;
    const bool is_judged =
        arguments->reports_check || arguments->settings.check.max_deviation.is_set;
    if (is_judged) {
        if (!check_run(&findings, arguments, assets, model, error))
            return false;
        *has_defects |= has_mesh_defects(&findings) || deviates(&findings);
    }
    if (arguments->is_json) {
        json json = json_begin();
        if (file)
            json_add_text(&json, json.root, "file", file);
        if (arguments->reports_info)
            info_add_to_json(&json, model);
        if (is_judged)
            check_add_to_json(&json, &findings);
        return json_save(&json, "-", error);
    }
    char printable[PATH_SIZE];
    if (file)
        printf("%s:\n", text_printable(printable, sizeof printable, file));
    if (arguments->reports_info)
        info_print(model);
    if (is_judged)
        check_print(&findings);
    if (file)
        putchar('\n');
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
    found_models models;
    const bool has_models = walk_find_models(&models, &arguments->files, error);
    double matrix[12];
    tumble_load_options options = arguments_load_options(arguments, matrix);
    options.folder_cache = tumble_folder_cache_create();
    size_t done_count = 0;
    for (size_t i = 0; has_models && i < models.count; i++) {
        const char *path = models.items[i].path;
        tumble_model *model = tumble_model_load(path, &options, error);
        if (model)
            message_print_warnings(model);
        if (model && report_print(arguments, assets, model, path, has_defects, error))
            done_count++;
        else
            message_print_error(path, error);
        tumble_model_destroy(model);
    }
    tumble_folder_cache_destroy(options.folder_cache);
    const bool is_done = has_models && walk_conclude(&models, done_count, error);
    walk_free(&models);
    return is_done;
}
