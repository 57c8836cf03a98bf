#pragma once

// Gives the scale that an X11 desktop asks for, from 1 to 4 in quarters. SDL knows only a screen's
// physical density, which VMs and televisions get wrong.
double x11_scale(void);
