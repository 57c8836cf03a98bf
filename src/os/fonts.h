// The system's fonts for plain text, best first. Only the program uses this, and not the library.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct font_list font_list;

// Returns NULL when there are no fonts, or no memory.
font_list *font_list_create(void);
void font_list_destroy(font_list *list);

int font_list_count(const font_list *list);

// Gives the path of a font's file, or NULL, and which of the file's faces the font is.
const char *font_list_file(const font_list *list, int font, int *face);

// Returns false only if the font is known, without opening it, to lack the character.
bool font_list_may_have(const font_list *list, int font, uint32_t character);
