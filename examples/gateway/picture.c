/* Draws the heap, one character for each equal part of it. */
#include "gateway.h"
#include "snug_walk.h"

#include <stdio.h>
#include <string.h>

static size_t cell_of(const struct picture *picture, uintptr_t address)
{
    const size_t cell = (address - picture->base) / (heap_bytes / PICTURE_CELLS + 1);

    return cell < PICTURE_CELLS ? cell : PICTURE_CELLS - 1;
}

static bool add_item(const struct snug_item *item, void *context)
{
    struct picture *const picture = context;
    const uintptr_t address = (uintptr_t)item->address;
    const char symbol = item->free ? '.' : '#';

    if (!picture->base) {
        picture->base = address;
    }
    const size_t last = cell_of(picture, address + item->size_bytes - 1);

    for (size_t cell = cell_of(picture, address); cell <= last; cell++) {
        const bool mixed = picture->cells[cell] != ' ' && picture->cells[cell] != symbol;

        picture->cells[cell] = mixed ? '+' : symbol;
    }
    return true;
}

void picture_take(struct picture *picture)
{
    picture->base = 0;
    memset(picture->cells, ' ', sizeof picture->cells);
    snug_walk(add_item, picture);
}

void picture_mark(struct picture *picture, const void *object, size_t size_bytes, char symbol)
{
    const size_t first = cell_of(picture, (uintptr_t)object);

    memset(picture->cells + first, symbol,
           cell_of(picture, (uintptr_t)object + size_bytes) - first + 1);
}

void picture_print(const struct picture *picture)
{
    for (size_t cell = 0; cell < PICTURE_CELLS; cell += PICTURE_COLUMNS) {
        printf("  |%.*s|\n", PICTURE_COLUMNS, picture->cells + cell);
    }
}
