#include "sim/commands.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define HEAP_RESERVE_BYTES (1 << 30)

/* A thousand simulated agents touch a gigabyte at random, and much of the time then goes to walking
 * page tables. This reserves addresses, not memory, and asks for huge pages behind them. */
static void prefer_huge_pages(void)
{
    size_t page = (size_t)getpagesize();
    char *start = sbrk(0);
    start += page - (uintptr_t)start % page;
    mallopt(M_TOP_PAD, HEAP_RESERVE_BYTES);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    g_free(g_malloc(1 << 20));
    mallopt(M_TOP_PAD, 1 << 17);
    mallopt(M_TRIM_THRESHOLD, -1);
    madvise(start, HEAP_RESERVE_BYTES, MADV_HUGEPAGE);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    prefer_huge_pages();
    return program_main(&sim_program, argv);
}
