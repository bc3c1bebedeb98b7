// Functions that nothing calls, so large that from address zero they reach over a program's code.
#define DROPPED(name, size) \
	static inline __attribute__((always_inline)) void dropped_inline_##name(void) { __asm__ volatile(".skip " #size); } \
	void dropped_##name(void) { dropped_inline_##name(); }

DROPPED(a, 1024)
DROPPED(b, 20000)
DROPPED(c, 20004)
DROPPED(d, 20008)
DROPPED(e, 20012)
DROPPED(f, 20016)
DROPPED(g, 20020)
