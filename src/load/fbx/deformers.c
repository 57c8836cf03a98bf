#include "load/fbx/deformers.h"

#include "load/rigging.h"

enum { MAX_SLIDER_SHAPES = 32 };

typedef struct deformer_reader {
    fbx_deformers *deformers;
    const fbx_document *document;
    reader *reader;
    deformer *deformer;
    uint32_t target_count; // Of this mesh.
    bool has_bad_index;
} deformer_reader;

// Gives the position that an entry of a cluster or a shape is for, or false if there is none.
static bool find_position(deformer_reader *in, const number_array *indices, size_t entry,
                          uint32_t *position)
{
    *position = (uint32_t)((const int32_t *)indices->items)[entry];
    in->has_bad_index |= *position >= in->reader->mesh->position_count;
    return *position < in->reader->mesh->position_count;
}

// Skins.

// A matrix is sixteen numbers, column by column.
static affine read_matrix(const fbx_object *cluster, const char *name)
{
    const number_array numbers = fbx_child_array(cluster->record, name);
    if (numbers.count < 16)
        return affine_identity();
    vector columns[4];
    for (size_t i = 0; i < 4; i++)
        columns[i] =
            (vector){number_array_at(&numbers, 4 * i), number_array_at(&numbers, 4 * i + 1),
                     number_array_at(&numbers, 4 * i + 2)};
    return (affine){columns[0], columns[1], columns[2], columns[3]};
}

// A cluster's transform takes the mesh's node to the joint's, and its link transform takes the
// joint's to the scene, as they stood when they were bound. A cluster with no joint stays there.
static bool read_cluster(deformer_reader *in, const fbx_object *cluster, const affine *geometric)
{
    const fbx_nodes *nodes = in->deformers->nodes;
    const fbx_object *joint = fbx_first_input(cluster, FBX_MODEL);
    const fbx_node *node = joint ? &nodes->items[joint->number] : NULL;
    if (node)
        in->reader->scene->nodes[node->unscaled].is_joint = true;
    const number_array indices = fbx_child_array(cluster->record, "Indexes"),
                       weights = fbx_child_array(cluster->record, "Weights");
    const size_t count = MIN(indices.count, weights.count);
    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        uint32_t position;
        if (find_position(in, &indices, i, &position) &&
            !rigging_add_weight(in->reader, position, in->deformer->joint_count,
                                (float)number_array_at(&weights, i)))
            return false;
    }
    const affine transform = read_matrix(cluster, "Transform"),
                 link = read_matrix(cluster, "TransformLink");
    const affine to_joint = affine_multiply(&transform, geometric),
                 to_scene = affine_multiply(&link, &to_joint);
    in->deformer->joint_count++;
    return node ? reader_add_joint(in->reader, node->scaled, &to_joint)
                : reader_add_joint(in->reader, nodes->root, &to_scene);
}

// The first joint is the mesh's own node, for the vertices that have no weight.
static bool read_skin(deformer_reader *in, const fbx_object *model, const fbx_object *geometry,
                      uint32_t mesh_node)
{
    fbx_object *skin = fbx_first_input(geometry, FBX_SKIN);
    if (!skin || !fbx_claim(skin))
        return true;
    const affine identity = affine_identity(),
                 geometric = fbx_geometric_transform(in->document, model);
    in->deformer->first_joint = (uint32_t)in->reader->scene->rig.joints.count;
    in->deformer->joint_count = 1;
    if (!reader_add_joint(in->reader, mesh_node, &identity))
        return false;
    FBX_FOR_EACH_INPUT (link, skin, FBX_CLUSTER)
        if (fbx_claim(link->source) && !read_cluster(in, link->source, &geometric))
            return false;
    if (in->reader->weights.count == 0)
        in->deformer->joint_count = 0;
    const fbx_string type = fbx_child_string(skin->record, "SkinningType");
    if (fbx_is(type, "DualQuaternion") || fbx_is(type, "Blend"))
        FBX_WARN(in->document, model, TUMBLE_WARNING_UNSUPPORTED, "%s",
                 "is skinned with dual quaternions; it is blended linearly, so a twisted joint may "
                 "pinch");
    return true;
}

// Blend shapes.

typedef struct shape {
    const fbx_record *record;
    double stop; // In percent.
} shape;

