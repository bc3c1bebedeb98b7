/* Stacks that are hard to unwind. Usage: stacks SECONDS CASE [LIBRARY]
 * Each case runs for that much CPU time below main > outer > its own functions. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static double seconds;
static volatile long sink;
static volatile sig_atomic_t handled;

static double cpu_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

#define REPEAT(work)                                            \
    for (double end = cpu_time() + seconds; cpu_time() < end;) \
        for (int round = 0; round < 20000; round++) work

KEEP void leaf(void) {
    for (int i = 0; i < 20; i++) sink += i;
}

KEEP void burn(void) { REPEAT(leaf()); }

KEEP void *in_thread(void *unused) {
    burn();
    return unused;
}

KEEP void handler(int signal) {
    burn();
    handled = signal;
}

KEEP void interrupted(void) {
    while (!handled) sink++;
}

#define STACK_SIZE (1 << 16)

KEEP void signalled(int flags, void *stack) {
    stack_t own = {.ss_sp = stack, .ss_size = STACK_SIZE};
    sigaltstack(&own, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    interrupted();
}

KEEP void signalled_from_below(void) {
    char stack[STACK_SIZE];
    signalled(SA_ONSTACK, stack);
}

#ifdef __GLIBC__
KEEP void in_fiber(void) { burn(); }

KEEP void starts_fiber(void) {
    static ucontext_t fiber, back;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    fiber.uc_link = &back;
    makecontext(&fiber, in_fiber, 0);
    swapcontext(&back, &fiber);
}
#endif

#ifdef __x86_64__
/* A function with no tables, which counts its first argument down between ENTER and LEAVE. Its
 * second argument points into code, but follows no call. */
#define BARE(name, enter, leave)                                                     \
    void name(long, void *);                                                         \
    __asm__(".pushsection .text; .type " #name ", @function; " #name ": " enter      \
            "; 1: dec %rdi; jnz 1b; " leave "; ret; .size " #name ", . - " #name "; .popsection")
BARE(bare_leaf, "", "");
BARE(pointer_on_top, "push %rbp; push %rsi; xor %ebp, %ebp", "pop %rsi; pop %rbp");
BARE(pointer_in_record, "push %rsi; push %rbp; mov %rsp, %rbp", "pop %rbp; pop %rsi");

KEEP void without_tables(void) {
    void (*const all[])(long, void *) = {bare_leaf, pointer_on_top, pointer_in_record};
    for (int i = 0; i < 3; i++)
        for (double end = cpu_time() + seconds; cpu_time() < end;) all[i](1000000, (char *)leaf + 8);
}
#endif

KEEP void asks_time(void) {
    struct timespec now;
    REPEAT(clock_gettime(CLOCK_MONOTONIC, &now));
}

KEEP void through_plt(void) {
    REPEAT(sink += atol("") + getpagesize() + getpagesize() + getpagesize());
}

/* With both, GCC finds the frame through an expression. */
KEEP void realigned(int size) {
    volatile char aligned[64] __attribute__((aligned(128))), varying[size];
    aligned[0] = varying[0] = 1;
    burn();
    sink += aligned[0] + varying[0];
}

KEEP void recurse(int depth) {
    volatile char frame[1000];
    frame[0] = depth;
    depth ? recurse(depth - 1) : burn();
    sink += frame[0];
}

/* The environment itself can lie beyond an untouched page, where the kernel's copy ends. */
KEEP void holds_secret(void) {
    char secret[32];
    snprintf(secret, sizeof secret, "%s", getenv("SECRET"));
    burn();
    sink += secret[0];
}

/* Generated code that keeps a frame pointer, and calls its argument. */
KEEP void enters_jit(void) {
#ifdef __x86_64__
    unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x83, 0xec, 0x20, 0xff, 0xd7, 0xc9, 0xc3};
#else
    unsigned code[] = {0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c27bfd, 0xd65f03c0};
#endif
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(page, page + sizeof code);
    ((void (*)(void (*)(void)))page)(burn);
}

/* What the library build of this file offers. */
KEEP void in_library(void (*work)(void)) {
    work();
    sink++;
}

KEEP void loads(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) exit(3);
    ((void (*)(void (*)(void)))dlsym(library, "in_library"))(burn);
    dlclose(library);
}

KEEP void outer(const char *name, const char *library) {
    pthread_t thread;
    if (!strcmp(name, "plain")) burn();
    else if (!strcmp(name, "thread")) pthread_create(&thread, NULL, in_thread, NULL), pthread_join(thread, NULL);
    else if (!strcmp(name, "signal")) signalled(0, malloc(STACK_SIZE));
    else if (!strcmp(name, "altstack")) signalled(SA_ONSTACK, malloc(STACK_SIZE));
    else if (!strcmp(name, "altstack_above")) signalled_from_below();
#ifdef __GLIBC__
    else if (!strcmp(name, "fiber")) starts_fiber();
#endif
#ifdef __x86_64__
    else if (!strcmp(name, "no_tables")) without_tables();
#endif
    else if (!strcmp(name, "vdso")) asks_time();
    else if (!strcmp(name, "plt")) through_plt();
    else if (!strcmp(name, "realigned")) realigned(strlen(name));
    else if (!strcmp(name, "deep")) recurse(20);
    else if (!strcmp(name, "deeper")) recurse(80);
    else if (!strcmp(name, "secret")) holds_secret();
    else if (!strcmp(name, "jit")) enters_jit();
    else if (!strcmp(name, "dlopen")) loads(library);
    else exit(2);
    sink++;
}

int main(int count, char **words) {
    if (count < 3) return 2;
    seconds = atof(words[1]);
    /* Several cases can be joined with commas. */
    for (char *name = strtok(words[2], ","); name; name = strtok(NULL, ",")) outer(name, words[3]);
    return 0;
}
