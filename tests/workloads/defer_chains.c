// With LD_PRELOAD, has the kernel defer the user part of call chains, if it can (Linux 6.19).
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>

// The bits defer_callchain and defer_output, which older headers lack.
#define DEFER (3ULL << 38)

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	static long (*real)(long, ...);
	struct perf_event_attr *attr = (void *)a;
	if (!real)
		real = dlsym(RTLD_NEXT, "syscall");
	if (number == SYS_perf_event_open && attr && attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		__u64 *flags = &attr->read_format + 1;
		*flags |= DEFER;
		long descriptor = real(number, a, b, c, d, e, f);
		*flags &= ~DEFER;
		if (descriptor >= 0) {
			fputs("deferred\n", stderr);
			return descriptor;
		}
	}
	return real(number, a, b, c, d, e, f);
}
