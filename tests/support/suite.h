/* What every test program has in common. */
#pragma once

#include <check.h>
#include <glib.h>
#include <stdio.h>

/* Each test_NAME.c defines this, with tcase_add_test. */
void add_tests(TCase *tests);
