// The channel is a named pipe, since no other kind can be waited on with a time limit.
#include "os/process.h"

#include "os/memory.h"
#include "os/system.h"
#include "os/windows/native.h"

#include <errno.h>
#include <string.h>
#include <wchar.h>

enum { PIPE_SIZE = 256 << 10, MAX_COMMAND = 32767 };

struct process_pipe {
    HANDLE program, end;
    // A write cannot be taken back in part. So it goes on from this copy after process_send() has
    // returned, and the next call waits for it.
    OVERLAPPED writing, reading;
    bool is_writing;
    char outgoing[PIPE_SIZE];
};

// Quotes each argument as the C library will unquote it: backslashes are doubled only before a
// quotation mark.
static bool join_arguments(const char *const *arguments, wchar_t command[MAX_COMMAND])
{
    char line[MAX_COMMAND], *end = line;
    for (; *arguments; arguments++) {
        if (2 * strlen(*arguments) + 4 > (size_t)(line + sizeof line - end))
            return false;
        *end++ = '"';
        for (const char *at = *arguments; *at; at++) {
            const char after_run = at[strspn(at, "\\")];
            if (after_run == '"' || after_run == '\0')
                *end++ = '\\';
            *end++ = *at;
        }
        *end++ = '"';
        *end++ = arguments[1] ? ' ' : '\0';
    }
    return MultiByteToWideChar(CP_UTF8, 0, line, -1, command, MAX_COMMAND);
}

// CreateProcess() would look in the current folder first, which may be a stranger's. So would an
// empty or relative entry of the PATH.
static bool find_program(const char *name, wchar_t path[PATH_SIZE])
{
    if (strpbrk(name, PATH_SEPARATORS))
        return native_path(name, path);
    wchar_t folders[MAX_COMMAND] = L"", *rest;
    GetEnvironmentVariableW(L"PATH", folders, MAX_COMMAND);
    for (wchar_t *folder = wcstok_s(folders, L";", &rest); folder;
         folder = wcstok_s(NULL, L";", &rest)) {
        char file[PATH_SIZE];
        if (native_read_path(folder, file) && path_root_length(file) > 0 &&
            path_append(file, "/", 1) && path_append(file, name, strlen(name)) &&
            system_find_program(file, NULL))
            return native_path(file, path);
    }
    errno = ENOENT;
    return false;
}

// Gives the program's end of the pipe, or NULL.
static HANDLE open_pipe(struct process_pipe *pipe)
{
    static _Atomic unsigned serial;
    char name[64];
    snprintf(name, sizeof name, "\\\\.\\pipe\\tumble-%lu-%u", GetCurrentProcessId(), serial++);
    pipe->end = CreateNamedPipeA(
        name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_SIZE, PIPE_SIZE, 0, NULL);
    if (pipe->end == INVALID_HANDLE_VALUE)
        return NULL;
    pipe->reading.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL);
    pipe->writing.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL);
    HANDLE other = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    return other != INVALID_HANDLE_VALUE ? other : NULL;
}

static void release(struct process_pipe *pipe)
{
    if (pipe->is_writing) {
        CancelIoEx(pipe->end, &pipe->writing);
        GetOverlappedResult(pipe->end, &pipe->writing, &(DWORD){0}, TRUE);
    }
    const HANDLE handles[] = {pipe->end, pipe->program, pipe->reading.hEvent, pipe->writing.hEvent};
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        if (handles[i])
            CloseHandle(handles[i]);
    free(pipe);
}

// The program inherits copies of its three streams, and nothing that another thread has open.
static bool spawn(struct process_pipe *pipe, const wchar_t *path, wchar_t *command,
                  const HANDLE streams[3])
{
    HANDLE copies[3] = {0};
    for (int i = 0; i < 3; i++)
        DuplicateHandle(GetCurrentProcess(), streams[i], GetCurrentProcess(), &copies[i], 0, TRUE,
                        DUPLICATE_SAME_ACCESS);
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW start = {
        {sizeof start, .dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK,
         .hStdInput = copies[0], .hStdOutput = copies[1], .hStdError = copies[2]},
        malloc(size),
    };
    PROCESS_INFORMATION started = {0};
    SetLastError(ERROR_OUTOFMEMORY);
    const bool is_started =
        (start.lpAttributeList &&
         InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size) &&
         UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                   copies, sizeof copies, NULL, NULL) &&
         CreateProcessW(path, command, NULL, NULL, TRUE,
                        EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS, NULL, NULL,
                        &start.StartupInfo, &started)) ||
        native_fail();
    if (is_started) {
        DeleteProcThreadAttributeList(start.lpAttributeList);
        CloseHandle(started.hThread);
    }
    pipe->program = started.hProcess;
    free(start.lpAttributeList);
    for (int i = 0; i < 3; i++)
        CloseHandle(copies[i]);
    return is_started;
}

