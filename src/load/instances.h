// How a reader's meshes get into its scene.
//
// A format with one mesh only fills the reader's `mesh`. A format with nodes fills it again for
// each of its meshes, and places them with these functions. Each fails for want of
// memory, or when the scene is past a limit.
#pragma once

#include "load/reader.h"

// Repairs the reader's mesh and moves it into the scene, which leaves it empty for the next. It has
// a run for each element, whose `material` is a slot: see reader_add_bindings(). This also uses up
// `smoothing_groups`.
bool reader_add_mesh(reader *reader, uint32_t *index);

// The parent is an earlier node, or NO_NODE.
bool reader_add_node(reader *reader, uint32_t parent, const affine *transform, uint32_t *index);

// An empty name is none.
bool reader_name_node(reader *reader, uint32_t node, const char *name);

// The parts in the mesh's runs count from `first_part`.
bool reader_add_instance(reader *reader, uint32_t mesh, uint32_t node, uint32_t first_part);

// The same for an instance that may have bindings, or a deformer: see rigging.h.
bool reader_place(reader *reader, instance added);

// Adds a table with the scene's material for each slot of a mesh, and gives the number for an
// instance's `bindings`. Instances may share a table. An instance without a table takes each slot
// to be the material of the same number.
bool reader_add_bindings(reader *reader, const uint32_t *materials, uint32_t slot_count,
                         uint32_t *bindings);

// What follows every reader: it places a lone mesh, applies the options' transform, and refuses a
// scene with nothing to draw. The source need not be open, since only its path is used.
bool reader_finish_scene(reader *reader);
