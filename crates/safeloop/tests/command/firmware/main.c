// Prints the design's names, and then answers each line of a state and a wanted input.
// Numbers travel as their bits.

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "2-tanks.h"

#define DESIGN(name) DESIGN_2_TANKS_##name

static SafeloopFilter filter;
static double storage[DESIGN(STORAGE)];

static int read_numbers(double *values, int count) {
    for (int i = 0; i < count; i++) {
        uint64_t bits;
        if (scanf("%" SCNu64, &bits) != 1) return 0;
        memcpy(&values[i], &bits, sizeof bits);
    }
    return 1;
}

int main(void) {
    double state[DESIGN(STATES)] = {NAN}, input[DESIGN(INPUTS)] = {0};
    if (safeloop_filter_step(&filter, state, input, input) != SAFELOOP_INVALID) return 1;
    if (safeloop_filter_init(&filter, &DESIGN(TABLES), storage, DESIGN(STORAGE) - 1) == 0) return 2;
    if (safeloop_filter_init(&filter, NULL, storage, DESIGN(STORAGE)) == 0) return 3;
    if (safeloop_filter_init(&filter, &DESIGN(TABLES), storage, DESIGN(STORAGE)) != 0) return 4;
    if (safeloop_filter_step(&filter, state, input, input) != SAFELOOP_NOT_FINITE) return 5;
    if (safeloop_filter_check_state(&filter, DESIGN(OPERATING_STATE)) != SAFELOOP_PASSED) return 6;
    if (safeloop_filter_init(&filter, &DESIGN(TABLES), storage, DESIGN(STORAGE)) != 0) return 7;

    printf("%s\n%s\n", DESIGN(STATE_NAMES)[0], DESIGN(INPUT_NAMES)[0]);
    while (read_numbers(state, DESIGN(STATES)) && read_numbers(input, DESIGN(INPUTS))) {
        int status = safeloop_filter_step(&filter, state, input, input);
        uint64_t bits;
        memcpy(&bits, input, sizeof bits);
        const char *name = status == SAFELOOP_PASSED      ? "passed"
                           : status == SAFELOOP_CORRECTED ? "corrected"
                           : status == SAFELOOP_OUTSIDE   ? "outside"
                                                          : "error";
        printf("%s %" PRIu64 "\n", name, bits);
    }
    return 0;
}
