#include "load/gltf/clips.h"

#include "load/rigging.h"

// Keys that are mostly zero are stored as sparse accessors, whose zeros take no room in the file.
// All of a file's clips may have this many, which is 128 MB.
enum { MAX_IMPLIED_ZEROS = 1 << 25 };

typedef struct clip_reader {
    gltf_rig *rig;
    reader *reader;
    // For each accessor, one more than where its numbers are among the scene's keys, or 0. Most
    // channels of a clip share their times.
    uint32_t *first_keys;
    LIST_OF(gltf_value) samplers; // Of the animation that is being read.
    bool has_pointers;            // Some channel has KHR_animation_pointer in place of a node.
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
    if (!gltf_accessor_open(&accessor, clips->rig->storage, gltf_member(sampler, name), width))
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
    const char *path = gltf_string(target, "path", "");
    const gltf_value reference = gltf_member(target, "node");
    gltf_value node;
    clips->has_pointers |= strcmp(path, "pointer") == 0;
    if (!reference.json)
        return true;
    if (!gltf_follow(reference, GLTF_NODES, &node))
        return false;
    if (strcmp(path, "weights") == 0) {
        const gltf_span weights = clips->rig->nodes[node.index].weights;
        *track = (struct track){NO_NODE, weights.first, .width = weights.count};
        return true;
    }
    track->node = gltf_scene_node(clips->rig->hierarchy->first_placements[node.index]);
    if (strcmp(path, "rotation") == 0)
        track->offset = TRS_ROTATION;
    else if (strcmp(path, "scale") == 0)
        track->offset = TRS_SCALE;
    else if (strcmp(path, "translation") != 0)
        return gltf_fail(target, "drives the unknown path '%.40s'", path);
    track->width = track->offset == TRS_ROTATION ? 4 : 3;
    return gltf_rig_trs(clips->rig, node, &track->first_value);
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
    const uint32_t width = track.node == NO_NODE ? 1 : track.width;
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

// The model is of use without the channel, so a fault of the file's becomes a warning.
static bool forgive(reader *reader)
{
    tumble_error *error = reader->error;
    if (error->status != TUMBLE_ERROR_FORMAT && error->status != TUMBLE_ERROR_FILE)
        return false;
    const char *path = reader->source.path, *cause = error->message;
    if (strncmp(cause, path, strlen(path)) == 0)
        cause += strlen(path) + strspn(cause + strlen(path), ": ");
    reader_warn(reader, TUMBLE_WARNING_SYNTAX, path, 0, "%s; that part of a clip is not played",
                cause);
    *error = (tumble_error){0};
    return true;
}

static bool read_animation(clip_reader *clips, gltf_value animation)
{
    clips->samplers.count = 0;
    GLTF_FOR_EACH (sampler, gltf_member(animation, "samplers"))
        if (!LIST_ADD(clips->samplers, sampler))
            return reader_out_of_memory(clips->reader);
    if (!reader_add_clip(clips->reader, gltf_string(animation, "name", "")))
        return false;
    GLTF_FOR_EACH (channel, gltf_member(animation, "channels"))
        if (!read_channel(clips, channel) && !forgive(clips->reader))
            return false;
    return true;
}

bool gltf_clips_read(gltf_rig *rig)
{
    const gltf_document *document = rig->storage->document;
    clip_reader clips = {rig, document->reader,
                         .first_keys =
                             memory_zeroed(document->counts[GLTF_ACCESSORS], sizeof(uint32_t))};
    if (!clips.first_keys)
        return reader_out_of_memory(clips.reader);
    bool is_read = true;
    for (uint32_t i = 0; is_read && i < document->counts[GLTF_ANIMATIONS]; i++)
        is_read = read_animation(&clips, gltf_item(document, GLTF_ANIMATIONS, i));
    if (clips.has_pointers)
        reader_warn(clips.reader, TUMBLE_WARNING_UNSUPPORTED, clips.reader->source.path, 0,
                    "animation by KHR_animation_pointer, as of materials, is not played");
    free(clips.first_keys);
    free(clips.samplers.items);
    return is_read;
}
