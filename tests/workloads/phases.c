// phases SECONDS: works for that much CPU time in `serial`, and then in `parallel` on each of two
// threads, which are bound to different CPUs.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "burn.h"

static double seconds;
static cpu_set_t allowed;

#define WORK                                                         \
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) \
		for (volatile int i = 0; i < 200000; i++)

__attribute__((noipa)) static void serial(void)
{
	WORK;
}

__attribute__((noipa)) static void *parallel(void *index)
{
	cpu_set_t own;
	CPU_ZERO(&own);
	for (long cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && seen++ == (long)index)
			CPU_SET(cpu, &own);
	sched_setaffinity(0, sizeof own, &own);
	WORK;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t other;
	seconds = argc > 1 ? atof(argv[1]) : 1;
	sched_getaffinity(0, sizeof allowed, &allowed);
	serial();
	pthread_create(&other, NULL, parallel, (void *)1);
	parallel((void *)0);
	return pthread_join(other, NULL);
}
