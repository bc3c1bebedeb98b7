// spin's workers, held back until a recorder has attached.
//
//   crew EARLY LATE CPU_SECONDS_PER_THREAD
//
// Starts EARLY threads and prints its pid and their tids on one line. On SIGUSR1 they
// start to work, and LATE more threads are started. It exits when all have finished.
#define main spin_main
#include "spin.c"
#undef main
#include <signal.h>
#include <unistd.h>

static pthread_barrier_t listed, released;
static pid_t *tids;

static void *early_worker(void *index)
{
	tids[(long)index] = gettid();
	pthread_barrier_wait(&listed);
	pthread_barrier_wait(&released);
	return worker(index);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	long early = atol(argv[1]), count = early + atol(argv[2]);
	budget = atof(argv[3]);
	pthread_t *threads = calloc(count, sizeof *threads);
	tids = calloc(count, sizeof *tids);
	sigset_t go;
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	pthread_barrier_init(&listed, NULL, early + 1);
	pthread_barrier_init(&released, NULL, early + 1);

	for (long i = 0; i < early; i++)
		pthread_create(&threads[i], NULL, early_worker, (void *)i);
	pthread_barrier_wait(&listed);
	printf("%d", getpid());
	for (long i = 0; i < early; i++)
		printf(" %d", tids[i]);
	printf("\n");
	fflush(stdout);

	sigwait(&go, &(int){0});
	pthread_barrier_wait(&released);
	for (long i = early; i < count; i++)
		pthread_create(&threads[i], NULL, worker, (void *)i);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
