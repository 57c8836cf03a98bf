#pragma once

// A sixel picture is a whole number of bands, each of this many pixels.
enum { SIXEL_BAND_HEIGHT = 6 };
