// Generates code and describes it to profilers.
//
//   jit map [FILE]   runs `generated loop`, named in /tmp/perf-PID.map; prints its pid; with
//                    FILE, then creates that and waits to be killed
//   jit dump         runs `first` and then `second` at one address, and `second` again after
//                    moving it, described in ./jit-PID.dump
#define _GNU_SOURCE
#include "burn.h"
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Counts its argument down to zero.
#ifdef __x86_64__
static const uint8_t LOOP[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#define MACHINE 62
#else
static const uint32_t LOOP[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#define MACHINE 183
#endif

#define PUT(type, ...) fwrite((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }), 1, out)

static FILE *out;

static void run(char *code)
{
	fflush(out);
	memcpy(code, LOOP, sizeof LOOP);
	__builtin___clear_cache(code, code + sizeof LOOP);
	BURN(((void (*)(long))code)(500000));
}

static uint64_t now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ull + t.tv_nsec;
}

static void start_record(uint32_t kind, uint32_t body_size)
{
	PUT(uint32_t, kind, 16 + body_size);
	PUT(uint64_t, now());
}

static void dump_function(uint64_t code, const char *name, uint64_t number, uint32_t line)
{
	start_record(2, 32 + sizeof "source.js");
	PUT(uint64_t, code, 1, code);
	PUT(uint32_t, line, 0);
	fwrite("source.js", sizeof "source.js", 1, out);

	start_record(0, 40 + strlen(name) + 1 + sizeof LOOP);
	PUT(uint32_t, getpid(), getpid());
	PUT(uint64_t, code, code, sizeof LOOP, number);
	fwrite(name, strlen(name) + 1, 1, out);
	fwrite(LOOP, sizeof LOOP, 1, out);
}

static int with_dump(char *code)
{
	uint64_t here = (uintptr_t)code, there = here + 256;
	PUT(uint32_t, 0x4a695444, 1, 40, MACHINE, 0, getpid());
	PUT(uint64_t, now(), 0);
	// This mapping is how a profiler learns of the file.
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out), 0) == MAP_FAILED)
		return 1;
	dump_function(here, "first", 1, 11);
	run(code);
	dump_function(here, "second", 2, 22);
	run(code);
	start_record(1, 48);
	PUT(uint32_t, getpid(), getpid());
	PUT(uint64_t, there, here, there, sizeof LOOP, 2);
	run(code + 256);
	return 0;
}

int main(int argc, char **argv)
{
	char path[64];
	int dumps = argc > 1 && !strcmp(argv[1], "dump");
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	snprintf(path, sizeof path, dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	if (code == MAP_FAILED || !(out = fopen(path, "w+")))
		return 1;
	if (dumps)
		return with_dump(code);
	fprintf(out, "%lx %zx generated loop\n", (unsigned long)code, sizeof LOOP);
	run(code);
	dprintf(1, "%d\n", getpid());
	if (argc > 2 && creat(argv[2], 0666) >= 0)
		pause();
	return 0;
}
