// What the importers in C++ share.
#pragma once

extern "C" {
#include "importers/glb.h"
#include "importers/host.h"
#include "os/path.h"
#include "os/program.h"
}

#include <cstring>
#include <istream>
#include <string>

// A stream that reads a file's content in place.
class file_stream : private std::streambuf, public std::istream
{
  public:
    explicit file_stream(host_file file) : std::istream(this)
    {
        char *bytes = const_cast<char *>(file.bytes);
        setg(bytes, bytes, bytes + file.size);
    }

  private:
    std::streampos seekoff(std::streamoff offset, seekdir from, openmode) override
    {
        const std::streamoff size = egptr() - eback();
        offset += from == cur ? gptr() - eback() : from == end ? size : 0;
        if (offset < 0 || offset > size)
            return -1;
        setg(eback(), eback() + offset, egptr());
        return offset;
    }

    std::streampos seekpos(std::streampos position, openmode mode) override
    {
        return seekoff(position, beg, mode);
    }
};

// Text without the byte order mark and the blank lines that an editor may have put first.
inline host_file without_preamble(host_file file)
{
    size_t start = strncmp(file.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    start += strspn(file.bytes + start, " \r\n");
    return {file.bytes + start, file.size - start};
}

// The file's name without its folder or extension.
inline std::string stem_of(const char *path)
{
    return {path_file_name(path), path_extension(path)};
}
