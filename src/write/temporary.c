#include "write/temporary.h"

#include "os/memory.h"
#include "os/path.h"
#include "os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct temporary {
    temporary *next, **link; // `link` is the pointer that leads here.
    char *path;
    char destination[];
};

// A signal handler cannot wait for a mutex. It tries `is_list_busy`, and failing that leaves its
// work to the thread that has the list.
static temporary *list;
static mutex list_mutex = MUTEX_INITIALIZER;
static atomic_bool is_list_busy;
static atomic_int ending_signal;
static pid_t owner;

static void remove_all_and_end(int number)
{
    ending_signal = number;
    // A forked reader inherits this handler, and the files are not its own.
    if (getpid() == owner) {
        if (atomic_exchange(&is_list_busy, true))
            return;
        for (const temporary *temporary = list; temporary; temporary = temporary->next)
            unlink(temporary->path);
    }
    signal(number, SIG_DFL);
    kill(getpid(), number);
}

// A signal that is ignored or that a front end handles does not end the process here.
static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = remove_all_and_end, .sa_flags = SA_RESTART};
    owner = getpid();
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
    }
}

static void take_list(void)
{
    static once catching = ONCE_INITIALIZER;
    once_run(&catching, catch_signals);
    mutex_lock(&list_mutex);
    // If a handler has it, the process is ending.
    while (atomic_exchange(&is_list_busy, true))
        pause();
}

static void release_list(void)
{
    is_list_busy = false;
    if (ending_signal)
        remove_all_and_end(ending_signal);
    mutex_unlock(&list_mutex);
}

static int open_and_list(temporary *temporary, size_t path_size)
{
    static unsigned serial;
    const char *beside = temporary->destination;
    int file;
    take_list();
    do {
        snprintf(temporary->path, path_size, "%.*s.tumble-%d-%u", path_folder_length(beside),
                 beside, (int)owner, serial++);
        file = open(temporary->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file < 0 && errno == EEXIST); // Another machine's process may have the same id.
    if (file >= 0) {
        temporary->next = list;
        temporary->link = &list;
        if (list)
            list->link = &temporary->next;
        list = temporary;
    }
    release_list();
    return file;
}

temporary *temporary_create(const char *path, int *descriptor)
{
    enum { ROOM_FOR_NAME = 32 };
    const size_t size = strlen(path) + 1;
    temporary *temporary = malloc(sizeof *temporary + 2 * size + ROOM_FOR_NAME);
    if (!temporary)
        return NULL;
    memcpy(temporary->destination, path, size);
    temporary->path = temporary->destination + size;
    *descriptor = open_and_list(temporary, size + ROOM_FOR_NAME);
    if (*descriptor < 0) {
        free(temporary);
        return NULL;
    }
    struct stat old;
    if (stat(path, &old) == 0)
        fchmod(*descriptor, old.st_mode & 0777);
    return temporary;
}

const char *temporary_path(const temporary *temporary)
{
    return temporary->path;
}

bool temporary_finish(temporary *temporary, bool is_wanted)
{
    const bool is_renamed = is_wanted && rename(temporary->path, temporary->destination) == 0;
    const int cause = errno;
    if (!is_renamed)
        unlink(temporary->path);
    take_list();
    *temporary->link = temporary->next;
    if (temporary->next)
        temporary->next->link = temporary->link;
    release_list();
    free(temporary);
    errno = cause;
    return is_renamed;
}
