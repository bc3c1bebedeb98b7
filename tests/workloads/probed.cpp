// Calls its functions a known number of times: `probed MODE COUNT`.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

__attribute__((section(".probes"), used)) volatile unsigned short tick_semaphore;

// A site of the USDT probe demo:tick, as SystemTap's notes describe one.
#define TICK() \
	if (tick_semaphore) \
	asm volatile("1: nop\n.pushsection .note.stapsdt,\"\",\"note\"\n.balign 4\n" \
		     ".4byte 8, 3f-2f, 3\n.asciz \"stapsdt\"\n2: .8byte 1b, 0, tick_semaphore\n" \
		     ".asciz \"demo\", \"tick\", \"\"\n3: .balign 4\n.popsection")

static volatile long sink;
static long count;

namespace shop {
KEPT void add(int) { sink = 1; }
KEPT void add(int, double) { sink = 2; }
template <class A, class B> KEPT void pair(A, B) { sink = 3; }
struct Cart {
	KEPT virtual ~Cart() { sink = 4; }
	KEPT void operator<(int) { sink = 5; }
};
} // namespace shop

extern "C" {
KEPT void leaf() { sink = 0; }
// It has a frame, which the leaf has not.
KEPT void framed() { leaf(); }
KEPT void middle() { framed(); }

KEPT void *work(void *)
{
	for (long i = 0; i < count; i++)
		middle();
	return NULL;
}

KEPT void nested(int depth)
{
	if (depth)
		nested(depth - 1);
	sink = 6;
}

static void *choose() { return (void *)leaf; }
void indirect() __attribute__((ifunc("choose")));
}

// The work is done five times: here, in a thread, in a child, after its exec, and as another user.
static int family(char **argv)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, work, NULL))
		return 1;
	work(NULL);
	pthread_join(thread, NULL);
	int status = 1;
	pid_t child = fork();
	if (child == 0) {
		work(NULL);
		execl(argv[0], argv[0], "dropped", argv[2], NULL);
		_exit(1);
	}
	return waitpid(child, &status, 0) != child || status;
}

int main(int, char **argv)
{
	count = atol(argv[2]);
	const char *mode = argv[1];
	if (!strcmp(mode, "held")) {
		sigset_t set;
		sigemptyset(&set);
		sigaddset(&set, SIGUSR1);
		sigprocmask(SIG_BLOCK, &set, NULL);
		printf("%d\n", getpid());
		fflush(stdout);
		sigwaitinfo(&set, NULL);
		return family(argv);
	} else if (!strcmp(mode, "family")) {
		return family(argv);
	} else if (!strcmp(mode, "dropped")) {
		work(NULL);
		int status = 1;
		pid_t child = setuid(65534) ? -1 : fork();
		if (child == 0)
			_exit(work(NULL) != NULL);
		return child < 0 || waitpid(child, &status, 0) != child || status;
	} else if (!strcmp(mode, "names")) {
		for (long i = 0; i < count; i++) {
			shop::add(1), shop::add(1, 2), shop::add(3, 4);
			shop::pair(1, 'a'), shop::pair('a', 1);
			shop::Cart() < 1;
			sink = getppid();
			TICK();
			TICK();
			TICK();
		}
	} else if (!strcmp(mode, "throw")) {
		throw count;
	} else if (!strcmp(mode, "nested")) {
		nested(count);
	} else if (!strcmp(mode, "forever")) {
		for (;;)
			work(NULL), usleep(1000);
	} else {
		work(NULL);
	}
	return 0;
}
