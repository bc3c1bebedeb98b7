// Changes its own address space in the ways that confuse profilers.
//
//   lifecycle load LIBRARY...   opens each build of named.c, runs it and closes it
//   lifecycle fork PROGRAM      runs `own`, and then has a child run `inherited` and PROGRAM
//   lifecycle move              moves `own` onto anonymous memory in place, and runs it
//   lifecycle reuse PROGRAM...  runs each in turn, as pid 1000; needs a pid namespace of its own
#define _GNU_SOURCE
#include "burn.h"
#include <dlfcn.h>
#include <linux/sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK 65536
#define SPINNER(name, place)                                         \
	__attribute__((noipa, aligned(BLOCK), section(place))) void name(void) \
	{                                                            \
		for (volatile int i = 0; i < 200000; i++)            \
			;                                            \
	}

// The alignment of `inherited` leaves `own` a block to itself.
SPINNER(own, ".text.sorted.1")
SPINNER(inherited, ".text.sorted.2")

static int load(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);
		if (!library)
			return 1;
		((void (*)(void))dlsym(library, "run"))();
		dlclose(library);
	}
	return 0;
}

static int fork_and_exec(char **command)
{
	int status;
	BURN(own());
	if (fork() == 0) {
		BURN(inherited());
		execv(command[0], command);
		_exit(1);
	}
	return wait(&status) < 0 || status != 0;
}

static int reuse_pid(char **programs)
{
	pid_t pid = 1000;
	struct clone_args args = { .exit_signal = SIGCHLD, .set_tid = (unsigned long)&pid, .set_tid_size = 1 };
	for (int status; *programs; programs++) {
		if (syscall(SYS_clone3, &args, sizeof args) == 0)
			_exit(execl(*programs, *programs, NULL));
		if (wait(&status) < 0 || status != 0)
			return 1;
	}
	return 0;
}

static int move(void)
{
	static char copy[BLOCK];
	memcpy(copy, own, BLOCK);
	if (mmap(own, BLOCK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != own)
		return 1;
	memcpy(own, copy, BLOCK);
	__builtin___clear_cache((char *)own, (char *)own + BLOCK);
	if (mprotect(own, BLOCK, PROT_READ | PROT_EXEC))
		return 1;
	BURN(own());
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "load"))
		return load(argv + 2);
	if (argc > 2 && !strcmp(argv[1], "fork"))
		return fork_and_exec(argv + 2);
	if (argc > 2 && !strcmp(argv[1], "reuse"))
		return reuse_pid(argv + 2);
	return argc == 2 && !strcmp(argv[1], "move") ? move() : 2;
}
