// A model's transform is the product, with the rightmost acting first, of
//
//     T · Roff · Rp · Rpre · R · Rpost⁻¹ · Rp⁻¹ · Soff · Sp · S · Sp⁻¹
//
// T, R and S are its translation, rotation and scale, and each of the last two has an offset and a
// pivot. Those are all translations, so the product is again one translation, rotation and scale.
#include "load/fbx/nodes.h"

#include "load/rigging.h"

// Past this, a chain of unusual inheritances goes on with the usual one.
enum { MAX_SCALE_DEPTH = 64 };

static const char *const property_names[PART_COUNT] = {"Lcl Translation", "Lcl Rotation",
                                                       "Lcl Scaling"};
static const vector ONES = {1, 1, 1};

static vector multiply_axes(vector a, vector b)
{
    return (vector){a.x * b.x, a.y * b.y, a.z * b.z};
}

quaternion fbx_euler_rotation(vector angles, const char *axes)
{
    quaternion turn = {.w = 1};
    for (; *axes; axes++) {
        const vector axis = {*axes == 'x', *axes == 'y', *axes == 'z'};
        const double angle = vector_dot(angles, axis);
        if (angle != 0)
            turn = quaternion_multiply(quaternion_about(axis, angle), turn);
    }
    return turn;
}

// Evaluating.

// A time in a clip, counted from the clip's start. With no clip, it is the pose at rest.
typedef struct moment {
    const fbx_animation *animation;
    const fbx_clip *clip;
    double seconds;
} moment;

static const fbx_channel *channel_of(moment at, const fbx_node *node, fbx_part part)
{
    return at.clip ? fbx_find_channel(at.animation, at.clip, node->model,
                                      fbx_string_of(property_names[part]))
                   : NULL;
}

static vector own_value(moment at, const fbx_node *node, fbx_part part)
{
    const fbx_channel *channel = channel_of(at, node, part);
    return channel ? fbx_blend_at(at.animation, channel, at.clip->start + at.seconds,
                                  node->rest[part], part == PART_SCALE)
                   : node->rest[part];
}

// A layer may blend whole rotations, and not each of the three angles.
static quaternion own_rotation(moment at, const fbx_node *node)
{
    const fbx_channel *channel = channel_of(at, node, PART_ROTATION);
    bool is_composed = false;
    for (const fbx_channel *in = channel; in; in = fbx_channel_above(at.animation, in))
        is_composed |= in->layer.composes_rotation;
    if (!is_composed)
        return fbx_euler_rotation(own_value(at, node, PART_ROTATION), node->rotation_order);
    quaternion turn = fbx_euler_rotation(node->rest[PART_ROTATION], node->rotation_order);
    for (; channel; channel = fbx_channel_above(at.animation, channel)) {
        const fbx_layer *layer = &channel->layer;
        const vector angles =
            fbx_channel_at(at.animation, channel, at.clip->start + at.seconds,
                           layer->is_additive ? (vector){0} : node->rest[PART_ROTATION]);
        const quaternion own = fbx_euler_rotation(angles, node->rotation_order);
        turn = quaternion_slerp(turn, layer->is_additive ? quaternion_multiply(turn, own) : own,
                                fbx_layer_weight(at.animation, layer, at.clip->start + at.seconds));
    }
    return turn;
}

static quaternion whole_rotation(moment at, const fbx_node *node)
{
    const quaternion undone = {vector_scale(node->post_rotation.v, -1), node->post_rotation.w};
    return quaternion_multiply(node->pre_rotation,
                               quaternion_multiply(own_rotation(at, node), undone));
}

static vector whole_scale(moment at, const fbx_node *node)
{
    vector scale = ONES;
    for (; node; node = node->scale_source)
        scale = multiply_axes(scale, own_value(at, node, PART_SCALE));
    return scale;
}

static bool has_pivots(const fbx_node *node)
{
    return !vector_equal(node->rotation_pivot, (vector){0}) ||
           !vector_equal(node->scaling_pivot, (vector){0}) ||
           !vector_equal(node->scaling_offset, (vector){0});
}

static vector whole_translation(moment at, const fbx_node *node)
{
    vector origin = {0};
    if (has_pivots(node)) {
        origin =
            vector_subtract(node->scaling_pivot,
                            multiply_axes(node->scaling_pivot, own_value(at, node, PART_SCALE)));
        origin = vector_subtract(vector_add(origin, node->scaling_offset), node->rotation_pivot);
        origin =
            vector_add(quaternion_rotate(whole_rotation(at, node), origin), node->rotation_pivot);
    }
    origin = vector_add(vector_add(origin, node->rotation_offset),
                        own_value(at, node, PART_TRANSLATION));
    return node->inheritance == INHERIT_WHOLLY
               ? origin
               : multiply_axes(origin, whole_scale(at, node->parent));
}

