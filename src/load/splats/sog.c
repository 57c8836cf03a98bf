// PlayCanvas's SOG, version 2: a meta.json, and lossless pictures with a pixel for each splat. The
// files are loose, or in a ZIP that is named .sog. A lod-meta.json lists such captures, which are
// the chunks of a larger one.
#include "load/splats/splats.h"

#include "base/text.h"
#include "load/image/decode.h"
#include "load/text/json.h"

#ifdef HAVE_ZIP
#include "load/zip/package.h"
#endif

enum { MEANS_LOW, MEANS_HIGH, QUATS, SCALES, COLORS, PALETTE, LABELS, IMAGE_COUNT };
enum { CODEBOOK_SIZE = 256 };

// Where meta.json names each picture: a member, and a place in that member's "files".
static const struct {
    const char *member;
    int place;
} image_names[IMAGE_COUNT] = {{"means", 0}, {"means", 1}, {"quats", 0}, {"scales", 0},
                              {"sh0", 0},   {"shN", 0},   {"shN", 1}};

typedef struct sog {
    reader *reader;
    struct package *package; // NULL when the files are loose.
    const json_node *meta;
    image images[IMAGE_COUNT];
    float lows[3], highs[3]; // Of the positions' signed logarithms.
    float scales[CODEBOOK_SIZE], colors[CODEBOOK_SIZE], harmonics[CODEBOOK_SIZE];
    splat_source source;
} sog;

// 0 is red and 2 is blue.
static uint32_t channel(uint32_t pixel, uint32_t number)
{
    return pixel >> (16 - 8 * number) & 255;
}

static void decode_harmonics(const sog *file, uint32_t label, gaussian *splat)
{
    const size_t count = harmonic_count(file->source.degree) - 1;
    const size_t first = (channel(label, 0) | channel(label, 1) << 8) * count;
    const image *palette = &file->images[PALETTE];
    const bool is_listed = first + count <= image_pixel_count(palette);
    for (size_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < 3; k++)
            splat->harmonics[1 + i][k] =
                is_listed ? file->harmonics[channel(palette->pixels[first + i], k)] : 0;
}

static bool decode(const void *context, size_t first, size_t count, gaussian *splats)
{
    const sog *file = context;
    const image *images = file->images;
    for (size_t i = first; i < first + count; i++, splats++) {
        const uint32_t color = images[COLORS].pixels[i], turn = images[QUATS].pixels[i];
        float smallest[3];
        for (uint32_t k = 0; k < 3; k++) {
            const uint32_t steps = channel(images[MEANS_LOW].pixels[i], k) |
                                   channel(images[MEANS_HIGH].pixels[i], k) << 8;
            const float logarithm =
                file->lows[k] + (file->highs[k] - file->lows[k]) * (float)steps / UINT16_MAX;
            splats->position[k] = copysignf(expm1f(fabsf(logarithm)), logarithm);
            splats->scale[k] = file->scales[channel(images[SCALES].pixels[i], k)];
            splats->harmonics[0][k] = file->colors[channel(color, k)];
            smallest[k] = ((float)channel(turn, k) / 255 - 0.5f) * (float)M_SQRT2;
        }
        splats_complete_rotation(splats->rotation, smallest, turn >> 24 & 3);
        splats->opacity = (float)(color >> 24) / 255;
        if (file->source.degree > 0)
            decode_harmonics(file, images[LABELS].pixels[i], splats);
    }
    return true;
}

// Finds a file that the reader's own file names, and notes that the model is read from it.
static bool find_beside(reader *reader, const char *name, char path[PATH_SIZE])
{
    if (!finder_find(reader->finder, FIND_BESIDE, name, reader->source.path, path))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "'%.300s' %s", name,
                           finder_not_found(reader->finder));
    return reader_add_source_path(reader, path);
}