int process_start_filter(process *process, const char *const *arguments, FILE *output,
                         FILE *messages)
{
    wchar_t path[PATH_SIZE], command[MAX_COMMAND];
    if (!find_program(arguments[0], path))
        return errno;
    if (!join_arguments(arguments, command))
        return E2BIG;
    struct process_pipe *pipe = memory_zeroed(1, sizeof *pipe);
    if (!pipe)
        return ENOMEM;
    HANDLE nowhere = CreateFileA("NUL", GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                 OPEN_EXISTING, 0, NULL);
    HANDLE its_end = open_pipe(pipe);
    const HANDLE streams[] = {its_end, output ? native_handle_of(output) : its_end,
                              messages ? native_handle_of(messages) : nowhere};
    const int cause = (its_end || native_fail()) && spawn(pipe, path, command, streams) ? 0 : errno;
    CloseHandle(nowhere);
    if (its_end)
        CloseHandle(its_end);
    if (cause != 0)
        release(pipe);
    *process = (struct process){.pipe = cause == 0 ? pipe : NULL};
    return cause;
}

// Returns 1 when no write is under way any more, 0 when the time is up, and -1 after a failure.
static int finish_writing(struct process_pipe *pipe, DWORD milliseconds)
{
    if (!pipe->is_writing)
        return 1;
    if (WaitForSingleObject(pipe->writing.hEvent, milliseconds) == WAIT_TIMEOUT)
        return 0;
    pipe->is_writing = false;
    return GetOverlappedResult(pipe->end, &pipe->writing, &(DWORD){0}, TRUE) ? 1 : -1;
}

int64_t process_send(process *process, const void *bytes, size_t size, int milliseconds)
{
    struct process_pipe *pipe = process->pipe;
    const int result = finish_writing(pipe, (DWORD)milliseconds);
    if (result <= 0)
        return result;
    const DWORD count = (DWORD)MIN(size, PIPE_SIZE);
    pipe->is_writing =
        WriteFile(pipe->end, memcpy(pipe->outgoing, bytes, count), count, NULL, &pipe->writing) ||
        GetLastError() == ERROR_IO_PENDING;
    return pipe->is_writing ? (int64_t)count : -1;
}

int64_t process_receive(process *process, void *bytes, size_t size, int milliseconds)
{
    struct process_pipe *pipe = process->pipe;
    if (!ReadFile(pipe->end, bytes, (DWORD)MIN(size, PIPE_SIZE), NULL, &pipe->reading) &&
        GetLastError() != ERROR_IO_PENDING)
        return -1;
    if (WaitForSingleObject(pipe->reading.hEvent, (DWORD)milliseconds) == WAIT_TIMEOUT)
        CancelIoEx(pipe->end, &pipe->reading);
    DWORD count;
    if (GetOverlappedResult(pipe->end, &pipe->reading, &count, TRUE))
        return count;
    return GetLastError() == ERROR_OPERATION_ABORTED ? 0 : -1;
}

static DWORD wait_and_release(struct process_pipe *pipe)
{
    DWORD status = 1;
    WaitForSingleObject(pipe->program, INFINITE);
    GetExitCodeProcess(pipe->program, &status);
    release(pipe);
    return status;
}

// That is the status with which a job ends a process that has had its time.
bool process_end(process *process)
{
    TerminateProcess(process->pipe->program, 1);
    return wait_and_release(process->pipe) == ERROR_NOT_ENOUGH_QUOTA;
}

bool process_finish(process *process)
{
    struct process_pipe *pipe = process->pipe;
    finish_writing(pipe, INFINITE);
    FlushFileBuffers(pipe->end);
    CloseHandle(pipe->end);
    pipe->end = NULL;
    return wait_and_release(pipe) == 0;
}
