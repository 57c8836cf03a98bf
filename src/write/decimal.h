#pragma once

enum { DECIMAL_SIZE = 32 };

// Writes a finite number in the fewest digits that read back as the same double. Gives `text`.
char *decimal_format(char text[DECIMAL_SIZE], double number);

// Gives enough places for five digits of `length`, and never fewer than a survey's millimetres
// need.
int decimal_places_for(double length);