// Returns one of the capture's files, with a zero after it; or NULL and the reader's error.
static char *read_member(const sog *file, const char *name, size_t *size)
{
    reader *reader = file->reader;
#ifdef HAVE_ZIP
    if (file->package) {
        const uint32_t entry = package_find(file->package, name);
        if (entry != NO_ENTRY)
            return package_read_all(file->package, entry, size);
        reader_fail(reader, TUMBLE_ERROR_FORMAT, "has no '%.300s' in it", name);
        return NULL;
    }
#endif
    char path[PATH_SIZE];
    if (!find_beside(reader, name, path))
        return NULL;
    tumble_error cause;
    char *bytes = source_read_all(path, reader->options, false, size, &cause);
    if (!bytes)
        reader_fail(reader, cause.status, "'%.300s' %s", name, cause.message);
    return bytes;
}

static const json_node *member(const sog *file, const char *group, const char *name)
{
    return json_member(json_member(file->meta, group), name);
}

static bool fail_without(const sog *file, const char *group, const char *name)
{
    return reader_fail(file->reader, TUMBLE_ERROR_FORMAT, "is a SOG with no usable %s.%s", group,
                       name);
}

static bool read_image(sog *file, size_t number)
{
    const char *group = image_names[number].member;
    const char *name =
        json_string(json_element(member(file, group, "files"), (size_t)image_names[number].place));
    if (!name)
        return fail_without(file, group, "files");
    size_t size = 0;
    SCOPED_FREE char *bytes = read_member(file, name, &size);
    if (!bytes)
        return false;
    image_file header = {0};
    tumble_error cause;
    image *image = &file->images[number];
    if (!image_read_header(&header, (byte_span){(uint8_t *)bytes, size}, &cause) ||
        !image_decode(image, &header, 0, false, NULL, &cause))
        return reader_fail(file->reader, cause.status, "'%.300s' %s", name, cause.message);
    return number == PALETTE || image_pixel_count(image) >= file->source.count ||
           reader_fail(file->reader, TUMBLE_ERROR_FORMAT,
                       "'%.300s' has fewer pixels than there are splats", name);
}

// Writers put null in a codebook's unused places.
static bool read_numbers(const sog *file, const char *group, const char *name, float *numbers,
                         size_t most)
{
    const json_node *list = member(file, group, name);
    size_t count = 0;
    for (const json_node *item = json_first(list); item && count < most; item = json_next(item))
        numbers[count++] = (float)CLAMP(json_is(item, JSON_NUMBER) ? item->number : 0, -1e30, 1e30);
    return count > 0 || fail_without(file, group, name);
}

static bool read_meta(sog *file)
{
    reader *reader = file->reader;
    if (!json_member(file->meta, "means"))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is not a SOG's meta.json, or is damaged");
    if (json_number(json_member(file->meta, "version")) != 2)
        return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                           "is a SOG of another version than 2; splat-transform converts it");
    const double count = json_number(json_member(file->meta, "count"));
    const bool has_harmonics = json_member(file->meta, "shN");
    const double degree = has_harmonics ? json_number(member(file, "shN", "bands")) : 0;
    if (!(count >= 0 && degree >= 0 && degree <= SPLAT_MAX_DEGREE))
        return reader_fail(reader, TUMBLE_ERROR_FORMAT, "is a SOG with no usable count or bands");
    const char *model = json_string(json_member(file->meta, "model"));
    const bool is_antialiased = (model && strcmp(model, "antialiased") == 0) ||
                                json_is(json_member(file->meta, "antialias"), JSON_TRUE);
    file->source = (splat_source){(uint64_t)MIN(count, 1e18), (uint32_t)degree, is_antialiased,
                                  decode, .context = file};
    if (!reader_check_count(reader, file->source.count, "splats") ||
        !read_numbers(file, "means", "mins", file->lows, 3) ||
        !read_numbers(file, "means", "maxs", file->highs, 3) ||
        !read_numbers(file, "scales", "codebook", file->scales, CODEBOOK_SIZE) ||
        !read_numbers(file, "sh0", "codebook", file->colors, CODEBOOK_SIZE) ||
        (has_harmonics && !read_numbers(file, "shN", "codebook", file->harmonics, CODEBOOK_SIZE)))
        return false;
    for (size_t i = 0; i < CODEBOOK_SIZE; i++)
        file->scales[i] = expf(file->scales[i]);
    return true;
}

