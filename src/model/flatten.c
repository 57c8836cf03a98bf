// A posed model as plain arrays again.
#include "model/model.h"

// Where the geometry's elements of this kind start, in its `element_sources`.
static uint32_t first_source(const geometry *geometry, element_kind kind)
{
    const uint32_t *counts = geometry->element_counts;
    return (kind < TRIANGLES ? counts[TRIANGLES] : 0) + (kind < LINES ? counts[LINES] : 0);
}

// `places` is NULL, or gives each of the geometry's elements of this kind another place.
static void add_cluster(const mesh *flat, const placement *placement, const cluster *cluster,
                        const uint32_t *places)
{
    const geometry *geometry = placement->geometry;
    const element_kind kind = cluster_element_kind(cluster);
    const mesh_elements *elements = &flat->elements[kind];
    const uint32_t corners = corner_count(kind), first = first_source(geometry, kind);
    const bool is_rewound = kind == TRIANGLES && placement_is_mirrored(placement);
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t own = geometry_element_source(geometry, cluster, i) - first;
        const size_t place = (size_t)elements->count + (places ? places[own] : own);
        const uint32_t element = geometry_elements(geometry, cluster)[i];
        for (uint32_t corner = 0; corner < corners; corner++) {
            const uint32_t from = is_rewound ? (3 - corner) % 3 : corner;
            elements->positions[place * corners + corner] =
                flat->position_count +
                geometry_vertex_source(geometry,
                                       cluster->first_vertex + element_corner(element, from));
        }
    }
}

static void add_positions(mesh *flat, const placement *placement)
{
    const geometry *geometry = placement->geometry;
    double(*positions)[3] = flat->positions + flat->position_count;
    flat->position_count += geometry->file.position_count;
    // A deformed mesh has only the positions that are in use. The others join its first.
    for (size_t i = 0; i < geometry->file.position_count; i++)
        vector_store(positions[i], geometry->file.positions
                                       ? affine_point(&placement->transform,
                                                      vector_from(geometry->file.positions[i]))
                                       : placement_position(placement, geometry->clusters, 0));
    for (uint32_t i = 0; !geometry->file.positions && i < geometry->vertex_count; i++)
        vector_store(positions[geometry_vertex_source(geometry, i)],
                     affine_point(&placement->transform,
                                  vector_add(geometry->origin,
                                             vector_from_floats(geometry->vertices[i].position))));
}

static void add_instance(mesh *flat, const placement *placement)
{
    const geometry *geometry = placement->geometry;
    for (uint32_t i = 0; i < geometry->cluster_count; i++)
        add_cluster(flat, placement, &geometry->clusters[i], NULL);
    for (const surface *surface = geometry->surfaces;
         surface < geometry->surfaces + geometry->surface_count; surface++) {
        mesh_elements *elements = &flat->elements[surface->kind];
        elements->runs[elements->run_count++] =
            (mesh_run){elements->count, placement->materials[surface->slot],
                       placement->first_part + surface->part};
        elements->count += surface->element_count;
    }
    add_positions(flat, placement);
}

static bool allocate_flat(mesh *flat, const pose *pose)
{
    mesh_plan plan = {0};
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        plan.vertex_count += pose->placements[i].geometry->file.position_count;
        plan.run_count += pose->placements[i].geometry->surface_count;
    }
    bool fits = plan.vertex_count <= INT32_MAX;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        plan.element_counts[kind] = pose->element_counts[kind];
        fits &= plan.element_counts[kind] <= INT32_MAX / 3;
    }
    return fits && mesh_allocate(flat, &plan);
}

bool pose_flatten(mesh *flat, const pose *pose)
{
    *flat = (mesh){0};
    if (!allocate_flat(flat, pose)) {
        mesh_free(flat);
        return false;
    }
    for (uint32_t i = 0; i < pose->placement_count; i++)
        if (!placement_is_ghost(pose, &pose->placements[i]))
            add_instance(flat, &pose->placements[i]);
    return true;
}

// The public arrays

size_t tumble_model_vertex_count(const tumble_model *model)
{
    size_t count = 0;
    for (uint32_t i = 0; model && i < model->pose.placement_count; i++)
        count += model->pose.placements[i].geometry->file.position_count;
    return count;
}

static uint32_t count_faces(const geometry *geometry)
{
    return geometry->element_counts[TRIANGLES] + geometry->file.dropped_triangle_count;
}

size_t tumble_model_face_count(const tumble_model *model)
{
    size_t count = 0;
    for (uint32_t i = 0; model && i < model->pose.placement_count; i++)
        count += count_faces(model->pose.placements[i].geometry);
    return count;
}

static void add_faces(mesh *flat, const placement *placement)
{
    const geometry *geometry = placement->geometry;
    mesh_elements *triangles = &flat->elements[TRIANGLES];
    if (geometry->file.dropped_triangle_count > 0)
        memset(triangles->positions + 3 * (size_t)triangles->count, 0,
               count_faces(geometry) * sizeof(uint32_t[3]));
    for (uint32_t i = 0; i < geometry->cluster_count; i++)
        if (cluster_element_kind(&geometry->clusters[i]) == TRIANGLES)
            add_cluster(flat, placement, &geometry->clusters[i], geometry->file.triangle_numbers);
    triangles->count += count_faces(geometry);
}

tumble_status tumble_model_copy_arrays(const tumble_model *model, double *vertices, uint32_t *faces)
{
    if (tumble_model_vertex_count(model) > UINT32_MAX || tumble_model_face_count(model) > INT32_MAX)
        return TUMBLE_ERROR_LIMIT;
    mesh flat = {0};
    flat.positions = (double(*)[3])vertices;
    flat.elements[TRIANGLES].positions = faces;
    for (uint32_t i = 0; model && i < model->pose.placement_count; i++) {
        const placement *placement = &model->pose.placements[i];
        if (faces)
            add_faces(&flat, placement);
        if (vertices)
            add_positions(&flat, placement);
        else
            flat.position_count += placement->geometry->file.position_count;
    }
    return TUMBLE_OK;
}
