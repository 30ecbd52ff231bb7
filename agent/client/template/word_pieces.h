/* A Word in the making: an array of Piece, which owns their texts. */
#pragma once

#include <glib.h>
#include <model.pb-c.h>

GPtrArray *pieces_new(void);

/* Returns the new piece, which the array owns. */
Piece *pieces_add(GPtrArray *pieces, PieceKind form, uint32_t column, Quoting quoting);
void pieces_add_text(GPtrArray *pieces, const char *text, size_t length);

/* Moves the pieces into a new Word of the list, for wire_free. */
void pieces_finish(GPtrArray *list, GPtrArray *pieces);