// Gives NULL, which has no members, for a text that is damaged.
static const json_node *parse(reader *reader, const char *text, size_t size)
{
    json_fault fault;
    json_node *root = json_read_copy(text, size, &fault);
    return root || !fault.at ? arena_keep(reader->arena, root) : NULL;
}

static bool read_capture(sog *file, const char *text, size_t size)
{
    file->meta = parse(file->reader, text, size);
    bool is_read = read_meta(file);
    for (size_t i = 0; is_read && i < (file->source.degree ? IMAGE_COUNT : PALETTE); i++)
        is_read = read_image(file, i);
    is_read = is_read && splats_add_cloud(file->reader, &file->source);
    for (size_t i = 0; i < IMAGE_COUNT; i++)
        image_free(&file->images[i]);
    return is_read;
}

static bool read_one(reader *reader)
{
    sog file = {.reader = reader};
    size_t size = 0;
    if (!path_has_extension(reader->source.path, ".sog")) {
        const char *text = reader_read_whole(reader, true, &size);
        return text && read_capture(&file, text, size);
    }
#ifdef HAVE_ZIP
    SCOPED(package_close) package package;
    file.package = &package;
    SCOPED_FREE char *text = package_open(&package, reader, &reader->source)
                                 ? read_member(&file, "meta.json", &size)
                                 : NULL;
    return text && read_capture(&file, text, size);
#else
    return reader_fail(reader, TUMBLE_ERROR_UNSUPPORTED,
                       "is a ZIP, and this build is without the '3mf' feature (-D3mf=enabled)");
#endif
}

// Reads a capture that the reader's lod-meta.json names.
static bool read_chunk(reader *reader, const char *name)
{
    char path[PATH_SIZE];
    const source list = reader->source;
    source chunk;
    if (!find_beside(reader, name, path) ||
        !source_open(&chunk, path, reader->options, reader->error))
        return false;
    reader->source = chunk;
    const bool is_read = read_one(reader);
    source_close(&reader->source);
    reader->source = list;
    return is_read;
}

// Marks the files that hold level 0, the finest, of the tree's leaves.
static void mark_finest(const json_node *node, bool *is_finest, int file_count)
{
    const json_node *level = json_member(json_member(node, "lods"), "0");
    const double file = json_number(json_member(level, "file"));
    if (file >= 0 && file < file_count)
        is_finest[(int)file] = true;
    const json_node *children = json_member(node, "children");
    JSON_FOR_EACH (child, children)
        mark_finest(child, is_finest, file_count);
}

static bool read_chunks(reader *reader, const json_node *list)
{
    const json_node *names = json_member(list, "filenames");
    const int count = (int)json_count(names);
    if (count == 0)
        return reader_fail(reader, TUMBLE_ERROR_FORMAT,
                           "is not a SOG's lod-meta.json, or is damaged");
    bool *is_finest = arena_zeroed(reader->arena, (size_t)count, sizeof *is_finest);
    if (!is_finest)
        return false;
    mark_finest(json_member(list, "tree"), is_finest, count);
    const char *sky = json_string(json_member(list, "environment"));
    const double start = reader->progress_start, span = reader->progress_span;
    reader->progress_span /= count + 1;
    bool is_read = !sky || read_chunk(reader, sky);
    const bool *is_wanted = is_finest;
    for (const json_node *name = json_first(names); is_read && name; name = json_next(name)) {
        reader->progress_start += reader->progress_span;
        if (*is_wanted++ && json_is(name, JSON_STRING))
            is_read = read_chunk(reader, name->string);
    }
    reader->progress_start = start;
    reader->progress_span = span;
    return is_read;
}

bool sog_read(reader *reader)
{
    if (!text_starts_caseless(path_file_name(reader->source.path), "lod-meta.json"))
        return read_one(reader) && splats_finish_scene(reader, TRAINERS_UP);
    size_t size = 0;
    const char *text = reader_read_whole(reader, true, &size);
    return text && read_chunks(reader, parse(reader, text, size)) &&
           splats_finish_scene(reader, TRAINERS_UP);
}
