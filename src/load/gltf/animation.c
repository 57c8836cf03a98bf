#include "load/gltf/animation.h"

#include "load/rigging.h"

// KHR_animation_pointer, for what is not a node: the numbers of materials, lights and cameras

// Set the materials, and zero the rest.
typedef struct pointer_tables {
    const gltf_materials *materials;
    // For each item of a collection and each property that starts a drive, one more than the
    // drive's first value in the rig, or 0. Each table is NULL until a channel points into that
    // collection.
    uint32_t *firsts[GLTF_COLLECTION_COUNT];
} pointer_tables;

// Returns what follows "/word", or NULL if the text does not start so.
static const char *after_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return text && *text == '/' && strncmp(text + 1, word, length) == 0 ? text + 1 + length : NULL;
}

// Splits a pointer such as "/nodes/2/scale" into an item, which is absent unless the pointer leads
// into that collection, and the path that follows.
static gltf_value pointer_item(const gltf_document *document, const char *pointer,
                               gltf_collection collection, const char **path)
{
    const gltf_value absent = gltf_item(document, collection, UINT32_MAX);
    if (collection == GLTF_LIGHTS)
        pointer = after_word(pointer, "extensions/" GLTF_LIGHTS_EXTENSION);
    pointer = after_word(pointer, absent.collection);
    *path = "";
    if (!pointer || *pointer != '/')
        return absent;
    char *end;
    const unsigned long index = strtoul(pointer + 1, &end, 10);
    if (end == pointer + 1 || *end != '/' || index >= UINT32_MAX)
        return absent;
    *path = end + 1;
    return gltf_item(document, collection, (uint32_t)index);
}

// Adds the values at rest of the property's whole drive, when a track first points to any of them.
static bool aim_at(pointer_tables *pointers, gltf_collection collection, gltf_value owner,
                   size_t number, track *track)
{
    const gltf_property *properties = gltf_properties[collection].items;
    const size_t count = gltf_properties[collection].count;
    uint32_t **table = &pointers->firsts[collection], offset = 0;
    if (!*table && !(*table = gltf_table(owner.document, collection, count * sizeof **table)))
        return false;
    size_t lead = number;
    while (properties[lead].drive.count == 0)
        offset += properties[--lead].width;
    const drive *drive = &properties[lead].drive;
    uint32_t *first = &(*table)[owner.index * count + lead];
    if (*first == 0) {
        double *values = reader_add_values(owner.document->reader, drive->count, first);
        if (!values)
            return false;
        ++*first;
        gltf_read_drive(values, owner, &properties[lead]);
        if (drive->kind == DRIVE_COLOR && strcmp(gltf_string(owner, "alphaMode", ""), "MASK") != 0)
            values[4] = 0;
    }
    *track = (struct track){NO_NODE, *first - 1 + offset, .width = properties[number].width};
    return true;
}

// Aims the track at what the pointer names. The track is left without a width if that does not
// show, with a warning where that changes the picture.
static bool pointers_aim(pointer_tables *pointers, const char *pointer, track *track)
{
    const gltf_document *document = pointers->materials->document;
    for (gltf_collection collection = 0; collection < GLTF_COLLECTION_COUNT; collection++) {
        const char *path;
        const gltf_value owner = pointer_item(document, pointer, collection, &path);
        if (strcmp(path, "alphaCutoff") == 0 &&
            strcmp(gltf_string(owner, "alphaMode", ""), "MASK") != 0)
            return true;
        for (size_t i = 0; owner.json && i < gltf_properties[collection].count; i++)
            if (strcmp(path, gltf_properties[collection].items[i].path) == 0)
                return aim_at(pointers, collection, owner, i, track);
        // The picture has its own aspect ratio, and no near or far plane.
        if (owner.json && collection == GLTF_CAMERAS)
            return true;
    }
    READER_WARN(document->reader, TUMBLE_WARNING_UNSUPPORTED,
                "the animation of '%.200s' is not played", pointer);
    return true;
}

