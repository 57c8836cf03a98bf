#include "model/rig.h"

// Gives false when out of memory, and leaves the items to be renumbered from `list.items[before]`.
#define APPEND(list, added)                                                                        \
    ((added).count == 0 ||                                                                         \
     (LIST_RESERVE(list, (added).count) &&                                                         \
      (memcpy((list).items + (list).count, (added).items, (added).count * sizeof *(added).items),  \
       (list).count += (added).count)))

static void renumber(rig *all, const rig *before, uint32_t first_mesh, uint32_t first_node)
{
    for (size_t i = before->tracks.count; i < all->tracks.count; i++) {
        track *track = &all->tracks.items[i];
        track->node += track->node == NO_NODE ? 0 : first_node;
        track->first_value += (uint32_t)before->values.count;
        track->first_time += (uint32_t)before->keys.count;
        track->first_output += (uint32_t)before->keys.count;
    }
    for (size_t i = before->clips.count; i < all->clips.count; i++)
        all->clips.items[i].first_track += (uint32_t)before->tracks.count;
    for (size_t i = before->joints.count; i < all->joints.count; i++)
        all->joints.items[i].node += first_node;
    for (size_t i = before->deformers.count; i < all->deformers.count; i++) {
        deformer *deformer = &all->deformers.items[i];
        deformer->mesh += first_mesh;
        deformer->first_joint += (uint32_t)before->joints.count;
        deformer->first_weight += (uint32_t)before->values.count;
    }
    for (size_t i = before->bones.count; i < all->bones.count; i++) {
        all->bones.items[i].parent += first_node;
        all->bones.items[i].child += first_node;
    }
}

bool rig_append(rig *all, const rig *added, uint32_t first_mesh, uint32_t first_node)
{
    const rig before = *all; // Only its counts stay valid.
    if (all->keys.count + added->keys.count > UINT32_MAX || !APPEND(all->values, added->values) ||
        !APPEND(all->keys, added->keys) || !APPEND(all->tracks, added->tracks) ||
        !APPEND(all->clips, added->clips) || !APPEND(all->joints, added->joints) ||
        !APPEND(all->deformers, added->deformers) || !APPEND(all->bones, added->bones))
        return false;
    renumber(all, &before, first_mesh, first_node);
    for (size_t i = 0; i < added->clip_names.count; i++) {
        const char *name = added->clip_names.items[i];
        if (!string_list_add(&all->clip_names, name, strlen(name)))
            return false;
    }
    return true;
}

void rig_free(rig *rig)
{
    free(rig->values.items);
    free(rig->keys.items);
    free(rig->tracks.items);
    free(rig->clips.items);
    string_list_free(&rig->clip_names);
    free(rig->joints.items);
    free(rig->deformers.items);
    free(rig->bones.items);
    *rig = (struct rig){0};
}
