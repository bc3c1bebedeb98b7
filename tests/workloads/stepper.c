/* Single-steps a child through `outer`, on x86-64. Usage: stepper MAPS >STEPS
 * MAPS gets the child's mappings. Each step is words of 8 bytes: the 17 general registers in perf's
 * order, a count, and that many words of the stack. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define WORK for (int i = 0; i < 4; i++) sink += i

static volatile long sink;

/* Its array gives it a frame. */
KEEP void leaf(void) {
    volatile long own[40];
    own[sink & 1] = 1;
    WORK;
    sink += own[0];
}

KEEP void saves_registers(long a, long b, long c) {
    WORK;
    leaf();
    sink += a * b;
    WORK;
    leaf();
    sink += c;
}

KEEP void varying(int size) {
    volatile char own[size];
    own[0] = 1;
    saves_registers(size, 2, 3);
    WORK;
    sink += own[0];
}

static void (*volatile through_pointer)(int) = varying;

KEEP void outer(void) {
    WORK;
    through_pointer(100);
    WORK;
    /* The first call goes through the dynamic linker. */
    sink += getpagesize() + getpagesize();
    WORK;
    leaf();
    WORK;
}

int main(int count, char **words) {
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        __asm__ volatile("int3");
        outer();
        __asm__ volatile("int3");
        _exit(0);
    }
    char line[256];
    snprintf(line, sizeof line, "cat /proc/%d/maps >%s", child, words[count - 1]);
    if (waitpid(child, NULL, 0) != child || system(line)) return 1;
    struct user_regs_struct r;
    while (!ptrace(PTRACE_GETREGS, child, 0, &r)) {
        if ((ptrace(PTRACE_PEEKTEXT, child, r.rip, 0) & 0xff) == 0xcc) return kill(child, SIGKILL);
        /* The arguments lie above all frames. */
        unsigned long size = ((unsigned long)words - r.rsp) / 8;
        unsigned long head[] = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
                                r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, size};
        fwrite(head, sizeof head, 1, stdout);
        for (unsigned long i = 0; i < size; i++)
            fwrite(&(long){ptrace(PTRACE_PEEKDATA, child, r.rsp + 8 * i, 0)}, 8, 1, stdout);
        ptrace(PTRACE_SINGLESTEP, child, 0, 0);
        waitpid(child, NULL, 0);
    }
    return 1;
}