// `source` is the owner's index in the file, and `owner` is its number in the scene.
static bool add_drives(const pointer_tables *pointers, gltf_collection collection, uint32_t source,
                       size_t owner)
{
    reader *reader = pointers->materials->document->reader;
    const uint32_t *table = pointers->firsts[collection];
    const gltf_property_list properties = gltf_properties[collection];
    for (size_t i = 0; table && i < properties.count; i++) {
        drive drive = properties.items[i].drive;
        const uint32_t first = table[source * properties.count + i];
        drive.owner = (uint32_t)owner;
        drive.first_value = first - 1;
        if (first && !LIST_ADD(reader->scene->rig.drives, drive))
            return reader_out_of_memory(reader);
    }
    return true;
}

// Adds the drives from the tracks' values to their owners, once every track is aimed.
static bool pointers_add_drives(const pointer_tables *pointers)
{
    const gltf_document *document = pointers->materials->document;
    const rig *rig = &document->reader->scene->rig;
    bool is_added = true;
    for (uint32_t i = 0; is_added && i < document->counts[GLTF_MATERIALS]; i++) {
        const gltf_material *item = &pointers->materials->items[i];
        is_added = !item->is_added || add_drives(pointers, GLTF_MATERIALS, i, item->number);
    }
    for (size_t i = 0; is_added && i < rig->lamps.count; i++)
        is_added = add_drives(pointers, GLTF_LIGHTS, rig->lamps.items[i].source, i);
    for (size_t i = 0; is_added && i < rig->cameras.count; i++)
        is_added = add_drives(pointers, GLTF_CAMERAS, rig->cameras.items[i].source, i);
    return is_added;
}

// Nodes, skins and morph weights

static bool read_matrix(gltf_value node, affine *matrix)
{
    double columns[16];
    if (!gltf_numbers(node, "matrix", columns, 16))
        return false;
    *matrix = (affine){vector_from(columns), vector_from(columns + 4), vector_from(columns + 8),
                       vector_from(columns + 12)};
    return true;
}

// Gives a node's transform at rest as ten values, also if the file has a matrix.
static void read_trs(gltf_value node, double trs[TRS_SIZE])
{
    affine matrix = affine_identity();
    const bool has_matrix = read_matrix(node, &matrix);
    trs_from_affine(trs, &matrix);
    if (has_matrix)
        return;
    gltf_numbers(node, "translation", trs + TRS_TRANSLATION, 3);
    gltf_numbers(node, "rotation", trs + TRS_ROTATION, 4);
    gltf_numbers(node, "scale", trs + TRS_SCALE, 3);
}

affine gltf_node_transform(gltf_value node)
{
    affine matrix;
    if (read_matrix(node, &matrix))
        return matrix;
    double trs[TRS_SIZE];
    read_trs(node, trs);
    return trs_to_affine(trs);
}

// Returns "" for a channel's target that does not use KHR_animation_pointer.
static const char *pointer_of(gltf_value target)
{
    return gltf_string(gltf_extension(target, "KHR_animation_pointer"), "pointer", "");
}

// Finds the node that a channel drives, which may be absent, and the path to its property.
static gltf_value find_target(gltf_value target, const char **path)
{
    if (*pointer_of(target))
        return pointer_item(target.document, pointer_of(target), GLTF_NODES, path);
    *path = gltf_string(target, "path", "");
    return gltf_lookup(gltf_member(target, "node"), GLTF_NODES);
}

static void find_animated_weights(gltf_rig *rig)
{
    const gltf_document *document = rig->document;
    for (uint32_t i = 0; i < document->counts[GLTF_ANIMATIONS]; i++) {
        GLTF_FOR_EACH (channel, gltf_member(gltf_item(document, GLTF_ANIMATIONS, i), "channels")) {
            const char *path;
            const gltf_value node = find_target(gltf_member(channel, "target"), &path);
            if (node.json && strcmp(path, "weights") == 0)
                rig->nodes[node.index].has_animated_weights = true;
        }
    }
}

