/* Bounds the log of an agent in the background. */
#pragma once

/* If stderr is the file at `path` and has passed 1 MiB, renames the file to PATH.1 and begins a new
 * one. */
void log_file_trim(const char *path);
