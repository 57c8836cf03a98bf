// tumble-import-laz: has LASzip decode the points of a LAZ file, on every core. The library reads
// the header and the coordinate system itself, as it does for LAS.
#include "importers/cpp.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <laszip/laszip_api.h>
#include <mutex>
#include <thread>
#include <vector>

namespace
{

// One thread's reader of the file.
class decoder
{
  public:
    uint64_t point_count;

    explicit decoder(host_file file) : stream(file)
    {
        OR_EXIT(laszip_create(&handle) == 0);
        // The formats of LAS 1.4 keep each field in a layer that can be passed over.
        check(laszip_decompress_selective(
            handle, laszip_DECOMPRESS_SELECTIVE_Z | laszip_DECOMPRESS_SELECTIVE_CLASSIFICATION |
                        laszip_DECOMPRESS_SELECTIVE_FLAGS | laszip_DECOMPRESS_SELECTIVE_INTENSITY |
                        laszip_DECOMPRESS_SELECTIVE_RGB));
        laszip_BOOL is_compressed;
        check(laszip_open_reader_stream(handle, stream, &is_compressed));
        check(laszip_get_header_pointer(handle, &header));
        check(laszip_get_point_pointer(handle, &point));
        point_count = header->extended_number_of_point_records
                          ? header->extended_number_of_point_records
                          : header->number_of_point_records;
    }

    void decode(uint64_t first, std::vector<point_record> &records)
    {
        if (first != next)
            check(laszip_seek_point(handle, laszip_I64(first)));
        next = first + records.size();
        const bool is_wide = header->point_data_format >= 6, has_flags = header->version_minor > 0;
        for (point_record &record : records) {
            check(laszip_read_point(handle));
            // In LAS 1.0 the three flags are still bits of the class.
            const int flags =
                point->synthetic_flag | point->keypoint_flag << 1 | point->withheld_flag << 2;
            record = {{point->X, point->Y, point->Z},
                      point->intensity,
                      {point->rgb[0], point->rgb[1], point->rgb[2]},
                      uint8_t(is_wide ? point->extended_classification
                                      : point->classification | (has_flags ? 0 : flags << 5)),
                      has_flags && point->withheld_flag,
                      {}};
        }
    }

  private:
    file_stream stream;
    laszip_POINTER handle;
    laszip_header *header;
    laszip_point *point;
    uint64_t next = 0; // The point that the reader is at.

    void check(laszip_I32 status)
    {
        laszip_CHAR *message;
        if (status == 0 || laszip_get_error(handle, &message) != 0)
            return;
        // Some messages go on to give an address for help.
        const std::string text = message;
        host_fail("is damaged or cut short (LASzip: %s)",
                  text.substr(0, text.find(" (LASzip")).c_str());
    }
};

// Returns the points in each chunk, UINT32_MAX if that varies, or 0 for a file with no chunks.
// LASzip's interface hides its own record, which says so.
uint32_t read_chunk_size(host_file file)
{
    enum { CONTENT_AFTER_NAME = 52, CHUNK_SIZE_AT = 12, FIRST_CHUNKED_COMPRESSOR = 2 };
    const size_t name = std::string_view(file.bytes, file.size).find("laszip encoded");
    uint32_t size = 0;
    if (name != std::string_view::npos &&
        file.size - name >= CONTENT_AFTER_NAME + CHUNK_SIZE_AT + sizeof size &&
        file.bytes[name + CONTENT_AFTER_NAME] >= FIRST_CHUNKED_COMPRESSOR)
        memcpy(&size, file.bytes + name + CONTENT_AFTER_NAME + CHUNK_SIZE_AT, sizeof size);
    return size;
}

// Each thread takes the next slice of the points, decodes it, and sends it when its turn comes.
struct slicing {
    host_file file;
    uint64_t point_count, slice_size;
    std::atomic<uint64_t> taken_count{0};
    uint64_t sent_count = 0;
    std::mutex mutex{};
    std::condition_variable turn{};

    void work()
    try {
        decoder own(file);
        std::vector<point_record> records;
        for (uint64_t first; (first = taken_count.fetch_add(slice_size)) < point_count;) {
            records.resize(std::min(slice_size, point_count - first));
            own.decode(first, records);
            std::unique_lock lock(mutex);
            turn.wait(lock, [&] { return sent_count == first; });
            host_send_points(records.data(), records.size());
            sent_count += records.size();
            host_progress(double(sent_count) / double(point_count));
            turn.notify_all();
        }
    } catch (const std::bad_alloc &) {
        host_out_of_memory();
    }
};

} // namespace

int main(int argc, char **argv)
{
    const host_job job = host_begin(argc, argv);
    host_seal();
    const uint64_t count = decoder(job.model).point_count, chunk_size = read_chunk_size(job.model);
    const uint64_t least = 50000, most = 1 << 20; // Points in a slice.
    // A slice that starts inside a chunk decodes that chunk's start in vain. Where the chunks'
    // sizes are unknown, the slices are therefore long.
    const bool is_divisible = chunk_size > 0 && (chunk_size <= most || chunk_size == UINT32_MAX);
    slicing slices = {job.model, count,
                      !is_divisible ? least
                      : chunk_size == UINT32_MAX
                          ? std::clamp(count / job.thread_count / 4, least, most)
                          : (least + chunk_size - 1) / chunk_size * chunk_size};
    std::vector<std::thread> threads;
    for (uint32_t i = 1; is_divisible && i < job.thread_count && i * slices.slice_size < count; i++)
        threads.emplace_back(&slicing::work, &slices);
    slices.work();
    for (std::thread &thread : threads)
        thread.join();
    host_send_scene(nullptr, 0);
}
