// Generates code and describes it to profilers.
//
//   jit map [FILE]   runs `generated loop`, named in /tmp/perf-PID.map; prints its pid; with
//                    FILE, then creates that and waits to be killed
//   jit dump         runs `first` and then `second` at one address, and `second` again after
//                    moving it, described in ./jit-PID.dump
//   jit forever FILE the same, but it goes on running its code
//   jit memfd        the same as `map`, from a memfd, as .NET does
//   jit tables       calls `callee` through `small_frame`, `large_frame` and `no_tables`, at one
//                    address and with no frame pointers; x86-64 only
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

static void dump_code(uint64_t address, const char *name, uint64_t number, const void *code, size_t size)
{
	start_record(0, 40 + strlen(name) + 1 + size);
	PUT(uint32_t, getpid(), getpid());
	PUT(uint64_t, address, address, size, number);
	fwrite(name, strlen(name) + 1, 1, out);
	fwrite(code, size, 1, out);
}

static void dump_function(uint64_t code, const char *name, uint64_t number, uint32_t line)
{
	start_record(2, 32 + sizeof "source.js");
	PUT(uint64_t, code, 1, code);
	PUT(uint32_t, line, 0);
	fwrite("source.js", sizeof "source.js", 1, out);
	dump_code(code, name, number, LOOP, sizeof LOOP);
}

__attribute__((noipa)) static void callee(void)
{
	BURN(for (volatile int i = 0; i < 100000; i++));
}

__attribute__((noipa)) static void call_through(char *code, const char *name, uint8_t frame, int has_tables)
{
	// push %rbp; xor %ebp, %ebp; sub $FRAME, %rsp; call *%rdi; add $FRAME, %rsp; pop %rbp; ret
	const uint8_t thunk[] = { 0x55, 0x31, 0xed, 0x48, 0x83, 0xec, frame, 0xff, 0xd7, 0x48, 0x83, 0xc4, frame, 0x5d, 0xc3 };
	if (has_tables) {
		start_record(4, 24 + 64);
		PUT(uint64_t, 64, 0, 0);
		// A common entry, and then the function's.
		PUT(uint32_t, 20, 0);
		PUT(uint8_t, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0);
		PUT(int32_t, 36, 28, -(16 + 32), sizeof thunk);
		PUT(uint8_t, 0, 0x41, 0x0e, 16, 0x86, 2, 0x46, 0x0e, 16 + frame, 0x46, 0x0e, 16, 0x41, 0x0e, 8, 0);
		PUT(uint64_t, 0);
	}
	dump_code((uintptr_t)code, name, frame, thunk, sizeof thunk);
	fflush(out);
	memcpy(code, thunk, sizeof thunk);
	((void (*)(void (*)(void)))code)(callee);
}

static int with_dump(char *code, int tables)
{
	uint64_t here = (uintptr_t)code, there = here + 256;
	PUT(uint32_t, 0x4a695444, 1, 40, MACHINE, 0, getpid());
	PUT(uint64_t, now(), 0);
	// This mapping is how a profiler learns of the file.
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out), 0) == MAP_FAILED)
		return 1;
	if (tables) {
		call_through(code, "small_frame", 16, 1);
		call_through(code, "large_frame", 64, 1);
		call_through(code, "no_tables", 32, 0);
		return 0;
	}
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
	const char *mode = argc > 1 ? argv[1] : "map";
	int tables = !strcmp(mode, "tables"), dumps = tables || !strcmp(mode, "dump");
	int memfd = strcmp(mode, "memfd") ? -1 : memfd_create("code", 0);
	if (memfd >= 0 && ftruncate(memfd, 4096))
		return 1;
	int flags = memfd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, flags, memfd, 0);
	snprintf(path, sizeof path, dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	if (code == MAP_FAILED || !(out = fopen(path, "w+")))
		return 1;
	if (dumps)
		return with_dump(code, tables);
	fprintf(out, "%lx %zx generated loop\n", (unsigned long)code, sizeof LOOP);
	run(code);
	dprintf(1, "%d\n", getpid());
	if (argc > 2 && creat(argv[2], 0666) >= 0)
		for (;;)
			strcmp(mode, "forever") ? (void)pause() : run(code);
	return 0;
}
