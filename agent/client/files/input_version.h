/* Whether an input is what it was. A folder counts without the files that `ignored` names by the
 * fingerprints of their paths, and without the private files of Git and Python. */
#pragma once

#include "client/files/input_path.h"
#include "common/files/folder_tree.h"

/* Notes the content of one of its files, which is itself unless it is a folder. */
void input_note_content(input *self, const char *path, uint64_t content_id);

/* Reads one file or link of a folder, and notes that. */
bool input_note_member(input *self, const FTSENT *entry, GError **error);

/* Reads and notes all of it, unless that has been done. */
bool input_examine(input *self, const char *state, GError **error);

/* Of the paths and content that have been noted. The versions of several inputs are added up. */
uint64_t input_version(const input *self, GHashTable *ignored);

/* Adds, for g_free, the paths of its files that have been written since then. It reads none. */
void input_list_changes(const input *self, int64_t since_at_us, GHashTable *ignored,
                        const char *state, GPtrArray *paths);

/* A set for `ignored`. It starts with the files that this process prints to. */
GHashTable *ignored_files_new(void);
void ignored_files_add(GHashTable *ignored, const char *path);
