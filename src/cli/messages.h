// What goes to standard error: messages, and on a terminal a line of progress below them. Any
// thread may call these.
#pragma once

#include "options/settings.h"

// Prints one line, with any control characters escaped.
void message_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

// `subject` goes first, unless the message already begins with its file.
void message_print_error(const char *subject, const tumble_error *error);

void message_print_warnings(const tumble_model *model);

// Warns of each of a flag's globs that matches no part of the model.
void message_print_idle_globs(const char *subject, const char *flag, const text_list *globs,
                              const tumble_model *model);

// Warns of the textures that turned out to be damaged only when a picture needed them.
void message_print_texture_problems(const tumble_model *model);

// Shows how far a task has got, once it has proved slow. A message replaces the line.
void progress_show(const char *task, double fraction);
// Removes the line, and starts the next task's clock.
void progress_end(void);
