// What a recorder costs its program: `chore CONTROL ACK PAIRS SECONDS`, as the command of a
// recorder that takes orders on those two FIFOs.
//
// It times PAIRS pairs of short trials, one with the events on and one with them off, so that both
// meet the same machine. Then it works for SECONDS with the events on, and takes the recorder's CPU
// time. The work needs its caches, and two threads take turns at it on one CPU, as a server's do.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// A turn takes about a millisecond.
enum { WORDS = 8 << 10, ROUNDS_PER_TURN = 24, TURNS_PER_TRIAL = 8 };
static unsigned long table[WORDS];
static int there[2], back[2], control, ack;

__attribute__((noipa)) unsigned long stir(int depth, unsigned long x)
{
	volatile unsigned long locals[16];
	locals[0] = x;
	if (depth > 0)
		return stir(depth - 1, x) + locals[0];
	for (int i = 0; i < WORDS; i++)
		x = table[i] = (x ^ table[x >> 51]) * 0x9e3779b97f4a7c15ul + i;
	return x;
}

static void turn(void)
{
	for (int round = 0; round < ROUNDS_PER_TURN; round++)
		stir(8 + round % 24, table[0]);
}

static void call(int to, const char *text, int from)
{
	char answer[8];
	if (write(to, text, strlen(text)) < 0 || read(from, answer, sizeof answer) <= 0)
		exit(1);
}

static void *partner(void *unused)
{
	for (;; turn())
		call(back[1], "!", there[0]);
	return unused;
}

static double now(clockid_t clock)
{
	struct timespec time;
	if (clock_gettime(clock, &time))
		exit(1);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static double work(int turns)
{
	double start = now(CLOCK_MONOTONIC);
	for (int done = 0; done < turns; done += 2) {
		turn();
		call(there[1], "!", back[0]);
	}
	return now(CLOCK_MONOTONIC) - start;
}

static double trial(int is_on)
{
	call(control, is_on ? "enable\n" : "disable\n", ack);
	// The wait for the answer has let the CPU go idle.
	work(2);
	return work(TURNS_PER_TRIAL);
}

int main(int argc, char **argv)
{
	clockid_t recorder;
	if (argc != 5 || pipe(there) || pipe(back) || clock_getcpuclockid(getppid(), &recorder))
		return 2;
	control = open(argv[1], O_WRONLY);
	ack = open(argv[2], O_RDONLY);
	srandom(getpid());
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof one, &one) || pthread_create(&(pthread_t){0}, NULL, partner, NULL))
		return 1;
	// The partner says when it is ready.
	call(there[1], "", back[0]);

	for (int pair = 0; pair < atoi(argv[3]); pair++) {
		double seconds[2];
		int first = random() & 1;
		seconds[first] = trial(first);
		seconds[!first] = trial(!first);
		fprintf(stderr, "pair: %.9f %.9f\n", seconds[0], seconds[1]);
	}
	trial(1);
	double before = now(recorder), elapsed = 0;
	while (elapsed < atof(argv[4]))
		elapsed += work(TURNS_PER_TRIAL);
	fprintf(stderr, "recorder: %.9f\n", (now(recorder) - before) / elapsed);
}
