// A workload whose counts are known.
//
//   counted THREADS N [FIFO]
//
// Each thread, named counted-I, touches N new pages, calls getpgid N times (every
// fourth with the argument 1, the others with 0), and writes N times to the word at
// 0x10000000. With FIFO it prints "ready" once the threads exist, starts when FIFO is
// opened for writing, and at the end waits for it to be opened for reading.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static long rounds;
static pthread_barrier_t start;

static void *map(void *address, size_t length, int flags)
{
	void *memory = mmap(address, length, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
	if (memory == MAP_FAILED) {
		perror("mmap");
		exit(1);
	}
	madvise(memory, length, MADV_NOHUGEPAGE);
	return memory;
}

__attribute__((noipa)) void *work(void *watched)
{
	long page = sysconf(_SC_PAGESIZE);
	volatile char *pages = map(NULL, (rounds + 1) * page, 0);
	pthread_barrier_wait(&start);
	for (long i = 0; i < rounds; i++) {
		pages[i * page] = 1;
		getpgid(i % 4 == 0);
		*(volatile int *)watched = i;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fprintf(stderr, "usage: %s THREADS N [FIFO]\n", argv[0]);
		return 2;
	}
	int count = atoi(argv[1]);
	rounds = atol(argv[2]);
	void *watched = map((void *)0x10000000, 4096, MAP_FIXED_NOREPLACE | MAP_POPULATE);
	pthread_t threads[count];
	pthread_barrier_init(&start, NULL, count + 1);
	for (int i = 0; i < count; i++) {
		char name[16];
		snprintf(name, sizeof name, "counted-%u", (unsigned)i % 100000);
		pthread_create(&threads[i], NULL, work, watched);
		pthread_setname_np(threads[i], name);
	}
	if (argc > 3) {
		puts("ready");
		fflush(stdout);
		close(open(argv[3], O_RDONLY));
	}
	pthread_barrier_wait(&start);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	if (argc > 3)
		close(open(argv[3], O_WRONLY));
	return 0;
}
