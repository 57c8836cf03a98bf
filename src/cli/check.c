#include "cli/check.h"

#include "base/error.h"
#include "base/memory.h"
#include "write/json.h"

#include <math.h>
#include <stdio.h>
#include <tumble/inspect.h>

typedef struct tally {
    const char *key, *heading;
    size_t count;
    bool is_defect;
} tally;

static bool print_json(const tumble_check_report *report, const tally *tallies, size_t tally_count,
                       tumble_error *error)
{
    json json = json_begin();
    for (size_t i = 0; i < tally_count; i++)
        json_add_number(&json, json.root, tallies[i].key, (double)tallies[i].count);
    json_add_number(&json, json.root, "area", report->area);
    json_add(&json, json.root, "watertight", cJSON_CreateBool(report->watertight));
    json_add_number(&json, json.root, "volume", report->watertight ? report->volume : NAN);
    return json_save(&json, "-", error);
}

static void print_text(const tumble_check_report *report, const tally *tallies, size_t tally_count)
{
    for (size_t i = 0; i < tally_count; i++)
        printf("%-19s %zu\n", tallies[i].heading, tallies[i].count);
    printf("%-19s %.10g\n", "area", report->area);
    printf("%-19s %s\n", "watertight", report->watertight ? "yes" : "no");
    if (report->watertight)
        printf("%-19s %.10g\n", "volume", report->volume);
    else
        printf("%-19s none\n", "volume");
}

bool check_print(const tumble_model *model, const settings *settings, bool *has_defects,
                 tumble_error *error)
{
    const tumble_check_options options = {.threads = settings->renderer.threads};
    tumble_check_report report;
    if (tumble_model_check(model, &options, &report) != TUMBLE_OK)
        return error_out_of_memory(error);
    const tally tallies[] = {
        {"boundary_edges", "boundary edges", report.boundary_edges, true},
        {"holes", "holes", report.holes, true},
        {"non_manifold_edges", "non-manifold edges", report.non_manifold_edges, true},
        {"flipped_edges", "flipped edges", report.flipped_edges, true},
        {"degenerate_faces", "degenerate faces", report.degenerate_faces, true},
        {"duplicate_faces", "duplicate faces", report.duplicate_faces, true},
        {"components", "components", report.components, false},
    };
    *has_defects = false;
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
        *has_defects |= tallies[i].is_defect && tallies[i].count > 0;
    if (settings->is_json)
        return print_json(&report, tallies, COUNT_OF(tallies), error);

    print_text(&report, tallies, COUNT_OF(tallies));
    if (*has_defects)
        puts("The mesh has defects; --defects shows where.");
    else
        puts(report.components ? "The mesh has no defects." : "There are no triangles to check.");
    return true;
}
