// The visibility pass: finds which element is nearest at each pixel of a tile, and at what depth.
#include "render/passes/stages.h"

// A large model's clusters come from main memory, so the next is asked for while this one is drawn.
static void prefetch_cluster(const draw_list *list, uint32_t entry)
{
    const draw next = draw_list_get(list, entry);
    for (uint32_t i = 0; i < next.cluster->vertex_count; i += CACHE_LINE / sizeof(vertex))
        __builtin_prefetch(next.vertices + i);
    for (uint32_t i = 0; i < next.cluster->element_count; i += CACHE_LINE / sizeof(uint32_t))
        __builtin_prefetch(next.elements + i);
}

void draw_clusters(const frame *frame, tile *tile, uint32_t begin, uint32_t end)
{
    for (uint32_t i = begin; i < end; i++) {
        if (is_occluded(frame, tile, tile->draws[i]))
            continue;
        const raster raster = {frame, tile, draw_list_get(&frame->list, tile->draws[i]),
                               .first_id = (int32_t)(i << CLUSTER_BITS)};
        tile->scratch.ready_cutouts = 0;
        transform_vertices(&raster);
        if (i + 1 < end)
            prefetch_cluster(&frame->list, tile->draws[i + 1]);
        if (is_style_filled(frame) && cluster_element_kind(raster.draw.cluster) == TRIANGLES)
            rasterize_triangles(&raster);
        else
            rasterize_lines_and_points(&raster);
        assert(tile->scratch.fragment_count == 0);
    }
}
