// Programs whose wall time is known. Usage: waits sleep|busy|lock|pipe|idle
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, noclone))
// Keeps a call from becoming a jump.
#define AFTER_CALL() __asm__ volatile("")

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int there[2], back[2];

static long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

KEEP void spin(int milliseconds) {
    long long end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000LL;
    while (now(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int count = 0; count < 20000; count++) {}
}

KEEP void take_nap(int milliseconds) {
    usleep(milliseconds * 1000);
    AFTER_CALL();
}

// Prints the thread's id, and by the kernel's own count how long it ran and waited for a CPU.
static void *timed(void *(*work)(void), const char *name) {
    pthread_setname_np(pthread_self(), name);
    long long ran, waited;
    work();
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (!file || fscanf(file, "%lld %lld", &ran, &waited) != 2) _exit(1);
    printf("%d %lld %lld\n", gettid(), ran, waited);
    return NULL;
}

KEEP void *sleeper(void) {
    for (int round = 0; round < 4; round++) {
        spin(25);
        take_nap(100);
    }
    return NULL;
}

KEEP void *busy(void) {
    spin(100);
    return NULL;
}

KEEP void wait_for_lock(void) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    AFTER_CALL();
}

KEEP void *waiter(void) {
    wait_for_lock();
    return NULL;
}

// Whether the thread with this id is asleep.
static int is_waiting(int tid) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%*d (%*[^)]) %c", &state) != 1) state = 0;
    if (file) fclose(file);
    return state == 'S';
}

static volatile int waiter_tid;

static void *start_waiter(void *unused) {
    waiter_tid = gettid();
    return timed(waiter, "waiter");
}

KEEP void hold_lock(pthread_t *thread) {
    pthread_mutex_lock(&lock);
    pthread_create(thread, NULL, start_waiter, NULL);
    do take_nap(150); while (!is_waiting(waiter_tid));
    take_nap(150);
    pthread_mutex_unlock(&lock);
    AFTER_CALL();
}

KEEP int get_byte(int pipe) {
    char byte;
    int count = read(pipe, &byte, 1);
    AFTER_CALL();
    return count;
}

KEEP void put_byte(int pipe) {
    if (write(pipe, "x", 1) != 1) _exit(1);
}

KEEP void *reader(void) {
    for (int round = 0; round < 20; round++) {
        get_byte(there[0]);
        put_byte(back[1]);
    }
    return NULL;
}

KEEP void *writer(void) {
    for (int round = 0; round < 20; round++) {
        spin(10);
        put_byte(there[1]);
        get_byte(back[0]);
    }
    return NULL;
}

static void *start_busy(void *unused) { return timed(busy, "busy"); }
static void *start_reader(void *unused) { return timed(reader, "reader"); }

int main(int count, char **arguments) {
    const char *mode = count > 1 ? arguments[1] : "";
    pthread_t threads[4];
    if (!strcmp(mode, "sleep")) {
        timed(sleeper, "sleeper");
    } else if (!strcmp(mode, "busy")) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
        for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, start_busy, NULL);
        for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
    } else if (!strcmp(mode, "lock")) {
        hold_lock(threads);
        pthread_join(threads[0], NULL);
    } else if (!strcmp(mode, "pipe") && !pipe(there) && !pipe(back)) {
        pthread_create(threads, NULL, start_reader, NULL);
        timed(writer, "writer");
        pthread_join(threads[0], NULL);
    } else if (!strcmp(mode, "idle")) {
        while (get_byte(0) > 0) {}
    } else {
        return 2;
    }
    return 0;
}
