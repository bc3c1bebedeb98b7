// A program, or a library, whose hot function has a name of your choice.
//
//   cc -O2 -g -DNAME=alpha named.c -o named
//   named        runs it for a tenth of a second
//   named FILE   then creates FILE, and waits to be killed
#include "burn.h"
#include <fcntl.h>
#include <unistd.h>

static inline __attribute__((always_inline)) unsigned long mix(unsigned long x)
{
	for (int i = 0; i < 200000; i++) x = (x ^ (x >> 7)) * 0x9e3779b97f4a7c15ul + i; // The hot line.
	return x;
}

static __attribute__((noipa)) unsigned long NAME(unsigned long x)
{
	volatile unsigned long kept = x;
	return mix(x) + kept;
}

__attribute__((noipa)) void run(void)
{
	BURN(NAME(1));
}

int main(int argc, char **argv)
{
	run();
	if (argc > 1 && creat(argv[1], 0666) >= 0)
		pause();
	return 0;
}
