// program_begin() has the console take UTF-8 and escape sequences.
#include "os/console.h"

#include "os/windows/native.h"

console_size console_measure(void)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(native_handle_of(stdout), &screen))
        return (console_size){.columns = 80, .rows = 24};
    const SMALL_RECT shown = screen.srWindow;
    return (console_size){.columns = shown.Right - shown.Left + 1,
                          .rows = shown.Bottom - shown.Top + 1};
}

bool console_is_utf8(void)
{
    return true;
}

int console_guess_colors(void)
{
    return 1 << 24;
}
