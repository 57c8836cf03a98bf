// program.manifest gives each program UTF-8 as its code page, so that main()'s arguments, getenv()
// and fopen() are as on other systems.
#include "os/program.h"

#include "os/file.h"
#include "os/memory.h"
#include "os/windows/native.h"

#include <fcntl.h>
#include <io.h>

// The console is the shell's too, so it is left as it was found.
static UINT old_code_page;
static DWORD old_mode;

static void restore_console(void)
{
    fflush(stdout);
    SetConsoleOutputCP(old_code_page);
    SetConsoleMode(native_handle_of(stdout), old_mode);
}

// tumble.exe is marked as a program with windows, so that a double click opens no console. It then
// has only the streams that were redirected, and must ask for the console that started it.
void program_begin(void)
{
    FILE *const streams[] = {stdin, stdout, stderr};
    bool is_open[COUNT_OF(streams)];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        is_open[i] = GetFileType(native_handle_of(streams[i])) != FILE_TYPE_UNKNOWN;
    const bool has_console = AttachConsole(ATTACH_PARENT_PROCESS) || GetConsoleOutputCP();
    _set_fmode(_O_BINARY);
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        if (is_open[i])
            _setmode(_fileno(streams[i]), _O_BINARY);
        else
            freopen(!has_console ? "NUL" : i == 0 ? "CONIN$" : "CONOUT$", "r+b", streams[i]);
    }
    setvbuf(stdout, NULL, _IOFBF, 1 << 16); // Otherwise a console gets one byte at a time.
    setvbuf(stderr, NULL, _IONBF, 0);
    if (has_console) {
        old_code_page = GetConsoleOutputCP();
        SetConsoleOutputCP(CP_UTF8);
        if (GetConsoleMode(native_handle_of(stdout), &old_mode))
            SetConsoleMode(native_handle_of(stdout), old_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        atexit(restore_console);
    }
    // A double click makes the model's folder the current one, and its DLLs are a stranger's.
    SetDllDirectoryW(L"");
}

int program_id(void)
{
    return (int)GetCurrentProcessId();
}

static void (*ending_handler)(int cause);

// The process would end as soon as this returned, and another thread may have the cleaning to do.
static BOOL WINAPI take_request(DWORD request)
{
    ending_handler(1 + (int)request);
    Sleep(INFINITE);
    return TRUE;
}

void program_catch_ending(void (*handler)(int cause))
{
    ending_handler = handler;
    SetConsoleCtrlHandler(take_request, TRUE);
}

void program_end_by(int cause)
{
    (void)cause;
    if (old_code_page)
        SetConsoleOutputCP(old_code_page);
    ExitProcess(STATUS_CONTROL_C_EXIT);
}

void program_take_channel(FILE **input, FILE **output)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    *input = _fdopen(_dup(_fileno(stdin)), "rb");
    *output = _fdopen(_dup(_fileno(stdout)), "wb");
    _dup2(_fileno(stderr), _fileno(stdout));
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
}

void program_limit(uint64_t seconds, uint64_t bytes)
{
    enum { TICKS_A_SECOND = 10000000 };
    static HANDLE job;
    if (!job)
        AssignProcessToJobObject(job = CreateJobObjectW(NULL, NULL), GetCurrentProcess());
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_TIME |
                                            JOB_OBJECT_LIMIT_PROCESS_MEMORY |
                                            JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
        .BasicLimitInformation.PerProcessUserTimeLimit.QuadPart = (int64_t)seconds * TICKS_A_SECOND,
        .ProcessMemoryLimit = bytes,
    };
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

// A process cannot give that up on Windows. Its libraries still read through the channel.
void program_seal(void)
{
}

// Here a memory stream is a temporary file, which can be read back.
FILE *program_open_bytes(const void *bytes, size_t size)
{
    memory_stream copy;
    return memory_stream_open(&copy) && fwrite(bytes, 1, size, copy.stream) == size &&
                   fseek(copy.stream, 0, SEEK_SET) == 0
               ? copy.stream
               : NULL;
}
