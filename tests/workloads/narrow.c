// A 32-bit x86 program that needs no C library. It counts for about a fifth of a second.
#define KEEP __attribute__((noipa))

KEEP void leaf(void) {
    for (volatile int i = 0; i < 100000000; i++) {}
}

KEEP void descend(void) { leaf(); }

KEEP void worker(void) { descend(); }

__asm__(".globl _start\n"
        "_start: xor %ebp, %ebp\n"
        "call worker\n"
        "mov $1, %eax\n"
        "xor %ebx, %ebx\n"
        "int $0x80");