// An object's property, and the shapes that it passes through.
typedef struct slider {
    const fbx_object *object;
    fbx_string property;
    double rest;
    shape shapes[MAX_SLIDER_SHAPES];
    uint32_t shape_count;
    number_array vertex_shares; // Blender's: in percent, for each of a lone shape's vertices.
} slider;

static double target_weight(const fbx_target *target, double percent)
{
    const double *stops = target->stops;
    // A shape at an end of the slider has a neighbour only on one side.
    const bool is_above = isnan(stops[0]) || (percent > stops[1] && !isnan(stops[2]));
    const double neighbor = stops[is_above ? 2 : 0];
    const double weight = (percent - neighbor) / (stops[1] - neighbor);
    return target->extends[is_above] ? weight : fmax(weight, 0);
}

static void read_triple(float triple[3], const number_array *numbers, size_t index, double scale)
{
    for (size_t i = 0; i < 3; i++)
        triple[i] = 3 * index + 2 < numbers->count
                        ? (float)(number_array_at(numbers, 3 * index + i) * scale)
                        : 0;
}

static bool read_offsets(deformer_reader *in, const slider *slider, const fbx_record *shape)
{
    const number_array indices = fbx_child_array(shape, "Indexes"),
                       offsets = fbx_child_array(shape, "Vertices"),
                       normals = fbx_child_array(shape, "Normals");
    const bool has_shares = slider->vertex_shares.count == indices.count;
    for (size_t i = 0; i < indices.count; i++) {
        const double share = has_shares ? number_array_at(&slider->vertex_shares, i) / 100 : 1;
        float moved[3], turned[3];
        read_triple(moved, &offsets, i, share);
        read_triple(turned, &normals, i, share);
        uint32_t position;
        if (find_position(in, &indices, i, &position) &&
            !rigging_add_offset(in->reader, position, in->target_count, moved, turned))
            return false;
    }
    return true;
}

// Keeps the shapes in the order of their stops, and leaves out a shape whose stop is taken.
static void add_shape(slider *slider, shape added)
{
    uint32_t place = 0;
    while (place < slider->shape_count && slider->shapes[place].stop < added.stop)
        place++;
    if (slider->shape_count == MAX_SLIDER_SHAPES || !isfinite(added.stop) ||
        (place < slider->shape_count && slider->shapes[place].stop == added.stop))
        return;
    memmove(slider->shapes + place + 1, slider->shapes + place,
            (slider->shape_count++ - place) * sizeof added);
    slider->shapes[place] = added;
}

static bool add_targets(deformer_reader *in, const slider *slider)
{
    fbx_deformers *deformers = in->deformers;
    const uint32_t count = slider->shape_count;
    if (count > 1)
        key_table_add(in->reader->arena, &deformers->sliders,
                      fbx_key_of(fbx_index_of(in->document, slider->object), slider->property),
                      (uint32_t)deformers->targets.count);
    for (uint32_t i = 0, remaining = count - 1; i < count; i++) {
        const shape *shape = &slider->shapes[i];
        if (!shape->record)
            continue;
        fbx_target target = {
            .stops = {i > 0 ? shape[-1].stop : NAN, shape->stop,
                      i + 1 < count ? shape[1].stop : NAN},
            .rest = slider->rest,
            .remaining = remaining--,
        };
        target.extends[0] = i == 1;
        target.extends[1] = i + 2 == count;
        double *weight = reader_add_values(in->reader, 1, &target.value);
        if (!weight || !read_offsets(in, slider, shape->record))
            return false;
        *weight = target_weight(&target, slider->rest);
        in->target_count++;
        if (!ARENA_ADD(in->reader->arena, deformers->targets, target) ||
            !reader_add_morph(in->reader, target.value, fbx_name_of(slider->object->name).text))
            return false;
    }
    return true;
}

static slider start_slider(const fbx_document *document, const fbx_object *object,
                           fbx_string property)
{
    fbx_values values = fbx_property(document, object, property);
    const double rest = fbx_next_number(&values, 0);
    return (slider){object, property, CLAMP(rest, -1e6, 1e6), .shape_count = 1};
}