static void store_part(double *values, moment at, const fbx_node *node, fbx_part part)
{
    if (part == PART_ROTATION)
        quaternion_store(values, whole_rotation(at, node));
    else
        vector_store(values,
                     part == PART_SCALE ? whole_scale(at, node) : whole_translation(at, node));
}

static const uint32_t part_offsets[PART_COUNT] = {TRS_TRANSLATION, TRS_ROTATION, TRS_SCALE};

// Whether the part belongs to the second of the two scene nodes that a split node has.
static bool is_in_second_half(const fbx_node *node, fbx_part part)
{
    return node->first_dependent && part == PART_SCALE;
}

static void store_rest(double trs[TRS_SIZE], const fbx_node *node, bool is_second_half)
{
    const affine identity = affine_identity();
    trs_from_affine(trs, &identity);
    for (fbx_part part = 0; part < PART_COUNT; part++)
        if (is_in_second_half(node, part) == is_second_half)
            store_part(trs + part_offsets[part], (moment){0}, node, part);
}

affine fbx_geometric_transform(const fbx_document *document, const fbx_object *model)
{
    double trs[TRS_SIZE];
    vector_store(trs + TRS_TRANSLATION, fbx_vector(document, model, "GeometricTranslation", 0));
    quaternion_store(
        trs + TRS_ROTATION,
        fbx_euler_rotation(fbx_vector(document, model, "GeometricRotation", 0), "xyz"));
    vector_store(trs + TRS_SCALE, fbx_vector(document, model, "GeometricScaling", 1));
    return trs_to_affine(trs);
}

// Placing.

static void read_transform(const fbx_document *document, fbx_node *node)
{
    static const char *const orders[] = {"xyz", "xzy", "yzx", "yxz", "zxy", "zyx"};
    const fbx_object *model = node->model;
    node->rotation_offset = fbx_vector(document, model, "RotationOffset", 0);
    node->rotation_pivot = fbx_vector(document, model, "RotationPivot", 0);
    node->scaling_offset = fbx_vector(document, model, "ScalingOffset", 0);
    node->scaling_pivot = fbx_vector(document, model, "ScalingPivot", 0);
    for (fbx_part part = 0; part < PART_COUNT; part++)
        node->rest[part] = fbx_vector(document, model, property_names[part], part == PART_SCALE);
    node->pre_rotation = node->post_rotation = (quaternion){.w = 1};
    node->rotation_order = orders[0];
    if (fbx_number(document, model, "RotationActive", 1) == 0 ||
        fbx_number(document, model, "RotationSpaceForLimitOnly", 0) != 0)
        return;
    const double order = fbx_number(document, model, "RotationOrder", 0);
    node->rotation_order = orders[order >= 0 && order <= 5 ? (int)order : 0];
    node->pre_rotation = fbx_euler_rotation(fbx_vector(document, model, "PreRotation", 0), "xyz");
    node->post_rotation = fbx_euler_rotation(fbx_vector(document, model, "PostRotation", 0), "xyz");
}

// Exporters leave noise in scales that are meant to be equal.
static bool are_alike(vector a, vector b)
{
    return vector_length(vector_subtract(a, b)) <= 1e-6 * vector_length(a);
}

// Most files ask for an unusual inheritance everywhere, and it nearly never makes a difference.
static void read_inheritance(const fbx_document *document, fbx_node *node)
{
    fbx_node *parent = node->parent;
    const double given = fbx_number(document, node->model, "InheritType", INHERIT_WHOLLY);
    node->inheritance = INHERIT_WHOLLY;
    if (parent && parent->scale_depth < MAX_SCALE_DEPTH) {
        if (given == INHERIT_AXIS_BY_AXIS && !parent->is_scale_plain)
            node->inheritance = INHERIT_AXIS_BY_AXIS;
        if (given == INHERIT_NO_SCALE &&
            !(parent->is_scale_plain && are_alike(parent->rest[PART_SCALE], ONES)))
            node->inheritance = INHERIT_NO_SCALE;
    }
    if (node->inheritance != INHERIT_WHOLLY) {
        node->scale_source = node->inheritance == INHERIT_NO_SCALE ? parent->scale_source : parent;
        node->scale_depth = node->scale_source ? node->scale_source->scale_depth + 1 : 0;
        node->next_dependent = parent->first_dependent;
        parent->first_dependent = node;
    }
    const vector scale = node->rest[PART_SCALE];
    node->is_scale_plain = !node->is_scale_animated &&
                           are_alike(scale, vector_scale(ONES, scale.x)) &&
                           (!node->scale_source || node->scale_source->is_scale_plain);
}

