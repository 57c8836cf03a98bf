#include "render/visibility/cutout.h"

void fetch_cutouts(cutouts *cutouts, const frame *frame, ints ids)
{
    columns paints[3];
    identify(&cutouts->identities, frame->model, ids);
    fetch_triangles(&cutouts->triangles, frame, &cutouts->identities);
    fetch_paints(paints, frame->model, &cutouts->identities);
    cutouts->mapping = map_triangles(&cutouts->triangles, paints);
}

mask are_solid(const cutouts *cutouts, const frame *frame, ints x, ints y)
{
    const weights weights = weigh_corners(&cutouts->triangles, pixels_at(&frame->view, x, y));
    const texture_spot at = texture_spot_at(&cutouts->mapping, &weights);
    const mask has_texcoords = has_bits(cutouts->identities.elements, ELEMENT_HAS_TEXCOORDS);
    ints shortfall = splat_int(0); // Of the alpha, from that of a solid.
    for (uint32_t remaining = mask_bits(has_texcoords); remaining;) {
        mask lanes;
        const material *material =
            next_material(frame, &cutouts->identities.surfaces, &remaining, &lanes);
        if (!material->color_map.texture)
            continue;
        lookup lookup;
        plan_trilinear(&lookup, &material->color_map, &at);
        const ints alpha = (ints)sample(&lookup).alpha_green >> 16;
        shortfall =
            choose(lanes & has_texcoords, splat_int(material->alpha_cutoff) - alpha, shortfall);
    }
    return less(shortfall, splat_int(1));
}
