// Primitives of Gaussian splats.
#include "load/gltf/meshes.h"

#include "load/splats/splats.h"

#include <stdio.h>

#define EXTENSION "KHR_gaussian_splatting"

enum { POSITION, ROTATION, SCALE, OPACITY, HARMONICS };
enum { MOST_ATTRIBUTES = HARMONICS + SPLAT_MAX_HARMONICS };

typedef struct attributes {
    float *values[MOST_ATTRIBUTES];
    uint32_t count;
    gltf_selection selection;
    arena *scratch;
} attributes;

static uint32_t width_of(uint32_t attribute)
{
    return attribute == ROTATION ? 4 : attribute == OPACITY ? 1 : 3;
}

static gltf_value find_attribute(gltf_value primitive, uint32_t attribute)
{
    static const char *const names[] = {"POSITION", EXTENSION ":ROTATION", EXTENSION ":SCALE",
                                        EXTENSION ":OPACITY"};
    const gltf_value all = gltf_member(primitive, "attributes");
    if (attribute < HARMONICS)
        return gltf_member(all, names[attribute]);
    const uint32_t number = attribute - HARMONICS, degree = (uint32_t)sqrt(number);
    char name[80];
    snprintf(name, sizeof name, EXTENSION ":SH_DEGREE_%u_COEF_%u", degree,
             number - degree * degree);
    return gltf_member(all, name);
}

bool gltf_is_splats(gltf_value primitive)
{
    bool has_all = gltf_extension(primitive, EXTENSION).json;
    for (uint32_t i = 0; has_all && i <= HARMONICS; i++)
        has_all = find_attribute(primitive, i).json;
    return has_all;
}

static bool decode(const void *context, size_t first, size_t count, gaussian *splats)
{
    const attributes *read = context;
    for (size_t i = first; i < first + count; i++, splats++) {
        memcpy(splats->position, read->values[POSITION] + 3 * i, sizeof splats->position);
        memcpy(splats->scale, read->values[SCALE] + 3 * i, sizeof splats->scale);
        for (size_t k = 0; k < 4; k++)
            splats->rotation[(k + 1) % 4] = read->values[ROTATION][4 * i + k];
        splats->opacity = read->values[OPACITY][i];
        for (uint32_t k = HARMONICS; k < read->count; k++)
            memcpy(splats->harmonics[k - HARMONICS], read->values[k] + 3 * i, sizeof(float[3]));
    }
    return true;
}

// Selects the splats that the primitive's indices name, or else all `count` of them.
static bool select_splats(attributes *read, gltf_value primitive, uint32_t count)
{
    gltf_selection *selection = &read->selection;
    gltf_accessor accessor;
    if (!gltf_accessor_open(&accessor, gltf_member(primitive, "indices"), 1) ||
        !gltf_accessor_check_indices(&accessor))
        return false;
    selection->count = count;
    if (!accessor.place.json)
        return true;
    uint32_t *indices = selection->indices =
        arena_allocate(read->scratch, accessor.count, sizeof *indices);
    bool *is_named = arena_zeroed(read->scratch, count, sizeof *is_named);
    if (!is_named)
        return false;
    gltf_accessor_read_indices(&accessor, indices);
    uint32_t bad_count = 0;
    for (uint32_t i = 0; i < accessor.count; i++) {
        if (indices[i] < count)
            is_named[indices[i]] = true;
        else
            bad_count++;
    }
    // A selection is in ascending order, with no repeats.
    selection->count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (is_named[i])
            indices[selection->count++] = i;
    if (bad_count)
        GLTF_WARN(primitive, TUMBLE_WARNING_BAD_INDEX,
                  "has indices past its %u splats; skipped %u of them", count, bad_count);
    return true;
}

// The positions set the count of splats.
static bool read_attribute(attributes *read, gltf_value primitive, uint32_t *count)
{
    reader *reader = primitive.document->reader;
    const uint32_t number = read->count, width = width_of(number);
    gltf_accessor accessor;
    if (!gltf_accessor_open(&accessor, find_attribute(primitive, number), width))
        return false;
    if (number == POSITION)
        *count = accessor.count;
    if (!gltf_accessor_check_backed(&accessor) || !gltf_accessor_require(&accessor, *count) ||
        !reader_check_count(reader, *count, "splats") ||
        (number == POSITION && !select_splats(read, primitive, *count)))
        return false;
    float *values = read->values[read->count++] =
        arena_zeroed(read->scratch, read->selection.count, width * sizeof *values);
    if (!values)
        return false;
    gltf_accessor_read(&accessor, read->selection, values, width);
    return true;
}

bool gltf_read_splats(gltf_value primitive)
{
    SCOPED(arena_free) arena scratch = {.parent = primitive.document->reader->arena};
    attributes read = {.scratch = &scratch};
    uint32_t count = 0;
    while (read.count < MOST_ATTRIBUTES && find_attribute(primitive, read.count).json)
        if (!read_attribute(&read, primitive, &count))
            return false;
    const char *space = gltf_string(gltf_extension(primitive, EXTENSION), "colorSpace", "");
    const splat_source source = {read.selection.count, (uint32_t)sqrt(read.count - HARMONICS) - 1,
                                 .decode = decode, .context = &read,
                                 .is_linear = strcmp(space, "lin_rec709_display") == 0};
    return splats_read_mesh(primitive.document->reader, &source);
}
