/* Where a directory is really stored, as far as the mount table tells. */
#pragma once

#include <model.pb-c.h>

/* A fingerprint of the machine that stores it and of its path there, which is equal for that
 * machine and for those that mount it under the machine's name. `dir_identity` has all else filled
 * in. */
uint64_t origin_of(int directory, const DirIdentity *dir_identity);
