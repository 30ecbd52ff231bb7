/* A row is a task's values, each ended by a NUL. Rows travel and are stored end to end, with
 * nothing between them, so only their width tells where one ends. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* Takes the first row of `width` values off the front of *rows, and points *row at it unless `row`
 * is NULL. False, with nothing changed, if *rows holds no whole row. */
bool row_take(ProtobufCBinaryData *rows, uint32_t width, ProtobufCBinaryData *row);
