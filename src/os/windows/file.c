#include "os/file.h"

#include "os/memory.h"
#include "os/system.h"
#include "os/windows/native.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>
#include <wchar.h>

const char PATH_SEPARATORS[] = "/\\";

static bool is_separator(char character)
{
    return character == '/' || character == '\\';
}

size_t path_root_length(const char *path)
{
    if ((path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z' && path[1] == ':')
        return is_separator(path[2]) ? 3 : 0;
    if (!is_separator(path[0]) || !is_separator(path[1]))
        return is_separator(path[0]);
    size_t length = 2;
    for (int part = 0; part < 2; part++) {
        length += strcspn(path + length, PATH_SEPARATORS);
        length += path[length] != '\0';
    }
    return length;
}

// The file stays free for others to write, rename and remove, as on other systems. Gives NULL after
// a failure.
static HANDLE open_shared(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t wide[PATH_SIZE];
    if (!native_path(path, wide))
        return NULL;
    HANDLE handle =
        CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                    disposition, flags, NULL);
    return handle != INVALID_HANDLE_VALUE || native_fail() ? handle : NULL;
}

// Without the flag, a folder cannot be opened.
static HANDLE open_to_look(const char *path, DWORD flags)
{
    return open_shared(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags);
}

// Looking

static file_state describe(HANDLE handle)
{
    // Windows counts tenths of a microsecond from 1601.
    static const int64_t UNIX_EPOCH = 116444736000000000;
    const DWORD type = GetFileType(handle);
    if (type == FILE_TYPE_UNKNOWN)
        return (file_state){0};
    BY_HANDLE_FILE_INFORMATION facts;
    FILE_BASIC_INFO times;
    if (type != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &facts) ||
        !GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times))
        return (file_state){ENTRY_SPECIAL, type == FILE_TYPE_CHAR, .number = (uintptr_t)handle};
    // FAT and some servers keep no time of change.
    const int64_t changed = MAX(times.ChangeTime.QuadPart, times.LastWriteTime.QuadPart);
    const uint64_t size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    return (file_state){
        .kind = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? ENTRY_FOLDER : ENTRY_FILE,
        .name_count = facts.nNumberOfLinks,
        .volume = facts.dwVolumeSerialNumber,
        .number = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
        .size = size,
        .stamp =
            (uint64_t)times.ChangeTime.QuadPart + (uint64_t)times.LastWriteTime.QuadPart + size,
        .change_time = 1e-7 * (double)(changed - UNIX_EPOCH),
    };
}

file_state file_state_of(const char *path)
{
    // Opening a pipe, even to look, would use up its writer's one connection.
    if (_strnicmp(path, "\\\\.\\pipe\\", 9) == 0)
        return (file_state){.kind = ENTRY_SPECIAL};
    HANDLE handle = open_to_look(path, 0);
    if (!handle)
        return (file_state){0};
    const file_state state = describe(handle);
    CloseHandle(handle);
    return state;
}

file_state stream_state_of(FILE *stream)
{
    return describe(native_handle_of(stream));
}

// Junctions count. Other reparse points, such as OneDrive's files, do not.
bool file_is_link(const char *path)
{
    HANDLE handle = open_to_look(path, FILE_FLAG_OPEN_REPARSE_POINT);
    if (!handle)
        return false;
    FILE_ATTRIBUTE_TAG_INFO facts;
    const bool is_link =
        GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &facts, sizeof facts) &&
        facts.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
        IsReparseTagNameSurrogate(facts.ReparseTag);
    CloseHandle(handle);
    return is_link;
}

