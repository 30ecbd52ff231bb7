/* The one assertion of the programs that example.bats builds against the installed library. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) \
    ((condition)           \
         ? (void)0         \
         : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), abort()))

/* A list of strings, as shoal.h takes them. */
#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})
