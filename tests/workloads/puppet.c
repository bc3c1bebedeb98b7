// Takes the steps in its arguments one by one, so that a test knows exactly what happened when.
//
//   wait            prints its pid, and waits for SIGUSR1
//   touch N         takes N page faults in touch_pages
//   tick N MICROS   for ever: the same, prints the monotonic time in nanoseconds, and sleeps
//   map N           maps code N times, for as many side-band records
//   pages N         maps N separate pages of code and keeps them, always at the same addresses
//   name NAME       renames itself
//   fork            leaves the remaining steps to a child, and waits for it
//   exec PROGRAM    leaves the remaining steps to a copy of itself
//   storm N         runs `./even touch 1` and `./odd touch 2` in turn, N processes in all
//   churn N MICROS  from now on keeps N threads running, each of which lives that long
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGES 16

static long lifetime;

__attribute__((noipa)) void touch_pages(volatile char *memory, long page, long count)
{
	for (long i = 0; i < count; i++)
		memory[i * page] = 1;
}

static void touch(long count)
{
	long page = getpagesize();
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (; count > 0; count -= PAGES) {
		touch_pages(memory, page, count < PAGES ? count : PAGES);
		madvise(memory, PAGES * page, MADV_DONTNEED);
	}
	munmap(memory, PAGES * page);
}

static void tick(long count, long pause)
{
	for (struct timespec t;; usleep(pause)) {
		touch(count);
		clock_gettime(CLOCK_MONOTONIC, &t);
		printf("%ld%09ld\n", t.tv_sec, t.tv_nsec);
	}
}

static void map_pages(long count)
{
	static char *start;
	long page = getpagesize(), flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	if (!start)
		start = mmap(NULL, 2 * count * page, PROT_NONE, flags, -1, 0);
	for (long i = 0; i < count; i++)
		mmap(start + 2 * i * page, page, PROT_READ | PROT_EXEC, flags | MAP_FIXED, -1, 0);
}

static void storm(long count)
{
	char *commands[2][4] = { { "./even", "touch", "1" }, { "./odd", "touch", "2" } };
	for (long i = 0; i < count; i++)
		if (posix_spawn(NULL, commands[i % 2][0], NULL, NULL, commands[i % 2], NULL) || wait(NULL) < 0)
			exit(1);
}

static void *live(void *micros)
{
	pthread_detach(pthread_self());
	usleep((long)micros);
	while (pthread_create(&(pthread_t){0}, NULL, live, (void *)lifetime))
		usleep(1000);
	return NULL;
}

int main(int argc, char **argv)
{
	sigset_t go;
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	setlinebuf(stdout);
	for (char *step; (step = *++argv);) {
		if (!strcmp(step, "wait")) {
			printf("%d\n", getpid());
			sigwait(&go, &(int){0});
		} else if (!strcmp(step, "touch")) {
			touch(atol(*++argv));
		} else if (!strcmp(step, "tick")) {
			tick(atol(argv[1]), atol(argv[2]));
		} else if (!strcmp(step, "map")) {
			for (long i = atol(*++argv); i > 0; i--)
				munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
		} else if (!strcmp(step, "pages")) {
			map_pages(atol(*++argv));
		} else if (!strcmp(step, "name")) {
			prctl(PR_SET_NAME, *++argv);
		} else if (!strcmp(step, "fork")) {
			if (fork())
				return wait(NULL) < 0;
		} else if (!strcmp(step, "exec")) {
			return execv(argv[1], argv + 1);
		} else if (!strcmp(step, "storm")) {
			storm(atol(*++argv));
		} else if (!strcmp(step, "churn")) {
			long count = atol(*++argv);
			lifetime = atol(*++argv);
			for (long i = 1; i <= count; i++)
				pthread_create(&(pthread_t){0}, NULL, live, (void *)(lifetime * i / count));
		} else {
			return 2;
		}
	}
	return 0;
}
