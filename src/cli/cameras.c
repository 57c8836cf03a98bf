#include "cli/cameras.h"

#include "base/error.h"
#include "cli/messages.h"
#include "load/formats.h"
#include "math/affine.h"
#include "os/memory.h"
#include "os/path.h"
#include "write/json.h"
#include "write/output.h"

#include <cJSON.h>
#include <stdio.h>
#include <string.h>

#define refuse(error, ...) error_set(error, TUMBLE_ERROR_FORMAT, __VA_ARGS__)

bool cameras_save_one(const tumble_pinhole *pinhole, const char *path, tumble_error *error)
{
    output output;
    if (!output_begin(&output, error))
        return false;
    json json = {.stream = output.stream};
    json_open(&json, NULL, '{');
    json_add_text(&json, "software", SIGNATURE);
    json_add_text(&json, "projection", pinhole->is_orthographic ? "orthographic" : "perspective");
    json_add_number(&json, "width", pinhole->width);
    json_add_number(&json, "height", pinhole->height);
    json_open(&json, "K", '[');
    for (int row = 0; row < 3; row++)
        json_add_numbers(&json, NULL, pinhole->k[row], 3);
    json_close(&json, ']');
    json_open(&json, "world_to_camera", '[');
    for (int row = 0; row < 4; row++)
        json_add_numbers(&json, NULL, pinhole->world_to_camera[row], 4);
    fputs("]}\n", output.stream);
    return output_save(&output, true, path, error);
}

// One camera of the file, as it is being read.
typedef struct camera_entry {
    const arguments *arguments;
    tumble_folder_cache *folder_cache; // May be NULL.
    const cJSON *own, *top;            // The camera's own object, and the file's outermost value.
    tumble_pinhole *pinhole; // The result. Its size starts as that of --size, or the default.
} camera_entry;

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

// Gives NaN for a member that is missing or is no number.
static double number_of(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(member(object, key));
}

static bool read_row(double *numbers, int count, const cJSON *row)
{
    if (!cJSON_IsArray(row) || cJSON_GetArraySize(row) != count)
        return false;
    for (const cJSON *item = row->child; item; item = item->next)
        if (!isfinite(*numbers++ = cJSON_GetNumberValue(item)))
            return false;
    return true;
}

// Reads a square matrix. A pose has a side of 4, and may leave out its last row, which is always
// the same.
static bool read_matrix(void *matrix, int side, const cJSON *object, const char *key,
                        tumble_error *error)
{
    const cJSON *rows = member(object, key);
    const int count = cJSON_GetArraySize(rows);
    double *numbers = matrix;
    numbers[side * side - 1] = 1;
    bool is_read = count == 3 || count == side;
    for (int row = 0; is_read && row < count; row++, numbers += side)
        is_read = read_row(numbers, side, cJSON_GetArrayItem(rows, row));
    return is_read || refuse(error, "\"%s\" is not %d rows of %d numbers", key, side, side);
}

// A lens in pixels, with the top left pixel's centre at (0.5, 0.5).
typedef struct lens {
    double width, height;
    double focal_x, focal_y, center_x, center_y;
} lens;

// The picture takes the file's size, unless --size was given.
static bool set_size(camera_entry entry, double width, double height, tumble_error *error)
{
    if (!(width >= 1 && height >= 1 && isfinite(width + height)))
        return refuse(error, "its width or height is not a number of pixels");
    if (entry.arguments->has_size)
        return true;
    if (fmax(width, height) > TUMBLE_MAX_IMAGE_SIZE)
        return refuse(error, "its size is past the limit of %d; give --size",
                      TUMBLE_MAX_IMAGE_SIZE);
    entry.pinhole->width = (uint32_t)width;
    entry.pinhole->height = (uint32_t)height;
    return true;
}

// A picture of another size than the lens's gets the same view, resampled.
static bool set_lens(camera_entry entry, lens lens, tumble_error *error)
{
    if (!set_size(entry, lens.width, lens.height, error))
        return false;
    tumble_pinhole *pinhole = entry.pinhole;
    const double across = pinhole->width / lens.width, down = pinhole->height / lens.height;
    pinhole->k[0][0] = across * lens.focal_x;
    pinhole->k[1][1] = down * lens.focal_y;
    pinhole->k[0][2] = across * lens.center_x;
    pinhole->k[1][2] = down * lens.center_y;
    pinhole->k[2][2] = 1;
    return true;
}

