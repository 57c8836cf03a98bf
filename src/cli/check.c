#include "cli/check.h"

#include <math.h>
#include <stdio.h>

bool check_has_defects(const tumble_check_report *report)
{
    return report->boundary_edges || report->non_manifold_edges || report->flipped_edges ||
           report->degenerate_faces || report->duplicate_faces;
}

void check_print(const tumble_check_report *report)
{
    printf("boundary edges      %zu\n", report->boundary_edges);
    printf("holes               %zu\n", report->holes);
    printf("non-manifold edges  %zu\n", report->non_manifold_edges);
    printf("flipped edges       %zu\n", report->flipped_edges);
    printf("degenerate faces    %zu\n", report->degenerate_faces);
    printf("duplicate faces     %zu\n", report->duplicate_faces);
    printf("components          %zu\n", report->components);
    printf("area                %.10g\n", report->area);
    printf("watertight          %s\n", report->watertight ? "yes" : "no");
    if (report->watertight)
        printf("volume              %.10g\n", report->volume);
    else
        puts("volume              none");

    if (check_has_defects(report))
        puts("The mesh has defects; --defects shows where.");
    else if (report->inside_out)
        puts("The mesh has no defects, but it is inside out: its faces point inward.");
    else
        puts(report->components ? "The mesh has no defects." : "There are no triangles to check.");
}

void check_add_to_json(json *json, const tumble_check_report *report)
{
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
}
