#include "common/thread_count_variables.h"

const thread_variable thread_variables[] = {
    {.name = OPENMP_VARIABLE},
    {.name = "OPENBLAS_NUM_THREADS", .follows_openmp = true},
    {.name = "MKL_NUM_THREADS", .follows_openmp = true},
    {.name = "BLIS_NUM_THREADS", .follows_openmp = true},
    {.name = "NUMEXPR_NUM_THREADS", .follows_openmp = true},
    {.name = "NUMBA_NUM_THREADS"},
    {.name = "LOKY_MAX_CPU_COUNT"},
    {.name = "POLARS_MAX_THREADS"},
    {.name = "RAYON_NUM_THREADS"},
    {.name = "JULIA_NUM_THREADS"},
    {.name = "GOMAXPROCS"},
    {.name = "TF_NUM_INTRAOP_THREADS"},
    {.name = "OPENCV_FOR_THREADS_NUM"},
    {.name = "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"},
    {0},
};