// `camera_to_world` has OpenCV's axes: x right, y down and z forward.
static bool set_pose(tumble_pinhole *pinhole, const affine *camera_to_world, tumble_error *error)
{
    affine inverse;
    if (!affine_invert(&inverse, camera_to_world))
        return refuse(error, "its pose has no inverse");
    double rows[12];
    affine_store_rows(rows, &inverse);
    memcpy(pinhole->world_to_camera, rows, sizeof rows);
    return true;
}

// What --camera writes. K is in the picture's pixels, whatever its size.
static bool read_our_camera(camera_entry entry, tumble_error *error)
{
    tumble_pinhole *pinhole = entry.pinhole;
    const cJSON *projection = member(entry.own, "projection");
    const char *name = cJSON_IsString(projection) ? projection->valuestring : "";
    pinhole->is_orthographic = strcmp(name, "orthographic") == 0;
    if (projection && !pinhole->is_orthographic && strcmp(name, "perspective") != 0)
        return refuse(error, "\"projection\" is not \"perspective\" or \"orthographic\"");
    return (!member(entry.own, "width") || set_size(entry, number_of(entry.own, "width"),
                                                    number_of(entry.own, "height"), error)) &&
           read_matrix(pinhole->k, 3, entry.own, "K", error) &&
           read_matrix(pinhole->world_to_camera, 4, entry.own, "world_to_camera", error);
}

// The cameras.json of 3D Gaussian Splatting. Its pose is from the camera to the scene, and its
// principal point is the middle of the picture.
static bool read_3dgs_camera(camera_entry entry, tumble_error *error)
{
    double r[3][3] = {0}, position[3] = {0};
    if (!read_matrix(r, 3, entry.own, "rotation", error))
        return false;
    if (!read_row(position, 3, member(entry.own, "position")))
        return refuse(error, "\"position\" is not 3 numbers");
    const affine pose = {.x = {r[0][0], r[1][0], r[2][0]},
                         .y = {r[0][1], r[1][1], r[2][1]},
                         .z = {r[0][2], r[1][2], r[2][2]},
                         .origin = vector_from(position)};
    const double width = number_of(entry.own, "width"), height = number_of(entry.own, "height");
    const lens lens = {width,     height,    number_of(entry.own, "fx"), number_of(entry.own, "fy"),
                       width / 2, height / 2};
    entry.pinhole->world_to_camera[3][3] = 1;
    return set_lens(entry, lens, error) && set_pose(entry.pinhole, &pose, error);
}

// Open3D's PinholeCameraParameters. Its matrices are columns first, and its top left pixel's centre
// is at (0, 0).
static bool read_open3d_camera(camera_entry entry, tumble_error *error)
{
    const cJSON *intrinsic = member(entry.own, "intrinsic");
    double k[9] = {0}, extrinsic[16] = {0};
    if (!read_row(k, 9, member(intrinsic, "intrinsic_matrix")) || k[2] != 0 || k[5] != 0)
        return refuse(error, "\"intrinsic_matrix\" is not 9 numbers, columns first");
    if (!read_row(extrinsic, 16, member(entry.own, "extrinsic")))
        return refuse(error, "\"extrinsic\" is not 16 numbers");
    for (int i = 0; i < 16; i++)
        entry.pinhole->world_to_camera[i % 4][i / 4] = extrinsic[i];
    entry.pinhole->k[0][1] = k[3];
    const lens lens = {number_of(intrinsic, "width"),
                       number_of(intrinsic, "height"),
                       k[0],
                       k[4],
                       k[6] + 0.5,
                       k[7] + 0.5};
    return set_lens(entry, lens, error);
}

// In a NeRF transforms.json, what a frame does not say of itself is said for all at the top.
static const cJSON *nerf_item(camera_entry frame, const char *key)
{
    return member(member(frame.own, key) ? frame.own : frame.top, key);
}