bool gltf_rig_open(gltf_rig *rig, const gltf_document *document)
{
    *rig = (gltf_rig){document, gltf_table(document, GLTF_NODES, sizeof *rig->nodes),
                      gltf_table(document, GLTF_SKINS, sizeof *rig->skins)};
    if (!rig->nodes || !rig->skins)
        return false;
    find_animated_weights(rig);
    return true;
}

static bool add_joint(gltf_rig *rig, gltf_value reference, const gltf_accessor *inverse_binds,
                      uint32_t place)
{
    gltf_value node;
    float stored[16] = {[0] = 1, [5] = 1, [10] = 1};
    if (!gltf_follow(reference, GLTF_NODES, &node))
        return false;
    if (inverse_binds->place.json)
        gltf_accessor_read(inverse_binds, (gltf_selection){&place, 1}, stored, 16);
    const affine inverse_bind = {vector_from_floats(stored), vector_from_floats(stored + 4),
                                 vector_from_floats(stored + 8), vector_from_floats(stored + 12)};
    return reader_add_joint(node.document->reader, rig->nodes[node.index].scene_node,
                            &inverse_bind);
}

bool gltf_rig_skin(gltf_rig *rig, gltf_value skin, gltf_span *joints)
{
    gltf_span *span = &rig->skins[skin.index];
    const gltf_value references = gltf_member(skin, "joints");
    if (span->count == 0) {
        gltf_accessor inverse_binds;
        if (!gltf_accessor_open(&inverse_binds, gltf_member(skin, "inverseBindMatrices"), 16) ||
            !gltf_accessor_require(&inverse_binds, (uint32_t)json_count(references.json)))
            return false;
        span->first = (uint32_t)skin.document->reader->scene->rig.joints.count;
        GLTF_FOR_EACH (reference, references)
            if (!add_joint(rig, reference, &inverse_binds, span->count++))
                return false;
    }
    *joints = *span;
    return true;
}

static uint32_t count_targets(gltf_value mesh)
{
    int most = 0;
    GLTF_FOR_EACH (primitive, gltf_member(mesh, "primitives")) {
        const int count = (int)json_count(gltf_member(primitive, "targets").json);
        most = MAX(most, count);
    }
    return (uint32_t)most;
}

// Returns whether any weight is other than 0.
static bool read_weights(double *weights, uint32_t count, gltf_value owner, gltf_value mesh)
{
    const gltf_value own = gltf_member(owner, "weights");
    gltf_value weight = gltf_first(own.json ? own : gltf_member(mesh, "weights"));
    bool has_any = false;
    for (uint32_t i = 0; i < count && weight.json; i++, weight = gltf_next(weight)) {
        const double number = json_number(weight.json);
        weights[i] = fabs(number) < MESH_MAX_COORDINATE ? number : 0;
        has_any |= weights[i] != 0;
    }
    return has_any;
}

// The names are a convention among exporters, and no part of the specification.
static bool list_morphs(gltf_value mesh, gltf_span weights)
{
    gltf_value name = gltf_first(gltf_member(gltf_member(mesh, "extras"), "targetNames"));
    for (uint32_t i = 0; i < weights.count; i++, name = name.json ? gltf_next(name) : name) {
        const char *text = json_string(name.json);
        if (!reader_add_morph(mesh.document->reader, weights.first + i, text ? text : ""))
            return false;
    }
    return true;
}

