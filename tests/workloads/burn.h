// Functions that use up a known amount of CPU time.
#include <time.h>

static inline double cpu_seconds(void)
{
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

// Repeats a statement for a tenth of a second of CPU time.
#define BURN(statement)                                                   \
	for (double end = cpu_seconds() + 0.1; cpu_seconds() < end;) \
	statement
