/* Bounds the log of an agent in the background. */
#pragma once

/* If stderr is that file and has passed 1 MiB, it becomes PATH.1 and a new one is begun. */
void log_file_trim(const char *path);