bool gltf_rig_weights(gltf_rig *rig, gltf_value owner, gltf_value mesh, gltf_span *earlier,
                      gltf_span *weights)
{
    gltf_rigged_node *node = owner.json == mesh.json ? NULL : &rig->nodes[owner.index];
    *weights = node && node->weights.count ? node->weights : (gltf_span){0, count_targets(mesh)};
    if (weights->count == 0 || (node && node->weights.count))
        return true;
    struct rig *all = &mesh.document->reader->scene->rig;
    double *values = reader_add_values(mesh.document->reader, weights->count, &weights->first);
    if (!values)
        return false;
    const bool has_any = read_weights(values, weights->count, owner, mesh) ||
                         mesh.document->reader->options->flags & TUMBLE_LOAD_ALL_MORPHS;
    if (node && node->has_animated_weights) {
        node->weights = *weights;
    } else if (!has_any || (earlier->count && memcmp(values, all->values.items + earlier->first,
                                                     weights->count * sizeof *values) == 0)) {
        all->values.count = weights->first;
        *weights = has_any ? *earlier : (gltf_span){0};
        return true;
    } else {
        *earlier = *weights;
    }
    return list_morphs(mesh, *weights);
}

// Gives the first of a node's ten values.
static bool find_trs_values(gltf_rig *rig, gltf_value node, uint32_t *first_value)
{
    gltf_span *span = &rig->nodes[node.index].trs;
    if (span->count == 0) {
        double *trs = reader_add_values(node.document->reader, TRS_SIZE, &span->first);
        if (!trs)
            return false;
        span->count = TRS_SIZE;
        read_trs(node, trs);
    }
    *first_value = span->first;
    return true;
}

// Clips

// Keys that are mostly zero are stored as sparse accessors, whose zeros take no room in the file.
// All of a file's clips may have this many, which is 128 MB.
enum { MAX_IMPLIED_ZEROS = 1 << 25 };

typedef struct clip_reader {
    gltf_rig *rig;
    reader *reader;
    // For each accessor, one more than where its numbers are among the scene's keys, or 0. Most
    // channels of a clip share their times.
    uint32_t *first_keys;
    ARENA_LIST(gltf_value) samplers; // Of the animation that is being read.
    pointer_tables pointers;
    uint64_t implied_zero_count;
} clip_reader;

static bool count_implied_zeros(clip_reader *clips, const gltf_accessor *accessor)
{
    const uint64_t count =
        accessor->start ? 0
                        : (uint64_t)(accessor->count - accessor->sparse_count) * accessor->width;
    if (clips->implied_zero_count + count > MAX_IMPLIED_ZEROS)
        return gltf_fail(accessor->place, "has %u elements, and no 'bufferView' to hold them",
                         accessor->count);
    clips->implied_zero_count += count;
    return true;
}

static bool read_keys(clip_reader *clips, gltf_value sampler, const char *name, uint32_t width,
                      uint32_t *first, uint32_t *count)
{
    gltf_accessor accessor;
    if (!gltf_accessor_open(&accessor, gltf_member(sampler, name), width))
        return false;
    if (accessor.count == 0 || accessor.width != width)
        return gltf_fail(sampler, "has a sampler whose '%s' is missing or of the wrong type", name);
    *count = accessor.count;
    uint32_t *known = &clips->first_keys[accessor.place.index];
    if (*known == 0) {
        const size_t size = (size_t)accessor.count * width;
        float *keys = count_implied_zeros(clips, &accessor)
                          ? reader_add_keys(clips->reader, size, first)
                          : NULL;
        if (!keys)
            return false;
        gltf_accessor_read(&accessor, (gltf_selection){.count = accessor.count}, keys, width);
        for (size_t i = 0; i < size; i++)
            keys[i] = isfinite(keys[i]) ? keys[i] : (*known = UINT32_MAX, 0.0f);
        *known = *known ? *known : *first + 1;
    }
    *first = *known - 1;
    return *known != UINT32_MAX || gltf_fail(accessor.place, "has a key that is not a number");
}

