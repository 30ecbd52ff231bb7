/* Moved. */
#pragma once

#include "common/argument.h"
