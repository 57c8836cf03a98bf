// Keeps the screen in step with a canvas, at the pace that the link and the terminal can take.
//
// ssh buffers megabytes, so a write that does not block says little. Each frame therefore ends with
// a request for a receipt, and no frame is drawn while earlier ones are still on their way.
#pragma once

#include "terminal/canvas.h"

// A zeroed presenter has sent nothing.
typedef struct presenter {
    cells shown; // It is empty when the screen must be cleared.
    uint64_t shown_picture_hash;
    unsigned kitty_frames;
    int receipts_due;
} presenter;

// Sends what has changed, if anything has. Returns false when memory runs out.
bool presenter_show(presenter *presenter, tty *tty, canvas *canvas,
                    const capabilities *capabilities);

// Tells whether a frame sent now would be seen without waiting behind others.
bool presenter_is_ready(const presenter *presenter, const tty *tty);

void presenter_take_receipt(presenter *presenter);

// Has the next frame start from a cleared screen. It also frees the presenter's memory.
void presenter_forget_screen(presenter *presenter);
