// Spends its time outside its own code: in PLT stubs, libc, the vdso and the kernel.
//
//   cc -O2 -fno-builtin calls.c -o calls
#include "burn.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
	static char buffer[1 << 16];
	int source = open("/dev/urandom", O_RDONLY);
	BURN(for (int i = 0; i < 100000; i++) buffer[0] += labs(i));
	BURN(for (int i = 0; i < 100000; i++) time(NULL));
	BURN(if (read(source, buffer, sizeof buffer) < 0) return 1);
	return 0;
}