// A channel's full weights are its shapes' stops. Blender's are a share for each vertex.
static bool read_channel(deformer_reader *in, const fbx_object *channel)
{
    slider slider = start_slider(in->document, channel, fbx_string_of("DeformPercent"));
    if (!fbx_has_property(in->document, channel, "DeformPercent")) {
        const double rest = fbx_child_number(channel->record, "DeformPercent", 0);
        slider.rest = CLAMP(rest, -1e6, 1e6);
    }
    number_array stops = fbx_child_array(channel->record, "FullWeights");
    size_t count = 0, index = 0;
    FBX_FOR_EACH_INPUT (link, channel, FBX_SHAPE)
        count++;
    if (in->document->blender_version > 0 && count == 1) {
        slider.vertex_shares = stops;
        stops.count = 0;
    }
    FBX_FOR_EACH_INPUT (link, channel, FBX_SHAPE) {
        const double given = stops.count == count ? number_array_at(&stops, index) : 0;
        const double stop =
            fabs(given) > 1e-3 ? given : 100.0 * (double)(index + 1) / (double)count;
        if (fbx_claim(link->source))
            add_shape(&slider, (shape){link->source->record, stop});
        index++;
    }
    return add_targets(in, &slider);
}

// Before version 7, a model holds its shapes, and has a property named after each.
static bool read_shapes(deformer_reader *in, const fbx_object *geometry)
{
    FBX_FOR_EACH (record, geometry->record) {
        if (!fbx_is(record->name, "Shape"))
            continue;
        slider slider = start_slider(in->document, geometry, fbx_first_string(record->values));
        add_shape(&slider, (shape){record, 100});
        if (!add_targets(in, &slider))
            return false;
    }
    FBX_FOR_EACH_INPUT (link, geometry, FBX_BLEND_SHAPE) {
        if (!fbx_claim(link->source))
            continue;
        FBX_FOR_EACH_INPUT (channel, link->source, FBX_BLEND_CHANNEL)
            if (fbx_claim(channel->source) && !read_channel(in, channel->source))
                return false;
    }
    return true;
}

bool fbx_deformers_read(fbx_deformers *deformers, const fbx_object *model,
                        const fbx_object *geometry, uint32_t mesh_node, deformer *deformer)
{
    const fbx_document *document = deformers->nodes->document;
    reader *reader = document->reader;
    *deformer = (struct deformer){.first_weight = (uint32_t)reader->scene->rig.values.count};
    deformer_reader in = {deformers, document, reader, .deformer = deformer};
    const bool is_read = read_skin(&in, model, geometry, mesh_node) && read_shapes(&in, geometry) &&
                         rigging_finish(reader, deformer->joint_count > 0);
    if (in.has_bad_index)
        FBX_WARN(document, model, TUMBLE_WARNING_BAD_INDEX,
                 "has a skin or a shape that names vertices past its %u; those are ignored",
                 reader->mesh->position_count);
    return is_read;
}

// Baking.

typedef struct moving_target {
    const fbx_animation *animation;
    const fbx_clip *clip;
    const fbx_channel *channel;
    const fbx_target *target;
} moving_target;

static void sample_target(const void *context, double seconds, double values[BAKE_MAX_WIDTH])
{
    const moving_target *moving = context;
    const vector percent =
        fbx_blend_at(moving->animation, moving->channel, moving->clip->start + seconds,
                     (vector){moving->target->rest, 0, 0}, false);
    values[0] = target_weight(moving->target, percent.x);
}

bool fbx_deformers_bake(const fbx_deformers *deformers, const fbx_clip *clip, baker *baker)
{
    const fbx_animation *animation = deformers->nodes->animation;
    for (uint32_t i = 0; i < clip->channel_count; i++) {
        const fbx_channel *channel = &animation->channels.items[clip->first_channel + i];
        const uint32_t first = key_table_find(
            &deformers->sliders,
            fbx_key_of(fbx_index_of(animation->document, channel->target), channel->property));
        if (first == NO_VALUE || !channel->is_lowest)
            continue;
        for (uint32_t k = 0; k < deformers->targets.items[first].remaining; k++) {
            const moving_target moving = {animation, clip, channel,
                                          &deformers->targets.items[first + k]};
            const track track = {.node = NO_NODE, .first_value = moving.target->value, .width = 1};
            fbx_add_key_times(animation, clip, channel, baker);
            if (!fbx_bake(clip, track, sample_target, &moving, baker))
                return false;
        }
    }
    return true;
}
