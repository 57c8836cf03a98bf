// Windows's text and errors, its libraries and its cores.
#include "os/system.h"

#include "os/cores.h"
#include "os/file.h"
#include "os/library.h"
#include "os/memory.h"
#include "os/windows/native.h"

#include <assert.h>
#include <errno.h>
#include <io.h>
#include <string.h>
#include <wchar.h>

bool native_fail(void)
{
    static const struct {
        DWORD native;
        int standard;
    } causes[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},
        {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_DRIVE, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},
        {ERROR_BAD_NET_NAME, ENOENT},
        {ERROR_INVALID_NAME, EINVAL},
        {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_LOCK_VIOLATION, EBUSY},
        {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_OUTOFMEMORY, ENOMEM},
        {ERROR_DISK_FULL, ENOSPC},
        {ERROR_DIRECTORY, ENOTDIR},
        {ERROR_BAD_EXE_FORMAT, ENOEXEC},
        {ERROR_CANT_RESOLVE_FILENAME, ELOOP},
        {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
        {ERROR_INSUFFICIENT_BUFFER, ENAMETOOLONG},
        {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    };
    const DWORD cause = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].native == cause)
            errno = causes[i].standard;
    return false;
}

// A path of more than about 260 characters must be absolute and start with \\?\, which for a
// server's \\name is \\?\UNC\name.
bool native_path(const char *path, wchar_t wide[PATH_SIZE])
{
    enum { SHORT_PATH = MAX_PATH - 16, ROOM = PATH_SIZE - 8 };
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, PATH_SIZE))
        return native_fail();
    wchar_t full[ROOM];
    const DWORD length = GetFullPathNameW(wide, ROOM, full, NULL);
    if (length >= SHORT_PATH && length < ROOM && wcsncmp(full, L"\\\\?\\", 4) != 0) {
        const bool is_remote = full[0] == L'\\';
        wcscat(wcscpy(wide, is_remote ? L"\\\\?\\UNC" : L"\\\\?\\"), full + is_remote);
    }
    return true;
}

bool native_read_path(const wchar_t *wide, char path[PATH_SIZE])
{
    const bool is_remote = wcsncmp(wide, L"\\\\?\\UNC\\", 8) == 0;
    wide += is_remote ? 6 : wcsncmp(wide, L"\\\\?\\", 4) == 0 ? 4 : 0;
    if (!WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, PATH_SIZE, NULL, NULL))
        return native_fail();
    if (is_remote)
        *path = '/';
    while ((path = strchr(path, '\\')))
        *path = '/';
    return true;
}

HANDLE native_handle_of(FILE *stream)
{
    const int descriptor = _fileno(stream);
    return descriptor < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(descriptor);
}

bool system_find_own_file(char path[PATH_SIZE])
{
    static const wchar_t marker = 0;
    HMODULE module;
    wchar_t wide[PATH_SIZE];
    return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                  GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                              &marker, &module) &&
           GetModuleFileNameW(module, wide, PATH_SIZE) && native_read_path(wide, path);
}

bool system_read_variable(const char *name, char value[PATH_SIZE])
{
    wchar_t wide_name[PATH_SIZE], wide[PATH_SIZE];
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, PATH_SIZE);
    const DWORD length = GetEnvironmentVariableW(wide_name, wide, PATH_SIZE);
    return length > 0 && length < PATH_SIZE && native_read_path(wide, value);
}

// Any user may make a folder such as C:\libexec. So the program must be in the own file's folder,
// or be reached from that folder where it is an installation's "bin".
bool system_find_program(char path[PATH_SIZE], const char *own_file)
{
    const size_t folder = own_file ? (size_t)path_folder_length(own_file) : 0;
    const bool is_installed = folder >= 5 && _strnicmp(own_file + folder - 5, "/bin/", 5) == 0;
    const bool is_trusted = !own_file || (folder > 0 && strncmp(path, own_file, folder) == 0 &&
                                          (is_installed || !strstr(path + folder, "..")));
    return is_trusted && path_append(path, ".exe", 4) && file_kind(path) == ENTRY_FILE;
}

// A package keeps its DLLs beside tumble's own, which need not be beside the program.
library *library_open(const char *file)
{
    char path[PATH_SIZE];
    wchar_t wide[PATH_SIZE];
    HMODULE module = GetModuleHandleA(file);
    if (!module && system_find_own_file(path)) {
        path[path_folder_length(path)] = '\0';
        if (path_append(path, file, strlen(file)) && native_path(path, wide)) {
            for (wchar_t *slash = wide; (slash = wcschr(slash, L'/'));)
                *slash = L'\\';
            module = LoadLibraryExW(wide, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
        }
    }
    return (library *)(module ? module : LoadLibraryA(file));
}

void (*library_symbol(library *library, const char *name))(void)
{
    const FARPROC symbol = GetProcAddress((HMODULE)library, name);
    assert(symbol);
    return (void (*)(void))symbol;
}

// A process whose threads span several groups of 64 processors has no one mask.
uint32_t cores_available(void)
{
    DWORD_PTR allowed, present;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != present)
        return (uint32_t)MAX(__builtin_popcountll(allowed), 1);
    return MAX(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

// Windows gives large pages only to a user with a special right.
void system_advise_large(void *memory, size_t size)
{
    (void)memory, (void)size;
}