// Leaves the track without a width if it drives nothing that shows.
static bool aim_track(clip_reader *clips, gltf_value target, track *track)
{
    const char *path;
    gltf_value node = find_target(target, &path);
    const gltf_value reference = gltf_member(target, "node");
    const bool is_pointer = *pointer_of(target);
    if (is_pointer && (!node.json || strchr(path, '/')))
        return pointers_aim(&clips->pointers, pointer_of(target), track);
    if (!is_pointer && !reference.json)
        return true;
    if (!is_pointer && !gltf_follow(reference, GLTF_NODES, &node))
        return false;
    if (strcmp(path, "weights") == 0) {
        const gltf_span weights = clips->rig->nodes[node.index].weights;
        *track = (struct track){NO_NODE, weights.first, .width = weights.count};
        return true;
    }
    track->node = clips->rig->nodes[node.index].scene_node;
    if (strcmp(path, "rotation") == 0)
        track->offset = TRS_ROTATION;
    else if (strcmp(path, "scale") == 0)
        track->offset = TRS_SCALE;
    else if (strcmp(path, "translation") != 0)
        return gltf_fail(target, "drives the unknown path '%.40s'", path);
    track->width = track->offset == TRS_ROTATION ? 4 : 3;
    return find_trs_values(clips->rig, node, &track->first_value);
}

static bool read_channel(clip_reader *clips, gltf_value channel)
{
    track track = {0};
    uint64_t number;
    if (!aim_track(clips, gltf_member(channel, "target"), &track) ||
        !gltf_size(channel, "sampler", &number))
        return false;
    if (track.width == 0)
        return true;
    if (number >= clips->samplers.count)
        return gltf_fail(channel, "has a channel whose sampler does not exist");
    const gltf_value sampler = clips->samplers.items[number];
    const char *name = gltf_string(sampler, "interpolation", "LINEAR");
    track.interpolation = strcmp(name, "STEP") == 0          ? INTERPOLATION_STEP
                          : strcmp(name, "CUBICSPLINE") == 0 ? INTERPOLATION_CUBIC
                                                             : INTERPOLATION_LINEAR;
    // Weights are stored one by one.
    const char *path;
    find_target(gltf_member(channel, "target"), &path);
    const uint32_t width = strcmp(path, "weights") == 0 ? 1 : track.width;
    uint32_t output_count = 0;
    if (!read_keys(clips, sampler, "input", 1, &track.first_time, &track.key_count) ||
        !read_keys(clips, sampler, "output", width, &track.first_output, &output_count))
        return false;
    const uint64_t needed = (uint64_t)track.key_count * (track.width / width) *
                            (track.interpolation == INTERPOLATION_CUBIC ? 3 : 1);
    if (output_count < needed)
        return gltf_fail(sampler, "has a sampler with too few values for its %u keys",
                         track.key_count);
    return reader_add_track(clips->reader, track);
}

static bool read_animation(clip_reader *clips, gltf_value animation)
{
    clips->samplers.count = 0;
    GLTF_FOR_EACH (sampler, gltf_member(animation, "samplers"))
        ARENA_ADD(clips->reader->arena, clips->samplers, sampler);
    if (!reader_add_clip(clips->reader, gltf_string(animation, "name", "")))
        return false;
    GLTF_FOR_EACH (channel, gltf_member(animation, "channels"))
        if (!read_channel(clips, channel) &&
            !reader_forgive(clips->reader, "that part of a clip is not played"))
            return false;
    return true;
}

bool gltf_clips_read(gltf_rig *rig, const gltf_materials *materials)
{
    const gltf_document *document = rig->document;
    clip_reader clips = {rig, document->reader, .pointers.materials = materials,
                         .first_keys = gltf_table(document, GLTF_ACCESSORS, sizeof(uint32_t))};
    bool is_read = clips.first_keys;
    for (uint32_t i = 0; is_read && i < document->counts[GLTF_ANIMATIONS]; i++)
        is_read = read_animation(&clips, gltf_item(document, GLTF_ANIMATIONS, i));
    return is_read && pointers_add_drives(&clips.pointers);
}
