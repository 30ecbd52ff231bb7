#include "sim/commands.h"

int main(int argc G_GNUC_UNUSED, char **argv)
{
    return program_main(&sim_program, argv);
}
