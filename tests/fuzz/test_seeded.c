/* A quick run of each reader's fuzz target, on inputs drawn from fixed seeds. A failure names its
 * seed as Check's iteration, the number after the test's name. */
#include "core/base/rng.h"
#include "tests/fuzz/readers/targets.h"
#include "tests/support/suite.h"

#define SEEDS 8
#define MAX_PIECES 40

static void run_seeded(const fuzz_target *target, int seed, int inputs)
{
    rng random = {.state = (uint64_t)seed};
    uint32_t tokens = g_strv_length((char **)target->tokens);
    for (int i = 0; i < inputs; i++) {
        g_autoptr(GString) input = g_string_new(NULL);
        double token_share = rng_unit(&random);
        for (uint32_t pieces = rng_below(&random, MAX_PIECES); pieces > 0; pieces--) {
            if (rng_chance(&random, token_share))
                g_string_append(input, target->tokens[rng_below(&random, tokens)]);
            else
                g_string_append_c(input, (char)rng_below(&random, 256));
        }
        target->check((const uint8_t *)input->str, input->len);
    }
}

START_TEST(the_shell_lexer_follows_the_quoting_of_random_scripts)
{
    run_seeded(&shell_lexer_target, _i, 1000);
}
END_TEST

START_TEST(the_csv_reader_gives_back_random_cells_wherever_its_buffer_ends)
{
    run_seeded(&csv_reader_target, _i, 200);
}
END_TEST

START_TEST(random_packs_write_atomic_files_and_only_inside_their_folder)
{
    run_seeded(&pack_reader_target, _i, 100);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_shell_lexer_follows_the_quoting_of_random_scripts, 0, SEEDS);
    tcase_add_loop_test(tests, the_csv_reader_gives_back_random_cells_wherever_its_buffer_ends, 0,
                        SEEDS);
    tcase_add_loop_test(tests, random_packs_write_atomic_files_and_only_inside_their_folder, 0,
                        SEEDS);
}