// A group of levels of detail has the finest as its first child.
static bool is_coarse_level(const fbx_node *node)
{
    const fbx_object *group = node->parent->model;
    return fbx_is(group->subtype, "LodGroup") && node->parent->first_child != node;
}

static void place(fbx_nodes *nodes, const fbx_object *model, fbx_node *parent)
{
    const fbx_document *document = nodes->document;
    fbx_node *node = nodes->order[nodes->count++] = &nodes->items[model->number];
    node->model = model;
    node->parent = parent;
    node->next_input = model->first_input;
    if (parent && !parent->first_child)
        parent->first_child = node;
    node->is_left_out = parent && (parent->is_left_out || is_coarse_level(node));
    node->is_hidden = fbx_number(document, model, "Visibility", 1) == 0 ||
                      (parent && parent->is_hidden &&
                       fbx_number(document, model, "Visibility Inheritance", 1) != 0);
    read_transform(document, node);
    read_inheritance(document, node);
}

// The walk keeps its place in the nodes, since a chain may be deeper than the thread's stack.
static void place_tree(fbx_nodes *nodes, const fbx_object *root)
{
    place(nodes, root, NULL);
    for (fbx_node *node = &nodes->items[root->number]; node;) {
        const fbx_link *link = node->next_input;
        if (!link) {
            node = node->parent;
            continue;
        }
        node->next_input = link->next;
        const fbx_object *child = link->source;
        if (child->kind == FBX_MODEL && child->output == link &&
            !nodes->items[child->number].model) {
            place(nodes, child, node);
            node = &nodes->items[child->number];
        }
    }
}

static void find_animated_scales(const fbx_nodes *nodes)
{
    const fbx_animation *animation = nodes->animation;
    for (size_t i = 0; i < animation->channels.count; i++) {
        const fbx_channel *channel = &animation->channels.items[i];
        if (channel->target->kind != FBX_MODEL ||
            !fbx_is(channel->property, property_names[PART_SCALE]))
            continue;
        const vector rest =
            fbx_vector(nodes->document, channel->target, property_names[PART_SCALE], 1);
        nodes->items[channel->target->number].is_scale_animated |=
            channel->curves[0].key_count || channel->curves[1].key_count ||
            channel->curves[2].key_count ||
            !are_alike(rest, fbx_channel_at(animation, channel, 0, rest));
    }
}

static bool add_half(reader *reader, const fbx_node *node, bool is_second, uint32_t parent,
                     uint32_t *added)
{
    double trs[TRS_SIZE];
    store_rest(trs, node, is_second);
    const affine transform = trs_to_affine(trs);
    return reader_add_node(reader, parent, &transform, added);
}

static bool add_to_scene(reader *reader, fbx_node *node, uint32_t root)
{
    const uint32_t parent = !node->parent                         ? root
                            : node->inheritance == INHERIT_WHOLLY ? node->parent->scaled
                                                                  : node->parent->unscaled;
    if (!add_half(reader, node, false, parent, &node->unscaled) ||
        !reader_name_node(reader, node->unscaled, fbx_name_of(node->model->name).text))
        return false;
    const fbx_string subtype = node->model->subtype;
    reader->scene->nodes[node->unscaled].is_joint =
        fbx_is(subtype, "LimbNode") || fbx_is(subtype, "Limb") || fbx_is(subtype, "Root");
    node->scaled = node->unscaled;
    return !node->first_dependent || add_half(reader, node, true, node->unscaled, &node->scaled);
}

bool fbx_nodes_read(fbx_nodes *nodes, const fbx_animation *animation)
{
    const fbx_document *document = animation->document;
    reader *reader = document->reader;
    const uint32_t count = document->counts[FBX_MODEL];
    *nodes = (fbx_nodes){document, animation, arena_zeroed(reader->arena, count, sizeof(fbx_node)),
                         arena_allocate(reader->arena, count, sizeof(fbx_node *)), .count = 0};
    if (reader->arena->has_failed)
        return false;
    find_animated_scales(nodes);
    FBX_FOR_EACH_OBJECT (model, document, FBX_MODEL)
        if (!model->output)
            place_tree(nodes, model);
    FBX_FOR_EACH_OBJECT (model, document, FBX_MODEL) {
        if (nodes->items[model->number].model)
            continue;
        FBX_WARN(document, model, TUMBLE_WARNING_SYNTAX, "%s",
                 "is under a loop of parents; it is shown with no parent");
        place_tree(nodes, model);
    }
    const affine identity = affine_identity();
    bool is_added = reader_add_node(reader, NO_NODE, &identity, &nodes->root);
    for (uint32_t i = 0; is_added && i < nodes->count; i++)
        is_added = add_to_scene(reader, nodes->order[i], nodes->root);
    return is_added;
}

