// With LD_PRELOAD, makes the kernel sample in other ways than were asked for, and say nothing: call
// chains end after two frames, and a fixed period is doubled.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	static long (*real)(long, ...);
	struct perf_event_attr *attr = (void *)a;
	if (number == SYS_perf_event_open && attr) {
		if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
			attr->sample_max_stack = 2;
		// The kernel ignores the period of a software event whose samples carry their own.
		if (!attr->freq && !(attr->sample_type & PERF_SAMPLE_PERIOD))
			attr->sample_period *= 2;
	}
	if (!real)
		real = dlsym(RTLD_NEXT, "syscall");
	return real(number, a, b, c, d, e, f);
}
