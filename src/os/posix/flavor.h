// Where Linux and macOS differ within POSIX. os/linux.c and os/macos.c each define these.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

struct timespec flavor_change_time(const struct stat *status);

// Makes two connected sockets that other programs do not inherit.
bool flavor_socket_pair(int ends[2]);
