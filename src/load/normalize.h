#pragma once

#include "model/model.h"

// Builds a model as model_build() does, and then normalizes it if the options ask for that.
tumble_model *normalize_build(scene *scene, const tumble_load_options *options, pool *pool,
                              tumble_error *error);
