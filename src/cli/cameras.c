#include "cli/cameras.h"

#include "base/error.h"
#include "camera/camera.h"
#include "cli/messages.h"
#include "load/formats.h"
#include "math/affine.h"
#include "os/memory.h"
#include "write/json.h"

#include <string.h>

#define refuse(error, ...) error_set(error, TUMBLE_ERROR_FORMAT, __VA_ARGS__)

bool cameras_save_one(const tumble_pinhole *pinhole, const char *path, tumble_error *error)
{
    json json = json_begin();
    json_add_text(&json, json.root, "projection",
                  pinhole->is_orthographic ? "orthographic" : "perspective");
    cJSON *rows = json_add(&json, json.root, "K", cJSON_CreateArray());
    for (int row = 0; row < 3; row++)
        json_add_numbers(&json, rows, NULL, pinhole->k[row], 3);
    rows = json_add(&json, json.root, "world_to_camera", cJSON_CreateArray());
    for (int row = 0; row < 4; row++)
        json_add_numbers(&json, rows, NULL, pinhole->world_to_camera[row], 4);
    return json_save(&json, path, error);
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

// A pose may leave out its last row, which is always the same.
static bool read_pose(double matrix[4][4], const cJSON *object, const char *key,
                      tumble_error *error)
{
    const cJSON *rows = cJSON_GetObjectItemCaseSensitive(object, key);
    const int count = cJSON_GetArraySize(rows);
    bool is_read = count == 3 || count == 4;
    matrix[3][3] = 1;
    for (int row = 0; is_read && row < count; row++)
        is_read = read_row(matrix[row], 4, cJSON_GetArrayItem(rows, row));
    return is_read || refuse(error, "\"%s\" is not 4 rows of 4 numbers", key);
}

static bool read_our_camera(tumble_pinhole *pinhole, const cJSON *camera, tumble_error *error)
{
    const cJSON *projection = cJSON_GetObjectItemCaseSensitive(camera, "projection");
    const char *name = cJSON_IsString(projection) ? projection->valuestring : "";
    pinhole->is_orthographic = strcmp(name, "orthographic") == 0;
    if (projection && !pinhole->is_orthographic && strcmp(name, "perspective") != 0)
        return refuse(error, "\"projection\" is not \"perspective\" or \"orthographic\"");
    const cJSON *rows = cJSON_GetObjectItemCaseSensitive(camera, "K");
    for (int row = 0; row < 3; row++)
        if (cJSON_GetArraySize(rows) != 3 ||
            !read_row(pinhole->k[row], 3, cJSON_GetArrayItem(rows, row)))
            return refuse(error, "\"K\" is not 3 rows of 3 numbers");
    return read_pose(pinhole->world_to_camera, camera, "world_to_camera", error);
}

// In a transforms.json, what a frame does not say of itself is said for all at the top.
typedef struct nerf_frame {
    const cJSON *own, *top;
} nerf_frame;

static const cJSON *nerf_item(nerf_frame frame, const char *key)
{
    const cJSON *own = cJSON_GetObjectItemCaseSensitive(frame.own, key);
    return own ? own : cJSON_GetObjectItemCaseSensitive(frame.top, key);
}

static double nerf_number(nerf_frame frame, const char *key, double otherwise)
{
    const cJSON *item = nerf_item(frame, key);
    return item ? cJSON_GetNumberValue(item) : otherwise;
}

// It is in pixels or as an angle of view, and the frame's own comes first in either form.
static double nerf_focal_length(nerf_frame frame, const char *key, const char *angle_key,
                                double side)
{
    if (cJSON_HasObjectItem(frame.own, key) || cJSON_HasObjectItem(frame.own, angle_key))
        frame.top = NULL;
    return nerf_number(frame, key, side / (2 * tan(nerf_number(frame, angle_key, NAN) / 2)));
}

static bool nerf_has_distortion(nerf_frame frame)
{
    static const char *const keys[] = {"k1", "k2", "k3", "k4", "p1", "p2"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (fabs(nerf_number(frame, keys[i], 0)) > 0)
            return true;
    return false;
}

static bool nerf_is_pinhole(nerf_frame frame)
{
    const char *model = cJSON_GetStringValue(nerf_item(frame, "camera_model"));
    return !cJSON_IsTrue(nerf_item(frame, "is_fisheye")) &&
           (!model || strstr(model, "PINHOLE") || strcmp(model, "OPENCV") == 0 ||
            strcmp(model, "FULL_OPENCV") == 0 || strcmp(model, "RADIAL") == 0 ||
            strcmp(model, "SIMPLE_RADIAL") == 0);
}

// The lens is given for the file's own size. Another size gets the same view, resampled.
static bool read_nerf_lens(tumble_pinhole *pinhole, nerf_frame frame, bool has_size,
                           tumble_error *error)
{
    const double width = nerf_number(frame, "w", pinhole->width);
    const double height = nerf_number(frame, "h", pinhole->height);
    if (!(fmin(width, height) >= 1 && isfinite(width + height)))
        return refuse(error, "\"w\" or \"h\" is not a number of pixels");
    if (!has_size && fmax(width, height) > TUMBLE_MAX_IMAGE_SIZE)
        return refuse(error, "its size is past the limit of %d; give --size",
                      TUMBLE_MAX_IMAGE_SIZE);
    if (!has_size) {
        pinhole->width = (uint32_t)width;
        pinhole->height = (uint32_t)height;
    }
    const double focal_x = nerf_focal_length(frame, "fl_x", "camera_angle_x", width);
    const double focal_y = nerf_focal_length(frame, "fl_y", "camera_angle_y", height);
    if (isnan(focal_x) && isnan(focal_y))
        return refuse(error, "it has no \"fl_x\" and no \"camera_angle_x\"");
    const double across = pinhole->width / width, down = pinhole->height / height;
    pinhole->k[0][0] = across * (isnan(focal_x) ? focal_y : focal_x);
    pinhole->k[1][1] = down * (isnan(focal_y) ? focal_x : focal_y);
    pinhole->k[0][2] = across * nerf_number(frame, "cx", width / 2);
    pinhole->k[1][2] = down * nerf_number(frame, "cy", height / 2);
    pinhole->k[2][2] = 1;
    return true;
}

// The matrix is from the camera to the scene, and that camera has y up and looks along -z. Blender
// leaves an object's scale in it, which does not change what the camera sees.
static bool read_nerf_pose(tumble_pinhole *pinhole, nerf_frame frame, tumble_error *error)
{
    double(*matrix)[4] = pinhole->world_to_camera, rows[12];
    if (!read_pose(matrix, frame.own, "transform_matrix", error))
        return false;
    affine pose = affine_from_rows(memcpy(rows, matrix, sizeof rows)), inverse;
    pose.x = vector_normalize(pose.x);
    pose.y = vector_scale(vector_normalize(pose.y), -1);
    pose.z = vector_scale(vector_normalize(pose.z), -1);
    if (!affine_invert(&inverse, &pose))
        return refuse(error, "\"transform_matrix\" has no inverse");
    const vector columns[4] = {inverse.x, inverse.y, inverse.z, inverse.origin};
    for (int i = 0; i < 4; i++) {
        matrix[0][i] = columns[i].x;
        matrix[1][i] = columns[i].y;
        matrix[2][i] = columns[i].z;
    }
    return true;
}

static bool read_nerf_camera(tumble_pinhole *pinhole, nerf_frame frame, bool has_size,
                             tumble_error *error)
{
    if (!nerf_is_pinhole(frame))
        return refuse(error, "its lens is not a pinhole's, which is the only kind drawn");
    return read_nerf_lens(pinhole, frame, has_size, error) && read_nerf_pose(pinhole, frame, error);
}

static bool read_list(arguments *arguments, const cJSON *root, tumble_error *error)
{
    const char *path = arguments->cameras_path;
    const cJSON *frames = cJSON_GetObjectItemCaseSensitive(root, "frames");
    const bool is_lone = cJSON_HasObjectItem(root, "world_to_camera");
    const cJSON *list = frames ? frames : root;
    if (!is_lone && !cJSON_IsArray(list))
        return refuse(error, "%s: is neither an array of cameras nor a NeRF transforms.json", path);
    const int count = is_lone ? 1 : cJSON_GetArraySize(list);
    if (count == 0)
        return refuse(error, "%s: has no cameras", path);
    arguments->cameras = memory_zeroed((size_t)count, sizeof *arguments->cameras);
    if (!arguments->cameras)
        return error_out_of_memory(error);

    bool has_distortion = false;
    for (const cJSON *item = is_lone ? root : list->child; item; item = item->next) {
        tumble_pinhole *pinhole = &arguments->cameras[arguments->camera_count];
        pinhole->width = arguments->width;
        pinhole->height = arguments->height;
        const nerf_frame frame = {item, root};
        tumble_error cause;
        if (!(frames ? read_nerf_camera(pinhole, frame, arguments->has_size, &cause)
                     : read_our_camera(pinhole, item, &cause)) ||
            !camera_check_pinhole(pinhole, &cause))
            return refuse(error, "%s: camera %u: %s", path, arguments->camera_count, cause.message);
        has_distortion |= frames && nerf_has_distortion(frame);
        arguments->camera_count++;
    }
    if (has_distortion)
        message_print("%s: the lens's distortion is not drawn", path);
    return true;
}

// The pictures of a series share their memory, and a GIF has one size.
static bool take_size(arguments *arguments, tumble_error *error)
{
    arguments->width = arguments->cameras[0].width;
    arguments->height = arguments->cameras[0].height;
    for (uint32_t i = 1; i < arguments->camera_count; i++)
        if (arguments->cameras[i].width != arguments->width ||
            arguments->cameras[i].height != arguments->height)
            return refuse(error, "%s: cameras 0 and %u differ in size; give --size",
                          arguments->cameras_path, i);
    return true;
}

bool cameras_read(arguments *arguments, tumble_error *error)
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
    const bool is_read = root ? read_list(arguments, root, error) && take_size(arguments, error)
                              : refuse(error, "%s:%zu: is not valid JSON", path, line);
    cJSON_Delete(root);
    return is_read;
}
