/* Where a directory is really stored, as far as the mount table tells. */
#pragma once

#include <model.pb-c.h>

/* A fingerprint of the machine that stores the directory, and of the directory's path there. The
 * fingerprint is the same on that machine and on machines that mount the directory under that
 * machine's name. All the other fields of `dir_identity` must be filled in. */
uint64_t origin_of(int directory, const DirIdentity *dir_identity);
