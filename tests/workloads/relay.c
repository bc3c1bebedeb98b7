// Threads that come and go all the time, and then a known amount of work.
//
//   relay CHAINS FAULTS
//
// In each chain, a thread starts its successor and exits. After SIGUSR1, the last thread
// of each chain takes FAULTS page faults in touch_pages. It prints a line once it runs.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int finishing;
static sem_t finished;
static long faults;

__attribute__((noipa)) void touch_pages(volatile char *memory, long page)
{
	for (long i = 0; i < faults; i++)
		memory[i * page] = 1;
}

static void *runner(void *unused)
{
	pthread_detach(pthread_self());
	usleep(1000);
	if (!finishing) {
		while (pthread_create(&(pthread_t){0}, NULL, runner, unused))
			usleep(1000);
		return NULL;
	}
	long page = getpagesize();
	char *memory = mmap(NULL, faults * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, faults * page, MADV_NOHUGEPAGE);
	touch_pages(memory, page);
	sem_post(&finished);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	long chains = atol(argv[1]);
	faults = atol(argv[2]);
	sigset_t go;
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	sem_init(&finished, 0, 0);
	for (long i = 0; i < chains; i++)
		pthread_create(&(pthread_t){0}, NULL, runner, NULL);
	printf("%d\n", getpid());
	fflush(stdout);

	sigwait(&go, &(int){0});
	finishing = 1;
	for (long i = 0; i < chains; i++)
		sem_wait(&finished);
	return 0;
}
