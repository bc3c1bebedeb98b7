// Spends its time in two BPF programs, which filter its own socket pairs.
//
//   packet_filter [held]
//
// One program has only a name. The other has type information, and calls a function. With an
// argument, it prints its pid once they are loaded, and waits for SIGUSR1.
#include "burn.h"
#include <linux/bpf.h>
#include <linux/btf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ADDRESS(pointer) ((unsigned long)(pointer))
#define NAMES "\0int\0calls_a_function\0has_a_name_of_many_letters"

static const struct bpf_insn code[] = {
	{BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 1},
	{BPF_JMP | BPF_EXIT},
	// This function counts down, and drops the packet.
	{BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 4000},
	{BPF_ALU64 | BPF_SUB | BPF_K, 0, 0, 0, 1},
	{BPF_JMP | BPF_JNE | BPF_K, 0, 0, -2, 0},
	{BPF_JMP | BPF_EXIT},
};

static int check(int result, const char *what)
{
	if (result < 0) {
		perror(what);
		exit(1);
	}
	return result;
}

static int load_types(void)
{
	static struct {
		struct btf_header header;
		__u32 types[13];
		char names[sizeof NAMES];
	} __attribute__((packed)) btf = {
		{BTF_MAGIC, BTF_VERSION, 0, sizeof btf.header, 0, sizeof btf.types, sizeof btf.types,
		 sizeof NAMES},
		{1, BTF_KIND_INT << 24, 4, 32, 0, BTF_KIND_FUNC_PROTO << 24, 1, 5, BTF_KIND_FUNC << 24, 2,
		 22, BTF_KIND_FUNC << 24, 2},
		NAMES,
	};
	static union bpf_attr attr;
	attr.btf = ADDRESS(&btf);
	attr.btf_size = sizeof btf;
	return check(syscall(SYS_bpf, BPF_BTF_LOAD, &attr, sizeof attr), "BPF_BTF_LOAD");
}

// Gives a socket whose packets go through the program.
static int filtered_socket(int is_typed)
{
	static const struct bpf_func_info functions[] = {{0, 3}, {2, 4}};
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insns = ADDRESS(is_typed ? code : code + 2),
		.insn_cnt = is_typed ? 6 : 4,
		.license = ADDRESS("MIT"),
		.prog_name = "plain",
		.prog_btf_fd = is_typed ? load_types() : 0,
		.func_info_rec_size = sizeof *functions,
		.func_info = ADDRESS(functions),
		.func_info_cnt = is_typed ? 2 : 0,
	};
	int size = __builtin_offsetof(union bpf_attr, line_info_rec_size), pair[2];
	int program = check(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, size), "BPF_PROG_LOAD");
	check(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), "socketpair");
	check(setsockopt(pair[1], SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof program), "attach");
	return pair[0];
}

int main(int argc, char **argv)
{
	int sockets[] = {filtered_socket(0), filtered_socket(1)};
	if (argc > 1) {
		sigset_t go;
		sigemptyset(&go);
		sigaddset(&go, SIGUSR1);
		sigprocmask(SIG_BLOCK, &go, NULL);
		printf("%d\n", getpid());
		fflush(stdout);
		sigwait(&go, &(int){0});
	}
	BURN(for (int i = 0; i < 100; i++) check(send(sockets[i % 2], "x", 1, 0), "send"));
	return 0;
}
