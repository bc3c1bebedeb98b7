// Calls `probed` at a steady rate, under 16 KiB of stack. Usage: burst PER_SECOND COUNT
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

__attribute__((noinline)) void probed(void) { __asm__ volatile(""); }

__attribute__((noinline)) void descend(int depth, double rate, long count) {
    volatile char frame[1000];
    frame[0] = 0;
    if (depth > 0) {
        descend(depth - 1, rate, count);
    } else {
        double start = now();
        for (long call = 0; call < count; call++) {
            while (now() < start + call / rate) {}
            probed();
        }
        fprintf(stderr, "%.0f calls a second\n", count / (now() - start));
    }
    frame[0]++;
}

int main(int count, char **arguments) {
    if (count != 3) return 2;
    descend(15, atof(arguments[1]), atol(arguments[2]));
    return 0;
}