// On a folder, this right is the right to add a file. A file that is in use is found out later.
bool file_is_writable(const char *path)
{
    HANDLE handle = open_shared(path, FILE_WRITE_DATA, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    return handle ? CloseHandle(handle) : errno == EBUSY;
}

bool file_real_path(const char *path, char real[PATH_SIZE])
{
    HANDLE handle = open_to_look(path, 0);
    wchar_t wide[PATH_SIZE];
    DWORD length = 0;
    if (handle) {
        length = GetFinalPathNameByHandleW(handle, wide, PATH_SIZE, FILE_NAME_NORMALIZED);
        // Some RAM disks and virtual drives have no final paths.
        wchar_t given[PATH_SIZE];
        if (length == 0 && GetFileType(handle) == FILE_TYPE_DISK && !file_is_link(path) &&
            native_path(path, given))
            length = GetFullPathNameW(given, PATH_SIZE, wide, NULL);
        CloseHandle(handle);
    }
    if (length > 0 && length < PATH_SIZE && native_read_path(wide, real))
        return true;
    *real = '\0';
    return false;
}

// A link that leads nowhere is itself replaced.
bool file_follow_links(const char *path, char target[PATH_SIZE])
{
    if (file_real_path(path, target))
        return true;
    errno = ENAMETOOLONG;
    return snprintf(target, PATH_SIZE, "%s", path) < PATH_SIZE;
}

bool stream_is_terminal(FILE *stream)
{
    return GetConsoleMode(native_handle_of(stream), &(DWORD){0});
}

bool standard_error_has_reader(void)
{
    return stream_is_terminal(stderr) || GetFileType(native_handle_of(stderr)) == FILE_TYPE_PIPE;
}

// Folders

bool folder_of_user(user_folder folder, const char *rest, char path[PATH_SIZE])
{
    static const char *const variables[] = {
        [FOLDER_HOME] = "USERPROFILE",
        [FOLDER_SETTINGS] = "APPDATA",
        [FOLDER_STATE] = "LOCALAPPDATA",
    };
    return system_read_variable(variables[folder], path) && path_append(path, rest, strlen(rest));
}

// The path ends in a slash.
static bool find_temporary_folder(char path[PATH_SIZE])
{
    wchar_t wide[PATH_SIZE];
    return GetTempPathW(PATH_SIZE, wide) && native_read_path(wide, path);
}

bool folder_is_communal(const char *path)
{
    const file_state state = file_state_of(path);
    char other[PATH_SIZE];
    return !file_real_path(path, other) || !other[path_root_length(other)] ||
           (folder_of_user(FOLDER_HOME, "", other) && file_is_same(state, file_state_of(other))) ||
           (find_temporary_folder(other) && file_is_same(state, file_state_of(other)));
}

// A folder in the user's profile is private by inheritance.
bool folder_make(const char *path, bool is_private)
{
    (void)is_private;
    wchar_t wide[PATH_SIZE];
    return native_path(path, wide) && (CreateDirectoryW(wide, NULL) || native_fail());
}

int folder_read(const char *path, folder_visitor *visit, void *context)
{
    char name[PATH_SIZE];
    wchar_t pattern[PATH_SIZE];
    if (snprintf(name, sizeof name, "%s/*", path) >= PATH_SIZE)
        return ENAMETOOLONG;
    if (!native_path(name, pattern))
        return errno;
    WIN32_FIND_DATAW entry;
    HANDLE listing = FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL,
                                      FIND_FIRST_EX_LARGE_FETCH);
    // An empty drive has not even the entries "." and "..".
    if (listing == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND || native_fail() ? 0 : errno;
    bool goes_on;
    do {
        goes_on = !native_read_path(entry.cFileName, name) || visit(context, name, strlen(name));
    } while (goes_on && FindNextFileW(listing, &entry));
    FindClose(listing);
    return goes_on ? 0 : ECANCELED;
}

// Reading

int file_open(input_file *file, const char *path, uint64_t *size)
{
    HANDLE handle = open_shared(path, GENERIC_READ, OPEN_EXISTING, 0);
    *file = (input_file){(intptr_t)handle, handle != NULL};
    if (!handle)
        return errno;
    *size = describe(handle).size;
    return 0;
}

void file_close(input_file *file)
{
    if (file->is_open)
        CloseHandle((HANDLE)file->handle);
    file->is_open = false;
}

bool file_read_at(const input_file *file, uint64_t offset, void *bytes, size_t size)
{
    DWORD count;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = {.Offset = (DWORD)(offset + done),
                            .OffsetHigh = (DWORD)((offset + done) >> 32)};
        if (!ReadFile((HANDLE)file->handle, (char *)bytes + done, (DWORD)MIN(size - done, 1u << 30),
                      &count, &place) ||
            count == 0)
            return false;
    }
    return true;
}

