// One thread that divides its time between two functions, as it is told.
//
//   mix CPU_SECONDS FIRST SECOND [move]
//
// main calls first and second in the ratio FIRST:SECOND. second does its work in an inlined
// function, churn. With `move`, their code is first moved onto anonymous memory in place, as
// programs do to get huge pages.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define HOT __attribute__((noipa, section("hot"), aligned(64)))
#define WORK(x) for (int i = 0; i < 20000; i++) x = (x ^ (x >> 7)) * 0x9e3779b97f4a7c15ul + i

extern char __start_hot[], __stop_hot[];

static inline __attribute__((always_inline)) unsigned long churn(unsigned long x)
{
	WORK(x);
	return x;
}

HOT unsigned long first(unsigned long x)
{
	volatile unsigned long kept = x;
	WORK(x);
	return x + kept;
}

HOT unsigned long second(unsigned long x)
{
	volatile unsigned long kept = x;
	return churn(x) + kept;
}

static void move_code(void)
{
	unsigned long page = sysconf(_SC_PAGESIZE);
	char *start = (char *)((unsigned long)__start_hot & -page);
	unsigned long size = (__stop_hot - start + page - 1) & -page;
	int all = PROT_READ | PROT_WRITE | PROT_EXEC;
	char *copy = mmap(NULL, size, all, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (copy == MAP_FAILED)
		abort();
	memcpy(copy, start, size);
	__builtin___clear_cache(copy, copy + size);
	if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start ||
	    mprotect(start, size, PROT_READ | PROT_EXEC))
		abort();
}

int main(int argc, char **argv)
{
	if (argc < 4) {
		fprintf(stderr, "usage: %s CPU_SECONDS FIRST SECOND [move]\n", argv[0]);
		return 2;
	}
	if (argc > 4)
		move_code();
	clock_t budget = atof(argv[1]) * CLOCKS_PER_SEC;
	int firsts = atoi(argv[2]), seconds = atoi(argv[3]);
	unsigned long x = 1;
	while (clock() < budget) {
		for (int i = 0; i < firsts; i++)
			x = first(x);
		for (int i = 0; i < seconds; i++)
			x = second(x);
	}
	return x == 0;
}
