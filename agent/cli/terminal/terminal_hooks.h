/* Hooks that print the client library's notices and progress on stderr. */
#pragma once

#include "client/pool/client_hooks.h"

extern const client_hooks terminal_hooks;

/* Set this from a signal handler or another thread, and a call that is waiting fails. */
extern atomic_int terminal_interrupted;
