// Works on CPU 0 and then on CPU 1, in a function and under a name for each.
//
//   hop [thread]
//
// It sleeps five times on each. With an argument, a new thread does all of that.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "burn.h"

#define STAY(name, cpu)                                                              \
	__attribute__((noipa)) void name(void)                                       \
	{                                                                            \
		cpu_set_t only = {0};                                                \
		CPU_SET(cpu, &only);                                                 \
		if (sched_setaffinity(0, sizeof only, &only))                        \
			_exit(1);                                                    \
		prctl(PR_SET_NAME, #name);                                           \
		for (double end = cpu_seconds() + 0.01; cpu_seconds() < end;)        \
			for (volatile int i = 0; i < 100000; i++)                    \
				;                                                    \
		for (int i = 0; i < 5; i++)                                          \
			usleep(500);                                                 \
		prctl(PR_SET_NAME, "hop");                                           \
	}

STAY(on_cpu0, 0)
STAY(on_cpu1, 1)

static void *work(void *unused)
{
	on_cpu0();
	on_cpu1();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc == 1)
		return work(NULL) != NULL;
	return pthread_create(&thread, NULL, work, argv) || pthread_join(thread, NULL);
}
