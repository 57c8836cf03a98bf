#include "viewer/tools/snap.h"

enum { RING_COUNT = 3, RAYS_PER_RING = 12 };

typedef struct snap {
    const picker *picker;
    const pane *pane;
    double x, y;
    double gap; // In pixels, to `vertex` if there is one, and at first the reach.
    vector vertex;
    bool has_vertex;
} snap;

// Only corners of what the ray hits are candidates, which leaves out those of the far side.
static bool probe(snap *snap, double dx, double dy, pick_hit *hit)
{
    const pick_ray ray = pane_pick_ray(snap->pane, snap->x + dx, snap->y + dy, snap->gap / 2);
    if (!picker_cast(snap->picker, &ray, hit))
        return false;
    for (uint32_t i = 0; i < hit->corner_count; i++) {
        screen_point corner;
        if (!pane_project(snap->pane, hit->corners[i], &corner))
            continue;
        const double gap = hypot(corner.x - snap->x, corner.y - snap->y);
        if (gap <= snap->gap) {
            snap->gap = gap;
            snap->vertex = hit->corners[i];
            snap->has_vertex = true;
        }
    }
    return true;
}

bool snap_to_model(const tumble_model *model, const tumble_look *look, const pane *pane, double x,
                   double y, double reach, vector *point)
{
    picker picker;
    const bool has_memory = picker_open(&picker, model, look);
    snap snap = {&picker, pane, x, y, .gap = reach};
    pick_hit center, around;
    const bool is_on_model = has_memory && probe(&snap, 0, 0, &center);
    // A click on a corner of the outline lands beside the model more often than on it.
    for (int ring = 1; has_memory && ring <= RING_COUNT && !snap.has_vertex; ring++)
        for (int i = 0; i < RAYS_PER_RING; i++) {
            const double angle = 2 * M_PI * (i + (double)ring / RING_COUNT) / RAYS_PER_RING;
            const double radius = reach * ring / RING_COUNT;
            probe(&snap, radius * cos(angle), radius * sin(angle), &around);
        }
    picker_close(&picker);
    if (snap.has_vertex)
        *point = snap.vertex;
    else if (is_on_model)
        *point = center.point;
    return snap.has_vertex || is_on_model;
}
