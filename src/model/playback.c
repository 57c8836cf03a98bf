// The public side of poses and clips.
#include "base/error.h"
#include "model/model.h"

size_t tumble_model_clip_count(const tumble_model *model)
{
    return model ? model->scene.rig.clips.count : 0;
}

tumble_clip tumble_model_clip(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_clip_count(model))
        return (tumble_clip){.name = ""};
    const rig *rig = &model->scene.rig;
    return (tumble_clip){rig->clip_names.items[index], .seconds = rig->clips.items[index].seconds};
}

size_t tumble_model_bone_count(const tumble_model *model)
{
    return model ? model->scene.rig.bones.count : 0;
}

tumble_bone tumble_model_bone(const tumble_model *model, size_t index)
{
    tumble_bone line = {0};
    if (index >= tumble_model_bone_count(model))
        return line;
    const bone bone = model->scene.rig.bones.items[index];
    vector_store(line.from, transform_or_nothing(model->pose.nodes[bone.parent]).origin);
    vector_store(line.to, transform_or_nothing(model->pose.nodes[bone.child]).origin);
    return line;
}

tumble_pose *tumble_pose_create(const tumble_model *model, const tumble_pose_options *options,
                                tumble_error *error)
{
    if (!model) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "the model is NULL");
        return NULL;
    }
    tumble_pose *pose = memory_zeroed(1, sizeof *pose);
    if (pose) {
        *pose = (tumble_pose){.model = *model, .clip = TUMBLE_NO_CLIP};
        pose->model.pose = (struct pose){0};
        pose->pool = pool_create(model->pose.job_count < 2 ? 1 : options ? options->threads : 0);
    }
    if (pose && pose->pool &&
        pose_create(&pose->model.pose, model->pose.scene, model->geometries, pose->pool))
        return pose;
    tumble_pose_destroy(pose);
    error_out_of_memory(error);
    return NULL;
}

void tumble_pose_destroy(tumble_pose *pose)
{
    if (!pose)
        return;
    pose_free(&pose->model.pose);
    pool_destroy(pose->pool);
    free(pose);
}

tumble_status tumble_pose_set(tumble_pose *pose, size_t clip, double seconds)
{
    if (!pose || isnan(seconds) ||
        (clip != TUMBLE_NO_CLIP && clip >= tumble_model_clip_count(&pose->model)))
        return TUMBLE_ERROR_ARGUMENT;
    const rig *rig = &pose->model.scene.rig;
    if (clip != pose->clip || (clip != TUMBLE_NO_CLIP && seconds != pose->seconds))
        pose_move(&pose->model.pose, clip == TUMBLE_NO_CLIP ? NULL : &rig->clips.items[clip],
                  seconds, pose->pool);
    pose->clip = clip;
    pose->seconds = seconds;
    return TUMBLE_OK;
}

tumble_status tumble_pose_set_variant(tumble_pose *pose, const char *name)
{
    if (!pose)
        return TUMBLE_ERROR_ARGUMENT;
    const string_list *names = &pose->model.scene.metadata.variant_names;
    bool is_known = !name;
    for (size_t i = 0; !is_known && i < names->count; i++)
        is_known = strcmp(names->items[i], name) == 0;
    if (is_known)
        pose_choose_variant(&pose->model.pose, name);
    return is_known ? TUMBLE_OK : TUMBLE_ERROR_ARGUMENT;
}

const tumble_model *tumble_pose_model(const tumble_pose *pose)
{
    return pose ? &pose->model : NULL;
}
