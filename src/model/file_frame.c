#include "model/file_frame.h"

#include "math/quaternion.h"

static const struct {
    const char *name, *symbol;
    double meters;
} units[] = {
    [TUMBLE_UNIT_MICRON] = {"micron", "µm", 1e-6},
    [TUMBLE_UNIT_MILLIMETER] = {"millimeter", "mm", 1e-3},
    [TUMBLE_UNIT_CENTIMETER] = {"centimeter", "cm", 1e-2},
    [TUMBLE_UNIT_METER] = {"meter", "m", 1},
    [TUMBLE_UNIT_INCH] = {"inch", "in", 0.0254},
    [TUMBLE_UNIT_FOOT] = {"foot", "ft", 0.3048},
};

const char *tumble_unit_name(tumble_unit unit)
{
    return (uint32_t)unit <= TUMBLE_UNIT_FOOT ? units[unit].name : NULL;
}

const char *tumble_unit_symbol(tumble_unit unit)
{
    return (uint32_t)unit <= TUMBLE_UNIT_FOOT ? units[unit].symbol : NULL;
}

tumble_unit unit_of_length(double meters)
{
    for (tumble_unit unit = TUMBLE_UNIT_MICRON; unit <= TUMBLE_UNIT_FOOT; unit++)
        if (fabs(meters / units[unit].meters - 1) < 1e-4)
            return unit;
    return TUMBLE_UNIT_NONE;
}

vector geographic_degree_size(geographic_origin origin)
{
    const double equator_radius = 6378137, eccentricity_squared = 6.69437999014e-3;
    const double latitude = radians(origin.latitude);
    const double w = 1 - eccentricity_squared * sin(latitude) * sin(latitude);
    const double east_radius = equator_radius / sqrt(w);
    const double north_radius = east_radius * (1 - eccentricity_squared) / w;
    return (vector){radians(east_radius * cos(latitude)), radians(north_radius), 0};
}

static double unit_size(const file_frame *frame)
{
    return frame->is_survey_foot ? US_SURVEY_FOOT : units[frame->unit].meters;
}

affine file_frame_conversion(const file_frame *from, const file_frame *to)
{
    const bool have_units = from->unit != TUMBLE_UNIT_NONE && to->unit != TUMBLE_UNIT_NONE;
    const double scale = have_units ? unit_size(from) / unit_size(to) : 1;
    affine map = {.x.x = scale, .y.y = scale, .z.z = scale};
    if (have_units && from->geographic.is_set && to->geographic.is_set) {
        const vector old = geographic_degree_size(from->geographic);
        const vector new = geographic_degree_size(to->geographic);
        map.x.x *= new.x / old.x;
        map.y.y *= new.y / old.y;
        const double east = remainder(from->geographic.longitude - to->geographic.longitude, 360);
        const double north = from->geographic.latitude - to->geographic.latitude;
        map.origin = vector_scale((vector){east * new.x, north *new.y, 0}, 1 / unit_size(to));
    }
    return map;
}

void file_frame_transform(file_frame *frame, const affine *transform)
{
    if (!affine_is_rigid(transform, 1e-6))
        frame->unit = TUMBLE_UNIT_NONE;
    frame->origin = affine_point(transform, frame->origin);
}

static bool states_up(const file_frame *frame)
{
    return !vector_equal(frame->up, (vector){0});
}

void file_frame_merge(file_frame *frame, const file_frame *other)
{
    if (!states_up(frame))
        frame->up = other->up;
    if (!frame->geographic.is_set)
        frame->geographic = other->geographic;
    if (frame->unit != other->unit)
        frame->unit = TUMBLE_UNIT_NONE;
}

vector file_frame_up(const file_frame *frame, tumble_bounds bounds)
{
    if (states_up(frame))
        return frame->up;
    const vector size = bounds_size(bounds),
                 low = vector_subtract(vector_from(bounds.min), frame->origin);
    // Eastings and northings are far larger than any height, and than the site itself.
    const double across = fmin(fabs(low.x), fabs(low.y));
    if (across > 10000 && across > vector_length(size) && fabs(low.z) < fmin(across / 10, 30000))
        return (vector){0, 0, 1};
    const double margin = 0.01 * vector_length(size);
    // A drawing that is flat in the plane z = 0 does not stand on it.
    const bool stands_on_z = fabs(low.z) <= margin && size.z > 0;
    return stands_on_z && fabs(low.y) > margin ? (vector){0, 0, 1} : (vector){0, 1, 0};
}
