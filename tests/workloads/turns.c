// Tasks whose turns on the CPUs are known. Each prints its role and its id.
//
//   turns          all of them, one after the other
//   turns reuse    also two processes with one id
//   turns wait     only the sleeper, once a line comes on standard input
#define _GNU_SOURCE
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NAPS = 5, NAP_MICROSECONDS = 20000, ROUNDS = 200, HOPS = 6, WORK_NANOSECONDS = 30000000 };

static int cpus[2], there[2], back[2];

static void become(const char *role, const char *name)
{
	prctl(PR_SET_NAME, name ? name : role);
	dprintf(1, "%s %d\n", role, gettid());
}

static void pin(int index)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(cpus[index], &set);
	if (sched_setaffinity(0, sizeof set, &set)) abort();
}

__attribute__((noipa)) void sleeper(void)
{
	become("sleeper", NULL);
	for (int i = 0; i < NAPS; i++) usleep(NAP_MICROSECONDS);
}

static void worker(void)
{
	struct timespec used;
	become("worker", NULL);
	do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	while (used.tv_nsec < WORK_NANOSECONDS);
}

// The two ends share a CPU, so each has to get it in each round.
static void ping(void)
{
	char byte = 0;
	pin(0);
	if (pipe(there) || pipe(back)) abort();
	int is_pong = fork() == 0;
	become(is_pong ? "pong" : "ping", NULL);
	for (int i = 0; i < ROUNDS; i++)
		if (is_pong ? read(there[0], &byte, 1) < 1 || write(back[1], &byte, 1) < 1
			    : write(there[1], &byte, 1) < 1 || read(back[0], &byte, 1) < 1)
			abort();
	wait(NULL);
}

static void hopper(void)
{
	become("hopper", NULL);
	for (int i = 0; i <= HOPS; i++) pin(i % 2);
}

// A thread has no id any more when it leaves its CPU for the last time.
static void *brief(void *unused)
{
	become("brief", NULL);
	usleep(1000);
	return unused;
}

static void odd(void) { become("odd", "a\033[1m\xff\xc3\xa9 |"), usleep(1000); }
static void impostor(void) { become("impostor", "swapper"), usleep(1000); }
static void first(void) { become("first", NULL), usleep(1000); }

static pid_t run(void (*role)(void))
{
	pid_t pid = fork();
	if (pid == 0) role(), _exit(0);
	return waitpid(pid, NULL, 0);
}

static void reuse(pid_t pid)
{
	struct clone_args args = {.exit_signal = SIGCHLD, .set_tid = (size_t)&pid, .set_tid_size = 1};
	long child = syscall(SYS_clone3, &args, sizeof args);
	if (child == 0) become("second", NULL), usleep(1000), _exit(0);
	if (child != pid) abort();
	wait(NULL);
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";
	cpu_set_t allowed;
	pthread_t thread;
	if (!strcmp(mode, "wait")) return getchar(), sleeper(), 0;
	sched_getaffinity(0, sizeof allowed, &allowed);
	for (int cpu = 0, found = 0; found < 2 && cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed)) cpus[found++] = cpu;
	dprintf(1, "home %d\naway %d\n", cpus[0], cpus[1]);
	pthread_create(&thread, NULL, brief, NULL);
	pthread_join(thread, NULL);
	run(sleeper), run(worker), run(ping), run(hopper), run(odd), run(impostor);
	if (!strcmp(mode, "reuse")) reuse(run(first));
	return 0;
}
