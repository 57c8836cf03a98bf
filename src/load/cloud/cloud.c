#include "load/cloud/cloud.h"

#include "load/text/statement.h"
#include "os/memory.h"

#include <math.h>

cloud_field cloud_field_named(const char *name, size_t length)
{
    static const char *const names[CLOUD_FIELD_COUNT][3] = {
        [CLOUD_X] = {"x", "easting"},
        [CLOUD_Y] = {"y", "northing"},
        [CLOUD_Z] = {"z", "elevation"},
        [CLOUD_NORMAL_X] = {"nx", "normal_x"},
        [CLOUD_NORMAL_Y] = {"ny", "normal_y"},
        [CLOUD_NORMAL_Z] = {"nz", "normal_z"},
        [CLOUD_RED] = {"r", "red", "rf"},
        [CLOUD_GREEN] = {"g", "green", "gf"},
        [CLOUD_BLUE] = {"b", "blue", "bf"},
        [CLOUD_PACKED_COLOR] = {"rgb", "rgba"},
        [CLOUD_INTENSITY] = {"i", "intensity", "reflectance"},
        [CLOUD_CLASS] = {"class", "classification", "label"},
    };
    for (cloud_field field = 0; field < CLOUD_FIELD_COUNT; field++)
        for (size_t i = 0; i < COUNT_OF(*names) && names[field][i]; i++)
            if (span_is((span){name, name + length}, names[field][i]))
                return field;
    return CLOUD_FIELD_COUNT;
}

static bool has_three(const cloud *cloud, cloud_field first)
{
    return cloud->has[first] && cloud->has[first + 1] && cloud->has[first + 2];
}

bool cloud_extend(cloud *cloud, size_t count, uint64_t remaining)
{
    if (!reader_check_count(cloud->reader, (uint64_t)cloud->positions.count + count, "points"))
        return false;
    const bool *has = cloud->has;
    return (array_extend(&cloud->positions, count, sizeof(double[3]), remaining) &&
            (!has_three(cloud, CLOUD_NORMAL_X) ||
             array_extend(&cloud->normals, count, sizeof(float[3]), remaining)) &&
            (!(has_three(cloud, CLOUD_RED) || has[CLOUD_PACKED_COLOR]) ||
             array_extend(&cloud->colors, count, sizeof(float[3]), remaining)) &&
            (!(has[CLOUD_INTENSITY] || has[CLOUD_CLASS]) ||
             array_extend(&cloud->scalars, count, sizeof(float[2]), remaining))) ||
           reader_out_of_memory(cloud->reader);
}

static float to_float(double value)
{
    return fabs(value) <= MESH_MAX_COORDINATE ? (float)value : NAN;
}

// In text, PCL writes a packed colour as a whole number, or as the float that has its bits.
static uint32_t unpack_bits(double value)
{
    if (value >= 0 && value <= UINT32_MAX && value == floor(value))
        return (uint32_t)value;
    const float real = (float)value;
    uint32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

void cloud_store(const cloud *cloud, size_t index, const double *values)
{
    memcpy((double *)cloud->positions.items + 3 * index, values, sizeof(double[3]));
    for (size_t i = 0; cloud->normals.count && i < 3; i++)
        ((float *)cloud->normals.items)[3 * index + i] = to_float(values[CLOUD_NORMAL_X + i]);
    const bool is_packed = cloud->has[CLOUD_PACKED_COLOR];
    const uint32_t packed = is_packed ? unpack_bits(values[CLOUD_PACKED_COLOR]) : 0;
    for (size_t i = 0; cloud->colors.count && i < 3; i++)
        ((float *)cloud->colors.items)[3 * index + i] =
            is_packed ? (float)(packed >> (16 - 8 * i) & 255) : to_float(values[CLOUD_RED + i]);
    for (size_t i = 0; cloud->scalars.count && i < 2; i++)
        ((float *)cloud->scalars.items)[2 * index + i] =
            cloud->has[CLOUD_INTENSITY + i] ? to_float(values[CLOUD_INTENSITY + i]) : NAN;
}

static void close_gaps(cloud *cloud)
{
    array *const arrays[] = {&cloud->positions, &cloud->normals, &cloud->colors, &cloud->scalars};
    const size_t sizes[] = {sizeof(double[3]), sizeof(float[3]), sizeof(float[3]),
                            sizeof(float[2])};
    size_t kept = 0;
    for (size_t i = 0; i < cloud->positions.count; i++) {
        const double *position = (const double *)cloud->positions.items + 3 * i;
        if (isnan(position[0] + position[1] + position[2]))
            continue;
        for (size_t k = 0; kept < i && k < COUNT_OF(arrays); k++)
            if (arrays[k]->count)
                memcpy((char *)arrays[k]->items + kept * sizes[k],
                       (const char *)arrays[k]->items + i * sizes[k], sizes[k]);
        kept++;
    }
    for (size_t k = 0; k < COUNT_OF(arrays); k++)
        arrays[k]->count = arrays[k]->count ? kept : 0;
}

// Colours run up to 1, 255 or 65,535, and only the whole file shows which. All black is none.
// The result takes over the memory of `colors`.
static uint32_t *pack_colors(array *colors)
{
    float *channels = colors->items, highest = 0;
    for (size_t i = 0; i < 3 * colors->count; i++)
        highest = channels[i] > highest ? channels[i] : highest;
    if (highest == 0)
        return NULL;
    const float scale = highest <= 2 ? 255 : highest <= 2 * 255 ? 1 : 1.0f / 257;
    for (size_t i = 0; i < colors->count; i++) {
        uint32_t color = 0xff;
        for (size_t k = 3 * i; k < 3 * i + 3; k++) {
            const float value = channels[k] * scale + 0.5f;
            color = color << 8 | (value > 0 ? (uint32_t)(value < 255 ? value : 255) : 0);
        }
        memcpy(channels + i, &color, sizeof color);
    }
    return array_take(colors, sizeof(uint32_t));
}

bool cloud_finish(cloud *cloud, bool is_read)
{
    mesh *mesh = cloud->reader->mesh;
    if (is_read && cloud->has_gaps)
        close_gaps(cloud);
    mesh->colors = is_read ? pack_colors(&cloud->colors) : NULL;
    array_free(&cloud->colors);
    mesh->position_count = (uint32_t)cloud->positions.count;
    mesh->normal_count = (uint32_t)cloud->normals.count;
    mesh->texcoord_count = (uint32_t)cloud->scalars.count;
    mesh->has_scalars = cloud->scalars.count > 0;
    mesh->positions = array_take(&cloud->positions, sizeof *mesh->positions);
    mesh->normals = array_take(&cloud->normals, sizeof *mesh->normals);
    mesh->texcoords = array_take(&cloud->scalars, sizeof *mesh->texcoords);
    return is_read;
}
