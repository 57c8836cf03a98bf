// The flat colour behind the model, kept out of libchafa's sight. libchafa shares out sixel's
// palette by area, so a backdrop takes most of it and leaves the model some fifty colours.
#pragma once

#include <stdio.h>
#include <tumble/render.h>

// Gives the pixel that fills most of the picture, or when none does, any of its pixels.
uint32_t backdrop_find(const tumble_image *image);

// Copies the picture, leaving the backdrop transparent. The copy's rows have no gaps between them.
void backdrop_remove(const tumble_image *image, uint32_t backdrop, uint32_t *copy);

// Writes `sixel`, which shows that copy, with the backdrop put back into each band.
void backdrop_write_with_sixel(FILE *stream, const tumble_image *image, uint32_t backdrop,
                               const char *sixel);
