#include "cli/benchmark.h"

#include "base/error.h"
#include "base/sort.h"
#include "cli/export.h"
#include "os/clock.h"
#include "os/memory.h"
#include "write/json.h"

static bool time_frames(offscreen *offscreen, double *milliseconds, uint32_t count,
                        tumble_error *error)
{
    if (!offscreen_draw(offscreen, 0, count, error)) // This frame only warms up.
        return false;
    for (uint32_t frame = 0; frame < count; frame++) {
        const double start = clock_seconds();
        if (!offscreen_draw(offscreen, frame, count, error))
            return false;
        milliseconds[frame] = 1000 * (clock_seconds() - start);
    }
    return true;
}

static double to_microsecond(double milliseconds)
{
    return round(1000 * milliseconds) / 1000;
}

static bool print_times(const tumble_model *model, double *milliseconds, uint32_t count,
                        tumble_error *error)
{
    double sum = 0;
    for (uint32_t frame = 0; frame < count; frame++)
        sum += milliseconds[frame];
    sort_doubles(milliseconds, count);
    const double median = (milliseconds[(count - 1) / 2] + milliseconds[count / 2]) / 2;

    json json = json_begin();
    json_add_number(&json, json.root, "frames", count);
    json_add_number(&json, json.root, "triangles", (double)tumble_model_triangle_count(model));
    json_add_number(&json, json.root, "mean_ms", to_microsecond(sum / count));
    json_add_number(&json, json.root, "median_ms", to_microsecond(median));
    return json_save(&json, "-", error);
}

bool benchmark_run(offscreen *offscreen, tumble_error *error)
{
    const uint32_t count = offscreen->arguments->benchmark_frames;
    double *milliseconds = memory_zeroed(count, sizeof *milliseconds);
    if (!milliseconds)
        return error_out_of_memory(error);
    const bool is_done = time_frames(offscreen, milliseconds, count, error) &&
                         (!arguments_have_outputs(offscreen->arguments) ||
                          export_last_frame(offscreen, count, error)) &&
                         print_times(offscreen->stage.model, milliseconds, count, error);
    free(milliseconds);
    return is_done;
}
