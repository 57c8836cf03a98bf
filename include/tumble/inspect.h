// Questions about a model: its names, its shape and its defects.
#ifndef TUMBLE_INSPECT_H
#define TUMBLE_INSPECT_H

#include "render.h"

// Whether the command's --hide would select the part. The glob is tried on the part's name and, for
// an OBJ's group, on each word of that name, on its object and on "object/name". "#3" is the third
// part.
TUMBLE_API bool tumble_model_part_matches(const tumble_model *model, size_t part, const char *glob);

// The index of the clip that --animation would play, or TUMBLE_NO_CLIP. "#2" is the second clip,
// and "Walk" also finds "Armature|Walk".
TUMBLE_API size_t tumble_model_find_clip(const tumble_model *model, const char *name);

// The index of the camera that --use-camera would take, or else the count of cameras. "#2" is the
// second camera, and a camera's node lends it another name.
TUMBLE_API size_t tumble_model_find_camera(const tumble_model *model, const char *name);

// Writes the axis that is up: the one that the file states or its format has. Otherwise it is y,
// unless the model stands on z = 0 and not on y = 0.
TUMBLE_API void tumble_model_up(const tumble_model *model, double up[3]);

typedef enum tumble_unit {
    TUMBLE_UNIT_NONE,
    TUMBLE_UNIT_MICRON,
    TUMBLE_UNIT_MILLIMETER,
    TUMBLE_UNIT_CENTIMETER,
    TUMBLE_UNIT_METER,
    TUMBLE_UNIT_INCH,
    TUMBLE_UNIT_FOOT,
} tumble_unit;

// The unit that the file states. There is none when several files differ, or when the transform at
// loading changes lengths.
TUMBLE_API tumble_unit tumble_model_unit(const tumble_model *model);

// Such as "millimeter" and "mm", in UTF-8. Both are NULL for none.
TUMBLE_API const char *tumble_unit_name(tumble_unit unit);
TUMBLE_API const char *tumble_unit_symbol(tumble_unit unit);

typedef struct tumble_overhang {
    double max_degrees; // From upright, which is 0, to a ceiling, which is 90.
    double up[3];       // Zero is what tumble_model_up() gives.
} tumble_overhang;

// As a tolerance: only equal positions are one vertex.
#define TUMBLE_TOLERANCE_EXACT (-1.0)

typedef struct tumble_check_options {
    uint32_t threads; // 0 is all cores. The report does not depend on it.
    // Corners this near are one vertex, within a part and among the parts that do not close by
    // themselves. 0 is a billionth of the bounds' diagonal.
    double tolerance;
    double min_wall;                 // 0 does not look for thin walls.
    const tumble_overhang *overhang; // NULL does not look for overhangs.
} tumble_check_options;

// Counts are over triangles, and degenerate ones are left out of all but their own.
typedef struct tumble_check_report {
    size_t boundary_edges;     // Edges with one face.
    size_t holes;              // Connected sets of those.
    size_t non_manifold_edges; // Edges with three faces or more.
    size_t flipped_edges;      // Edges whose two faces run along them the same way.
    size_t degenerate_faces;   // With two corners at one vertex, or no area.
    size_t duplicate_faces;    // Each repeat of the same three vertices.
    size_t components;         // Pieces joined by shared vertices.
    double area;
    bool watertight; // It has triangles, and no boundary, non-manifold or flipped edges.
    bool inside_out; // It is watertight, and its faces point inward.
    // The file's solid has more than its triangles, such as a slicer's negative part, which is not
    // cut out. The report then describes the solid meshes as they are.
    bool partial;
    double volume; // As if no piece were inverted; NaN if partial, else 0 unless watertight.
    size_t inverted_components; // Closed pieces that face inward and are not a cavity in another.
    size_t intersecting_faces;  // Faces that pass through another of the same part or shell.
    double overhang_area;       // Of faces past the limit, except those on the lowest plane.
    double thin_area; // From which a ray straight inward leaves the solid within `min_wall`.
} tumble_check_report;

// Judges the positions as they were read, in double precision. `options` may be NULL.
TUMBLE_API tumble_status tumble_model_check(const tumble_model *model,
                                            const tumble_check_options *options,
                                            tumble_check_report *report, tumble_error *error);

// Whether it is not watertight, or any count or area of faults is above 0.
TUMBLE_API bool tumble_check_has_defects(const tumble_check_report *report);

// 0xRRGGBB. Where several apply, the last is shown.
enum {
    TUMBLE_COLOR_INVERTED = 0x9b5de5,
    TUMBLE_COLOR_OVERHANG = 0xff9f1c,
    TUMBLE_COLOR_THIN = 0x00c8e0,
    TUMBLE_COLOR_INTERSECTING = 0xa6d62b,
};

// Checks the model, and marks its inverted pieces, overhangs, thin walls and intersecting faces for
// TUMBLE_CHANNEL_DEFECTS to draw in those colours. `report` may be NULL. Returns NULL on failure.
TUMBLE_API tumble_attribute *tumble_model_map_defects(const tumble_model *model,
                                                      const tumble_check_options *options,
                                                      tumble_check_report *report,
                                                      tumble_error *error);

typedef struct tumble_compare_options {
    uint32_t threads; // 0 is all cores. The result does not depend on it.
    // A map leaves distances up to this uncoloured, and gives all others at least half the colour.
    // With 0 the colour starts from nothing.
    double tolerance;
} tumble_compare_options;

// Of the distances between a model and a reference. A model's surface is its triangles, lines and
// points.
typedef struct tumble_deviation {
    double max;  // Of any point on the model, from the reference's surface.
    double mean; // The same, over the model's vertices.
    // The extremes of those, with signs: positive is in front of the surface, and so outside it.
    // They are over the vertices and the point that gives `max`.
    double lowest, highest;
    double reverse_max; // Of any point on the reference, from the model's surface.
} tumble_deviation;

// Either may be a point cloud. `options` may be NULL.
TUMBLE_API tumble_status tumble_model_measure_deviation(const tumble_model *model,
                                                        const tumble_model *reference,
                                                        const tumble_compare_options *options,
                                                        tumble_deviation *deviation,
                                                        tumble_error *error);

// The same, and maps the signed distance over the model, as a share of the greater of `max` and
// `reverse_max`. TUMBLE_CHANNEL_DEVIATION draws that from blue through pale grey to red.
// `removed` gets a map over the reference for tumble_render_removed(), or NULL if the model lacks
// nothing. It and `deviation` may be NULL. Returns NULL on failure, and then writes neither.
TUMBLE_API tumble_attribute *
tumble_model_map_deviation(const tumble_model *model, const tumble_model *reference,
                           const tumble_compare_options *options, tumble_deviation *deviation,
                           tumble_attribute **removed, tumble_error *error);

// Lays a blue veil over a picture of the model, where the reference has what the model lacks. The
// image needs the pixels and the depth that tumble_render() wrote with this camera. The look is the
// same too, except that its `attribute` is the `removed` map and its `hidden_parts` are the
// reference's.
TUMBLE_API tumble_status tumble_render_removed(tumble_renderer *renderer, const tumble_model *model,
                                               const tumble_model *reference,
                                               const tumble_camera *camera, const tumble_look *look,
                                               const tumble_image *image, tumble_error *error);

#endif