// Writing

static FILE *create(const char *path, DWORD flags)
{
    HANDLE handle = open_shared(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, flags);
    const int descriptor = handle ? _open_osfhandle((intptr_t)handle, _O_BINARY) : -1;
    return descriptor >= 0 ? _fdopen(descriptor, "w+b") : NULL;
}

// A new file has its folder's permissions, as the old file usually had.
FILE *file_create(const char *path, const char *replaced)
{
    (void)replaced;
    return create(path, 0);
}

// A scanner of viruses, or a reader, often holds the old file for a moment.
bool file_replace(const char *path, const char *new_path)
{
    enum { TRIES = 20, PAUSE_MILLISECONDS = 25 };
    wchar_t from[PATH_SIZE], to[PATH_SIZE];
    if (!native_path(path, from) || !native_path(new_path, to))
        return false;
    for (int i = 1; !MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING); i++) {
        native_fail();
        if (i == TRIES || (errno != EACCES && errno != EBUSY))
            return false;
        Sleep(PAUSE_MILLISECONDS);
    }
    return true;
}

void file_remove(const char *path)
{
    wchar_t wide[PATH_SIZE];
    if (native_path(path, wide))
        DeleteFileW(wide);
}

// Windows keeps such a file in memory while it has room.
static FILE *create_temporary(char path[PATH_SIZE], DWORD flags)
{
    static _Atomic unsigned serial;
    if (!find_temporary_folder(path))
        return NULL;
    const size_t length = strlen(path);
    FILE *stream;
    do {
        snprintf(path + length, PATH_SIZE - length, "tumble-%lu-%u", GetCurrentProcessId(),
                 serial++);
        stream = create(path, FILE_ATTRIBUTE_TEMPORARY | flags);
    } while (!stream && errno == EEXIST);
    return stream;
}

// Most programs could not open a file that was marked to go when it is closed.
bool scratch_open(scratch_file *scratch)
{
    scratch->stream = create_temporary(scratch->name, 0);
    return scratch->stream;
}

void scratch_close(scratch_file *scratch)
{
    if (scratch->stream) {
        fclose(scratch->stream);
        file_remove(scratch->name);
    }
}

// Windows's streams can lead only to files.
bool memory_stream_open(memory_stream *memory)
{
    enum { BUFFER_SIZE = 1 << 16 };
    char path[PATH_SIZE];
    *memory = (memory_stream){.stream = create_temporary(path, FILE_FLAG_DELETE_ON_CLOSE)};
    if (memory->stream)
        setvbuf(memory->stream, NULL, _IOFBF, BUFFER_SIZE);
    return memory->stream;
}

bool memory_stream_close(memory_stream *memory)
{
    if (!memory->stream)
        return true;
    const input_file file = {(intptr_t)native_handle_of(memory->stream), true};
    const bool is_written = fflush(memory->stream) == 0 && !ferror(memory->stream);
    memory->size = stream_state_of(memory->stream).size;
    memory->bytes = is_written ? malloc(memory->size + 1) : NULL;
    const bool is_read = memory->bytes && file_read_at(&file, 0, memory->bytes, memory->size);
    if (is_read)
        memory->bytes[memory->size] = '\0';
    fclose(memory->stream);
    memory->stream = NULL;
    return is_read;
}
