#include "load/assimp/clips.h"

#include "math/trs.h"

#include <float.h>

typedef struct key {
    double ticks;
    float value[4];
} key;

typedef struct clip_reader {
    assimp_rig *rig;
    double ticks_per_second;
    LIST_OF(key) keys; // Of the track that is being read.
} clip_reader;

// A key that is not a number is left out.
static bool add_key(clip_reader *clips, key key)
{
    const float *value = key.value;
    return !(fabs(key.ticks / clips->ticks_per_second) <= FLT_MAX) ||
           !isfinite(value[0] + value[1] + value[2] + value[3]) || LIST_ADD(clips->keys, key) ||
           reader_out_of_memory(clips->rig->reader);
}

// Uses up the keys, if there are any.
static bool add_track(clip_reader *clips, track track)
{
    reader *reader = clips->rig->reader;
    const size_t count = clips->keys.count;
    clips->keys.count = 0;
    if (count == 0)
        return true;
    float *times = reader_add_keys(reader, count * (1 + track.width), &track.first_time);
    if (!times)
        return false;
    for (size_t i = 0; i < count; i++) {
        const key *key = &clips->keys.items[i];
        times[i] = (float)(key->ticks / clips->ticks_per_second);
        memcpy(times + count + i * track.width, key->value, track.width * sizeof(float));
    }
    track.key_count = (uint32_t)count;
    track.first_output = track.first_time + track.key_count;
    track.interpolation = INTERPOLATION_LINEAR;
    return reader_add_track(reader, track);
}

static bool read_vectors(clip_reader *clips, track track, const struct aiVectorKey *keys,
                         uint32_t count)
{
    for (const struct aiVectorKey *at = keys; keys && at < keys + count; at++)
        if (!add_key(clips, (key){at->mTime, {at->mValue.x, at->mValue.y, at->mValue.z}}))
            return false;
    track.width = 3;
    return add_track(clips, track);
}

static bool read_rotations(clip_reader *clips, track track, const struct aiQuatKey *keys,
                           uint32_t count)
{
    for (const struct aiQuatKey *at = keys; keys && at < keys + count; at++)
        if (!add_key(clips,
                     (key){at->mTime, {at->mValue.x, at->mValue.y, at->mValue.z, at->mValue.w}}))
            return false;
    track.width = 4;
    return add_track(clips, track);
}

static bool read_node_channel(clip_reader *clips, const struct aiNodeAnim *channel)
{
    reader *reader = clips->rig->reader;
    const uint32_t number = assimp_rig_find(clips->rig, channel->mNodeName.data);
    if (number == NO_NODE)
        return true;
    assimp_node *node = &clips->rig->nodes.items[number];
    if (!node->has_trs) {
        double *trs = reader_add_values(reader, TRS_SIZE, &node->first_trs);
        if (!trs)
            return false;
        trs_from_affine(trs, &reader->scene->nodes[number].transform);
        node->has_trs = true;
    }
    const uint32_t first = node->first_trs;
    return read_vectors(clips, (track){number, first, .offset = TRS_TRANSLATION},
                        channel->mPositionKeys, channel->mNumPositionKeys) &&
           read_rotations(clips, (track){number, first, .offset = TRS_ROTATION},
                          channel->mRotationKeys, channel->mNumRotationKeys) &&
           read_vectors(clips, (track){number, first, .offset = TRS_SCALE}, channel->mScalingKeys,
                        channel->mNumScalingKeys);
}

// In an FBX the name is the node's, a star and a number.
static const assimp_node *find_morphed_node(const assimp_rig *rig, struct aiString name)
{
    uint32_t number = assimp_rig_find(rig, name.data);
    char *star = strrchr(name.data, '*');
    if (number == NO_NODE && star) {
        *star = '\0';
        number = assimp_rig_find(rig, name.data);
    }
    return number == NO_NODE ? NULL : &rig->nodes.items[number];
}

// A key may name only some of the targets, so each gets a track of its own.
static bool read_morph_channel(clip_reader *clips, const struct aiMeshMorphAnim *channel)
{
    const assimp_node *node = find_morphed_node(clips->rig, channel->mName);
    for (uint32_t target = 0; node && target < node->weight_count; target++) {
        for (uint32_t i = 0; i < channel->mNumKeys; i++) {
            const struct aiMeshMorphKey *at = &channel->mKeys[i];
            for (uint32_t k = 0; k < at->mNumValuesAndWeights; k++)
                if (at->mValues[k] == target &&
                    !add_key(clips, (key){at->mTime, {(float)at->mWeights[k]}}))
                    return false;
        }
        if (!add_track(clips, (track){NO_NODE, node->first_weight, target, .width = 1}))
            return false;
    }
    return true;
}

static bool read_animation(clip_reader *clips, const struct aiAnimation *animation)
{
    enum { USUAL_TICKS_PER_SECOND = 25 };
    clips->ticks_per_second =
        animation->mTicksPerSecond > 0 ? animation->mTicksPerSecond : USUAL_TICKS_PER_SECOND;
    bool is_read = reader_add_clip(clips->rig->reader, animation->mName.data);
    for (uint32_t i = 0; is_read && i < animation->mNumChannels; i++)
        is_read = read_node_channel(clips, animation->mChannels[i]);
    for (uint32_t i = 0; is_read && i < animation->mNumMorphMeshChannels; i++)
        is_read = read_morph_channel(clips, animation->mMorphMeshChannels[i]);
    return is_read;
}

bool assimp_clips_read(assimp_rig *rig)
{
    clip_reader clips = {.rig = rig};
    bool is_read = true;
    for (uint32_t i = 0; is_read && i < rig->imported->mNumAnimations; i++)
        is_read = read_animation(&clips, rig->imported->mAnimations[i]);
    free(clips.keys.items);
    return is_read;
}
