// Spends its time evenly on many different call paths, 25 frames deep, through 256 functions.
//
//   paths PATHS CPU_SECONDS
#include <stdlib.h>
#include <time.h>

enum { DEPTH = 24, FORKS = 17 };

typedef unsigned long Step(unsigned path, int depth, unsigned choice);
static Step *const steps[256];

// A division takes most of the time, so that the samples of a path fall on few addresses.
__attribute__((noipa)) static unsigned long leaf(unsigned long x)
{
	for (unsigned long i = 1; i < 1000; i++)
		x = ~0ul / (x | 3);
	return x;
}

// The bits of the path choose the calls on the innermost levels.
#define STEP(n)                                                                          \
	__attribute__((noipa)) static unsigned long step_##n(unsigned path, int depth,   \
							      unsigned choice)           \
	{                                                                                \
		if (depth == 0)                                                          \
			return leaf(path) + n;                                           \
		choice = choice * 37 + 1 + (depth <= FORKS && path >> (depth - 1) & 1);  \
		return steps[choice % 256](path, depth - 1, choice) + n;                 \
	}
#define NAME(n) step_##n,
#define FOUR(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define SIXTEEN(f, n) FOUR(f, n##0) FOUR(f, n##1) FOUR(f, n##2) FOUR(f, n##3)
#define MANY(f, n) SIXTEEN(f, n##0) SIXTEEN(f, n##1) SIXTEEN(f, n##2) SIXTEEN(f, n##3)
#define ALL(f) MANY(f, 1) MANY(f, 2) MANY(f, 3) MANY(f, 4)

ALL(STEP)
static Step *const steps[256] = { ALL(NAME) };

int main(int argc, char **argv)
{
	if (argc != 3 || atoi(argv[1]) < 1)
		return 2;
	unsigned paths = atoi(argv[1]), path = 0;
	volatile unsigned long kept = 0;
	while (clock() < atof(argv[2]) * CLOCKS_PER_SEC)
		for (int i = 0; i < 1000; i++)
			kept += steps[0](path++ % paths, DEPTH - 1, 0);
	return 0;
}