// Baking.

typedef struct moving_part {
    moment at;
    const fbx_node *node;
    fbx_part part;
} moving_part;

static void sample_part(const void *context, double seconds, double values[BAKE_MAX_WIDTH])
{
    const moving_part *moving = context;
    moment at = moving->at;
    at.seconds = seconds;
    store_part(values, at, moving->node, moving->part);
}

// Lists the channels that one part of a node's whole transform depends on. Some may be NULL.
static size_t list_causes(const moving_part *moving, const fbx_channel *causes[MAX_SCALE_DEPTH + 4])
{
    const fbx_node *node = moving->node, *scaled = NULL;
    size_t count = 0;
    causes[count++] = channel_of(moving->at, node, moving->part);
    if (moving->part == PART_TRANSLATION && has_pivots(node)) {
        causes[count++] = channel_of(moving->at, node, PART_ROTATION);
        causes[count++] = channel_of(moving->at, node, PART_SCALE);
    }
    if (node->inheritance != INHERIT_WHOLLY && moving->part != PART_ROTATION)
        scaled = moving->part == PART_SCALE ? node->scale_source : node->parent;
    for (; scaled; scaled = scaled->scale_source)
        causes[count++] = channel_of(moving->at, scaled, PART_SCALE);
    return count;
}

static bool bake_part(moment at, fbx_node *node, fbx_part part, baker *baker)
{
    const moving_part moving = {at, node, part};
    const fbx_channel *causes[MAX_SCALE_DEPTH + 4];
    bool is_driven = false;
    for (size_t i = list_causes(&moving, causes); i-- > 0;) {
        is_driven |= causes[i] != NULL;
        fbx_add_key_times(at.animation, at.clip, causes[i], baker);
    }
    if (!is_driven)
        return true;
    const bool is_second = is_in_second_half(node, part);
    uint32_t *values_after = &node->values_after[is_second];
    if (*values_after == 0) {
        double *trs = reader_add_values(baker->reader, TRS_SIZE, values_after);
        if (!trs)
            return false;
        store_rest(trs, node, is_second);
        ++*values_after;
    }
    const track track = {.node = is_second ? node->scaled : node->unscaled,
                         .first_value = *values_after - 1,
                         .offset = part_offsets[part],
                         .width = part == PART_ROTATION ? 4 : 3};
    return fbx_bake(at.clip, track, sample_part, &moving, baker);
}

// A scale that moves also changes the tracks of the dependents, and of theirs in turn.
static bool bake_family(moment at, fbx_node *head, baker *baker)
{
    head->next_to_bake = NULL;
    head->baked_clip = at.clip;
    for (fbx_node *node = head; node; node = node->next_to_bake) {
        for (fbx_part part = 0; part < PART_COUNT; part++)
            if (!bake_part(at, node, part, baker))
                return false;
        bool is_scale_driven = false;
        for (const fbx_node *scaled = node; scaled; scaled = scaled->scale_source)
            is_scale_driven |= scaled->is_scale_animated && channel_of(at, scaled, PART_SCALE);
        for (fbx_node *child = node->first_dependent; is_scale_driven && child;
             child = child->next_dependent) {
            if (child->baked_clip == at.clip)
                continue;
            child->baked_clip = at.clip;
            child->next_to_bake = node->next_to_bake;
            node->next_to_bake = child;
        }
    }
    return true;
}

bool fbx_nodes_bake(const fbx_nodes *nodes, const fbx_clip *clip, baker *baker)
{
    const moment at = {nodes->animation, clip, 0};
    for (uint32_t i = 0; i < clip->channel_count; i++) {
        const fbx_object *target = nodes->animation->channels.items[clip->first_channel + i].target;
        fbx_node *node = target->kind == FBX_MODEL ? &nodes->items[target->number] : NULL;
        if (node && node->baked_clip != clip && !bake_family(at, node, baker))
            return false;
    }
    return true;
}
