// MP4 through the user's own ffmpeg, which is sent raw frames. ffmpeg writes to a scratch file,
// since it has to go back and fill in the header.
#include "base/arena.h"
#include "base/bytes.h"
#include "base/error.h"
#include "os/process.h"
#include "write/animation.h"
#include "write/output.h"

#include <errno.h>
#include <string.h>

// Players want 4:2:0, which needs an even size, and they take HD video to be in BT.709.
static int start_ffmpeg(process *process, const animation *animation, const scratch_file *movie,
                        FILE *messages)
{
    char size[32], rate[32];
    snprintf(size, sizeof size, "%ux%u", animation->image->width, animation->image->height);
    snprintf(rate, sizeof rate, "%.9g", animation->frame_count / animation->seconds);
    char filters[128];
    snprintf(filters, sizeof filters,
             "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=0x%06x,scale=out_color_matrix=bt709",
             animation->background & 0xffffff);
    // clang-format off
    const char *const arguments[] = {
        "ffmpeg", "-v", "error", "-y",
        "-f", "rawvideo", "-pixel_format", ORDER_NATIVE == ORDER_LITTLE_ENDIAN ? "bgra" : "argb",
        "-video_size", size, "-framerate", rate, "-i", "pipe:0",
        "-vf", filters, "-pix_fmt", "yuv420p", "-q:v", "2",
        "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1",
        "-movflags", "+faststart", "-f", "mp4", movie->name, NULL,
    };
    // clang-format on
    return process_start_filter(process, arguments, movie->stream, messages);
}

// Returns false if ffmpeg has gone.
static bool send_frame(process *process, const tumble_image *image)
{
    const char *next = (const char *)image->pixels;
    for (size_t left = sizeof *image->pixels * image->width * image->height; left > 0;) {
        const int64_t count = process_send(process, next, left, 1000);
        if (count < 0)
            return false;
        next += count;
        left -= (size_t)count;
    }
    return true;
}

static bool encode(const animation *animation, const scratch_file *movie, FILE *messages,
                   tumble_error *error)
{
    process process;
    const int cause = start_ffmpeg(&process, animation, movie, messages);
    if (cause != 0)
        return error_set(
            error, TUMBLE_ERROR_UNSUPPORTED,
            "an MP4 needs the program ffmpeg (%s); install it, or write a GIF or a WebP",
            cause == ENOENT ? "not on the PATH" : strerror(cause));
    bool is_sent = true;
    for (uint32_t frame = 0; is_sent && frame < animation->frame_count; frame++) {
        if (!animation->draw(animation->context, frame, false, error)) {
            process_end(&process);
            return false;
        }
        is_sent = send_frame(&process, animation->image);
    }
    if (process_finish(&process) && is_sent && stream_state_of(movie->stream).size > 0)
        return true;
    char line[256];
    const bool has_line = fseek(messages, 0, SEEK_SET) == 0 && fgets(line, sizeof line, messages);
    return error_set(error, TUMBLE_ERROR_FILE, "ffmpeg failed: %.*s",
                     has_line ? (int)strcspn(line, "\r\n") : (int)sizeof line,
                     has_line ? line : "it gave no reason");
}

static bool copy_signed(FILE *movie, output *output, tumble_error *error)
{
    char bytes[1 << 16];
    const bool is_at_start = fseek(movie, 0, SEEK_SET) == 0;
    while (is_at_start && !feof(movie) && !ferror(movie))
        fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, movie), output->stream);
    fwrite(MP4_SIGNATURE, 1, sizeof MP4_SIGNATURE - 1, output->stream);
    return feof(movie) || output_fail("a temporary file", error);
}

bool encode_mp4(const animation *animation, output *output, tumble_error *error)
{
    SCOPED(scratch_close) scratch_file movie = {0}, messages = {0};
    if (!scratch_open(&movie) || !scratch_open(&messages))
        return output_fail("a temporary file", error);
    return encode(animation, &movie, messages.stream, error) &&
           copy_signed(movie.stream, output, error);
}