static double nerf_number(camera_entry frame, const char *key, double otherwise)
{
    const cJSON *item = nerf_item(frame, key);
    return item ? cJSON_GetNumberValue(item) : otherwise;
}

static bool nerf_has_distortion(camera_entry frame)
{
    static const char *const keys[] = {"k1", "k2", "k3", "k4", "p1", "p2"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (fabs(nerf_number(frame, keys[i], 0)) > 0)
            return true;
    return false;
}

// Nerfstudio names the kind of lens in "camera_model", and Instant NGP gives each kind a key.
// Gives the word that makes the lens other than a pinhole's, or NULL.
static const char *nerf_other_lens(camera_entry frame)
{
    static const char *const keys[] = {"is_fisheye", "latlong", "equirectangular", "orthographic",
                                       "ftheta_p0"};
    static const char *const pinholes[] = {"PINHOLE",     "SIMPLE_PINHOLE", "OPENCV",
                                           "FULL_OPENCV", "RADIAL",         "SIMPLE_RADIAL"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (nerf_item(frame, keys[i]) && !cJSON_IsFalse(nerf_item(frame, keys[i])))
            return keys[i];
    const char *model = cJSON_GetStringValue(nerf_item(frame, "camera_model"));
    for (size_t i = 0; model && i < COUNT_OF(pinholes); i++)
        if (strcmp(model, pinholes[i]) == 0)
            return NULL;
    return model;
}

// The synthetic scenes leave out the extension of their pictures, which are PNG files.
static bool nerf_measure_picture(camera_entry frame, lens *lens)
{
    const char *name = cJSON_GetStringValue(member(frame.own, "file_path"));
    if (!name)
        return false;
    char png_name[PATH_SIZE];
    snprintf(png_name, sizeof png_name, "%s.png", name);
    const char *path = frame.arguments->cameras_path;
    const tumble_load_options options = {.confine = frame.arguments->confine,
                                         .folder_cache = frame.folder_cache};
    uint32_t width, height;
    if (!load_image_size(name, path, &options, &width, &height) &&
        !load_image_size(png_name, path, &options, &width, &height))
        return false;
    lens->width = width;
    lens->height = height;
    return true;
}

static bool nerf_find_size(camera_entry frame, lens *lens, tumble_error *error)
{
    lens->width = nerf_number(frame, "w", frame.pinhole->width);
    lens->height = nerf_number(frame, "h", frame.pinhole->height);
    const bool has_size = frame.arguments->has_size;
    // An angle of view suits any size, but a lens in pixels is for the size of its picture.
    const bool is_in_pixels =
        nerf_item(frame, "fl_x") || nerf_item(frame, "fl_y") || nerf_item(frame, "cx");
    return (nerf_item(frame, "w") && nerf_item(frame, "h")) || (has_size && !is_in_pixels) ||
           nerf_measure_picture(frame, lens) || has_size ||
           refuse(error,
                  "it has no \"w\" and \"h\", and no picture at its \"file_path\"; give --size");
}

// A focal length is in pixels or is an angle of view, and the frame's own comes first in either
// form.
static double nerf_focal_length(camera_entry frame, const char *key, const char *angle_key,
                                double side)
{
    if (member(frame.own, key) || member(frame.own, angle_key))
        frame.top = NULL;
    return nerf_number(frame, key, side / (2 * tan(nerf_number(frame, angle_key, NAN) / 2)));
}

static bool read_nerf_camera(camera_entry frame, tumble_error *error)
{
    if (nerf_other_lens(frame))
        return refuse(error, "its lens is \"%.40s\", and only a pinhole's is drawn",
                      nerf_other_lens(frame));
    lens lens;
    if (!nerf_find_size(frame, &lens, error))
        return false;
    const double focal_x = nerf_focal_length(frame, "fl_x", "camera_angle_x", lens.width);
    const double focal_y = nerf_focal_length(frame, "fl_y", "camera_angle_y", lens.height);
    if (isnan(focal_x) && isnan(focal_y))
        return refuse(error, "it has no \"fl_x\" and no \"camera_angle_x\"");
    lens.focal_x = isnan(focal_x) ? focal_y : focal_x;
    lens.focal_y = isnan(focal_y) ? focal_x : focal_y;
    lens.center_x = nerf_number(frame, "cx", lens.width / 2);
    lens.center_y = nerf_number(frame, "cy", lens.height / 2);

    // The matrix is from the camera to the scene, and that camera has y up and looks along -z.
    // Blender leaves an object's scale in the matrix, which does not change what the camera sees.
    double(*matrix)[4] = frame.pinhole->world_to_camera, rows[12];
    if (!set_lens(frame, lens, error) ||
        !read_matrix(matrix, 4, frame.own, "transform_matrix", error))
        return false;
    affine pose = affine_from_rows(memcpy(rows, matrix, sizeof rows));
    pose.x = vector_normalize(pose.x);
    pose.y = vector_scale(vector_normalize(pose.y), -1);
    pose.z = vector_scale(vector_normalize(pose.z), -1);
    return set_pose(frame.pinhole, &pose, error);
}

static bool read_camera(camera_entry entry, tumble_error *error)
{
    if (member(entry.top, "frames"))
        return read_nerf_camera(entry, error);
    if (member(entry.own, "K") || member(entry.own, "world_to_camera"))
        return read_our_camera(entry, error);
    if (member(entry.own, "extrinsic"))
        return read_open3d_camera(entry, error);
    if (member(entry.own, "rotation"))
        return read_3dgs_camera(entry, error);
    return refuse(error, "it is not in the form of --camera, NeRF, 3DGS or Open3D");
}

// The file is an array of cameras, an object with such an array, or one camera.
static bool read_list(camera_list *cameras, const arguments *arguments,
                      tumble_folder_cache *folder_cache, const cJSON *root, tumble_error *error)
{
    const char *path = arguments->cameras_path;
    const cJSON *frames = member(root, "frames"), *trajectory = member(root, "parameters");
    const cJSON *list = frames ? frames : trajectory ? trajectory : root;
    const bool is_lone = list == root && !cJSON_IsArray(root);
    const int count = is_lone ? 1 : cJSON_IsArray(list) ? cJSON_GetArraySize(list) : 0;
    if (count == 0)
        return refuse(error, "%s: has no cameras", path);
    cameras->items = memory_zeroed((size_t)count, sizeof *cameras->items);
    if (!cameras->items)
        return error_out_of_memory(error);

    bool has_distortion = false;
    for (const cJSON *item = is_lone ? root : list->child; item; item = item->next) {
        tumble_pinhole *pinhole = &cameras->items[cameras->count];
        pinhole->width = arguments->width;
        pinhole->height = arguments->height;
        const camera_entry entry = {arguments, folder_cache, item, root, pinhole};
        tumble_error cause;
        if (!read_camera(entry, &cause) || !camera_check_pinhole(pinhole, &cause))
            return refuse(error, "%s: camera %u: %s", path, cameras->count, cause.message);
        // The pictures of a series share their memory, and a GIF has one size.
        if (pinhole->width != cameras->items->width || pinhole->height != cameras->items->height)
            return refuse(error, "%s: cameras 0 and %u differ in size; give --size", path,
                          cameras->count);
        has_distortion |= frames && nerf_has_distortion(entry);
        cameras->count++;
    }
    if (has_distortion)
        message_print("%s: the lens's distortion is not drawn", path);
    return true;
}

bool cameras_read(camera_list *cameras, const arguments *arguments, tumble_error *error)
{
    const char *path = arguments->cameras_path;
    char *text = load_whole_text(path, error);
    if (!text)
        return false;
    const char *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, &end, true);
    size_t line = 1;
    for (const char *at = text; at < end && at[0] && at[1]; at++)
        line += *at == '\n';
    free(text);
    tumble_folder_cache *folder_cache = tumble_folder_cache_create();
    const bool is_read = root ? read_list(cameras, arguments, folder_cache, root, error)
                              : refuse(error, "%s:%zu: is not valid JSON", path, line);
    tumble_folder_cache_destroy(folder_cache);
    cJSON_Delete(root);
    return is_read;
}
