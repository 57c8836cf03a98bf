// Has LASzip decode every point of a file, and does nothing with them. importers.py times it.
#include <algorithm>
#include <laszip/laszip_api.h>

int main(int, char **argv)
{
    laszip_POINTER reader;
    laszip_BOOL is_compressed;
    laszip_header *header;
    if (laszip_create(&reader) || laszip_open_reader(reader, argv[1], &is_compressed) ||
        laszip_get_header_pointer(reader, &header))
        return 1;
    for (laszip_U64 left = std::max<laszip_U64>(header->number_of_point_records,
                                                header->extended_number_of_point_records);
         left > 0; left--)
        laszip_read_point(reader);
}
