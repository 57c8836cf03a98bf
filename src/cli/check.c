#include "cli/check.h"

#include "base/error.h"

#include <math.h>
#include <stdio.h>

bool check_run(findings *findings, const arguments *arguments, const assets *assets,
               const tumble_model *model, tumble_error *error)
{
    settings settings = arguments_settings(arguments, assets);
    settings_take_up(&settings, model);
    *findings = (struct findings){
        .has_overhang_area = settings.check.max_overhang.is_set,
        .has_thin_area = settings.check.min_wall.is_set,
        .has_deviation = settings.reference != NULL,
        .unit = tumble_model_unit(model),
    };
    const uint32_t threads = arguments->renderer.threads;
    tumble_overhang overhang;
    const tumble_check_options options =
        settings_check_options(&settings.check, settings.view.up, threads, &overhang);
    if (tumble_model_check(model, &options, &findings->report) != TUMBLE_OK)
        return error_out_of_memory(error);
    return !settings.reference ||
           tumble_model_compare(model, settings.reference,
                                &(tumble_compare_options){.threads = threads}, &findings->deviation,
                                error);
}

static void print_measure(const findings *findings, const char *name, double value,
                          const char *power)
{
    const char *symbol = tumble_unit_symbol(findings->unit);
    printf("%-19s %.10g", name, value);
    if (symbol)
        printf(" %s%s", symbol, power);
    putchar('\n');
}

static const char *verdict(const tumble_check_report *report)
{
    if (report->components == 0 && report->degenerate_faces == 0)
        return "There are no triangles, so this is no solid.";
    if (report->inside_out)
        return "The mesh is inside out: its faces point inward.";
    return tumble_check_has_defects(report) ? "The mesh has defects; --defects shows where."
                                            : "The mesh has no defects.";
}

void check_print(const findings *findings)
{
    const tumble_check_report *report = &findings->report;
    printf("boundary edges      %zu\n", report->boundary_edges);
    printf("holes               %zu\n", report->holes);
    printf("non-manifold edges  %zu\n", report->non_manifold_edges);
    printf("flipped edges       %zu\n", report->flipped_edges);
    printf("degenerate faces    %zu\n", report->degenerate_faces);
    printf("duplicate faces     %zu\n", report->duplicate_faces);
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
    if (findings->has_deviation) {
        print_measure(findings, "max deviation", findings->deviation.max, "");
        print_measure(findings, "mean deviation", findings->deviation.mean, "");
    }
    puts(verdict(report));
}

void check_add_to_json(json *json, const findings *findings)
{
    const tumble_check_report *report = &findings->report;
    json_add_number(json, json->root, "boundary_edges", (double)report->boundary_edges);
    json_add_number(json, json->root, "holes", (double)report->holes);
    json_add_number(json, json->root, "non_manifold_edges", (double)report->non_manifold_edges);
    json_add_number(json, json->root, "flipped_edges", (double)report->flipped_edges);
    json_add_number(json, json->root, "degenerate_faces", (double)report->degenerate_faces);
    json_add_number(json, json->root, "duplicate_faces", (double)report->duplicate_faces);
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
    if (findings->has_deviation) {
        cJSON *deviation = json_add(json, json->root, "deviation", cJSON_CreateObject());
        json_add_number(json, deviation, "max", findings->deviation.max);
        json_add_number(json, deviation, "mean", findings->deviation.mean);
    }
}
