/* The libFuzzer program for the readers. --target=NAME chooses one; libFuzzer passes over options
 * with two dashes. */
#include "core/base/rng.h"
#include "tests/fuzz/readers/targets.h"

#include <stdio.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const fuzz_target *target;

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv)
{
    const fuzz_target *all[] = {&shell_lexer_target, &csv_reader_target, &pack_reader_target};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        g_autofree char *option = g_strconcat("--target=", all[i]->name, NULL);
        if (g_strv_contains((const char *const *)*argv, option))
            target = all[i];
    }
    if (target)
        return 0;
    fputs("give --target=lexer, --target=csv or --target=pack\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->check(data, size);
    return 0;
}

/* libFuzzer cannot see the comparisons inside GLib and libcsv, so it needs help to find tokens. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    rng random = {.state = seed};
    const char *token = target->tokens[rng_below(&random, g_strv_length((char **)target->tokens))];
    size_t length = strlen(token);
    if (size + length > most || rng_chance(&random, 0.7))
        return LLVMFuzzerMutate(data, size, most);
    size_t at = rng_below(&random, (uint32_t)size + 1);
    memmove(data + at + length, data + at, size - at);
    for (size_t i = 0; i < length; i++)
        data[at + i] = (uint8_t)token[i];
    return size + length;
}
