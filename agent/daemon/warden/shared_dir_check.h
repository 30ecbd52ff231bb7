/* Asks an agent on the submitter's machine what it sees of the job's directory. These calls block.
 */
#pragma once

#include <model.pb-c.h>

typedef struct {
    const char *state; /* the state directory of the warden's own agent, which relays the calls */
    const char *path;  /* of the job's directory */
    const DirIdentity *dir_identity;
    uint64_t agent; /* an agent that sees the job's very directory; 0 until one is found */
} shared_dir_check;

typedef enum {
    SHARED_DIR_CHECK_CONFIRMS,
    SHARED_DIR_CHECK_DENIES,
    SHARED_DIR_CHECK_ABSENT
} directory_evidence;

/* Tests whether `directory` is the job's directory. Makes a file there for a moment, and has an
 * agent on the submitter's machine look for the file. */
directory_evidence shared_dir_check_test(shared_dir_check *self, int directory);

/* Tests whether the path still leads to the job's directory on the submitter's machine. An agent
 * that does not answer is not asked again. */
directory_evidence shared_dir_check_recheck(shared_dir_check *self);
