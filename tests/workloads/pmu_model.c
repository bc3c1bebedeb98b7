// With LD_PRELOAD, answers perf_event_open as Linux does on a machine with other PMUs. What it
// accepts, it opens as cpu-clock. It knows the rules of Linux 6.1 and 6.12, and names the kernel's
// function beside each. It makes no skid, and its branch stacks are empty.
//
//   MODEL_LINUX=1 or 12                the minor version
//   MODEL_PMUS='DRIVER:TYPE:CPU ...'   in the order of the kernel's list; CPU is -1 for all
//   PERF_CPUID                         the processor, of which the vendor counts here
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

// unistd.h has another prototype for syscall.
unsigned geteuid(void);

struct event;

struct pmu {
	int (*init)(struct event *);
	unsigned type;
	// 0 is that CPU alone, and 1 is all the others.
	int cpu;
};

struct event {
	bool is_open;
	struct perf_event_attr attr;
	int pid, cpu;
	bool in_cgroup;
	// A software event has none.
	const struct pmu *pmu;
	// The PMU's own number for it, and a bit for each counter that can take it.
	uint64_t code, counters;
	struct event *leader;
	int real_cpu;
};

enum { MAX_FD = 1024, MAX_GROUP = 32 };
static struct event events[MAX_FD];
static struct pmu pmus[16];
static int pmu_count, minor;

#define FIXED(n) (1ull << (32 + (n)))
#define HAS(event, field) ((event)->attr.sample_type & PERF_SAMPLE_##field)
#define EACH_OTHER(other, event)                                    \
	for (struct event *other = events; other < events + MAX_FD; other++) \
		if (other->is_open && (event)->leader && (other == (event)->leader || other->leader == (event)->leader))

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static bool is_on_own_cpu(const struct event *event)
{
	return event->cpu < 0 || event->pmu->cpu < 0 || (event->cpu > 0) == event->pmu->cpu;
}

// A zero in `hardware` means that the PMU lacks the event. Of the caches, only L1 data is there.
static int find_code(struct event *event, const unsigned hardware[10], unsigned cache)
{
	uint64_t config = event->attr.config;
	if (event->attr.type == event->pmu->type || event->attr.type == PERF_TYPE_RAW) {
		event->code = config & 0xffff;
		return 0;
	}
	if (event->attr.type == PERF_TYPE_HARDWARE && config >= PERF_COUNT_HW_MAX)
		return EINVAL;
	if (event->attr.type == PERF_TYPE_HARDWARE)
		event->code = hardware[config];
	else
		event->code = event->attr.type == PERF_TYPE_HW_CACHE && !(config & 0xffff) ? cache : 0;
	return event->code ? 0 : ENOENT;
}

static bool can_assign(const uint64_t *wishes, int count, uint64_t taken)
{
	if (!count)
		return true;
	for (uint64_t left = *wishes & ~taken; left; left &= left - 1)
		if (can_assign(wishes + 1, count - 1, taken | (left & -left)))
			return true;
	return false;
}

// validate_group, on x86 and on Arm. Disabled members are left out.
static int fit_counters(struct event *event)
{
	uint64_t wishes[MAX_GROUP] = { event->counters };
	int count = 1;
	EACH_OTHER(other, event)
		if (other->pmu == event->pmu && count < MAX_GROUP && !(other->leader && other->attr.disabled))
			wishes[count++] = other->counters;
	return can_assign(wishes, count, 0) ? 0 : EINVAL;
}

// x86_pmu_event_init and x86_pmu_hw_config.
static int x86(struct event *event, unsigned precision, const unsigned hardware[10], unsigned cache)
{
	if ((event->attr.type != event->pmu->type && !is_generic(&event->attr)) || !is_on_own_cpu(event))
		return ENOENT;
	if (event->attr.precise_ip > precision)
		return EOPNOTSUPP;
	if (event->attr.precise_ip && !event->attr.sample_period)
		return EINVAL;
	return find_code(event, hardware, cache);
}

enum { INSTRUCTIONS = 0xc0, CYCLES = 0x3c, REF_CYCLES = 0x300, SLOTS = 0x400, LOADS = 0x1cd, LOADS_AUX = 0x8203 };
static const unsigned INTEL[10] = { CYCLES, INSTRUCTIONS, 0x4f2e, 0x412e, 0xc4, 0xc5, 0x13c, 0, 0, REF_CYCLES };

static uint64_t intel_counters(const struct event *event, uint64_t general)
{
	switch (event->code) {
	case INSTRUCTIONS: return general | FIXED(0);
	case CYCLES: return general | FIXED(1);
	case REF_CYCLES: return FIXED(2);
	default: return general;
	}
}

// Sapphire Rapids and Alder Lake's large cores: intel_pmu_hw_config, spr_get_event_constraints.
static int golden_cove(struct event *event)
{
	int error = x86(event, 3, INTEL, 0x81d0);
	if (error)
		return error;
	const struct event *leader = event->leader;
	bool is_metric = (event->code & 0xf8ff) == 0x8000, has_aux = false;
	if (is_metric && (event->attr.sample_period || !leader || leader->code != SLOTS || leader->attr.sample_period))
		return EINVAL;
	EACH_OTHER(other, event)
		has_aux |= other->code == LOADS_AUX;
	if (event->code == LOADS && HAS(event, DATA_SRC) && !has_aux)
		return ENODATA;
	event->counters = is_metric ? FIXED(16 + (event->code >> 8 & 7)) :
			  event->code == SLOTS ? FIXED(3) :
			  intel_counters(event, event->code == LOADS && event->attr.precise_ip ? 0xfe : 0xff);
	if (event->attr.precise_ip == 3)
		event->counters &= event->code == INSTRUCTIONS ? FIXED(0) : 1;
	return fit_counters(event);
}

// Alder Lake's small cores: tnt_get_event_constraints.
static int gracemont(struct event *event)
{
	int error = x86(event, 3, INTEL, 0x81d0);
	event->counters = intel_counters(event, 0x3f);
	if (event->attr.precise_ip == 3)
		event->counters &= FIXED(0) | 1;
	return error ?: fit_counters(event);
}

// A guest with a few architectural events, and neither PEBS nor LBR: intel_pmu_setup_lbr_filter.
static int intel_guest(struct event *event)
{
	int error = x86(event, 0, (const unsigned[10]){ CYCLES, INSTRUCTIONS, 0, 0, 0xc4, 0xc5 }, 0);
	event->counters = intel_counters(event, 0xf);
	return error ?: HAS(event, BRANCH_STACK) ? EOPNOTSUPP : fit_counters(event);
}

static bool excludes_any(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv || attr->exclude_idle ||
	       attr->exclude_host || attr->exclude_guest;
}

// perf_ibs_init. The PMU has PERF_PMU_CAP_NO_EXCLUDE, and in 6.1 no context for tasks.
static int ibs(struct event *event)
{
	if (event->attr.type != event->pmu->type)
		return ENOENT;
	if (minor >= 12 && HAS(event, BRANCH_STACK))
		return EOPNOTSUPP;
	EACH_OTHER(other, event)
		if (minor >= 12 && other->pmu == event->pmu)
			return EINVAL;
	bool is_confined = event->pid != -1 || event->in_cgroup;
	return !event->attr.sample_period || excludes_any(&event->attr) || (minor < 12 && is_confined) ? EINVAL : 0;
}

// amd_pmu_hw_config, forward_event_to_ibs and amd_pmu_lbr_setup_filter.
static int zen4(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	if (attr->precise_ip && (attr->type == PERF_TYPE_RAW || is_generic(attr))) {
		if (attr->precise_ip > 2)
			return EOPNOTSUPP;
		bool has_twin = attr->type == PERF_TYPE_RAW ? attr->config == 0x76 || attr->config == 0xc1 :
							      attr->type == PERF_TYPE_HARDWARE && !attr->config;
		for (int i = 0; i < pmu_count && has_twin; i++)
			if (pmus[i].init == ibs)
				attr->type = pmus[i].type;
		return ENOENT;
	}
	int error = x86(event, 0, (const unsigned[10]){ 0x76, 0xc0, 0xff60, 0x964, 0xc2, 0xc3, 0, 0xa9 }, 0x40);
	if (!error && HAS(event, BRANCH_STACK) && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return EOPNOTSUPP;
	event->counters = 0x3f;
	return error ?: fit_counters(event);
}

// armpmu_event_init, which never looks at the precision.
static int arm(struct event *event, const unsigned hardware[10], unsigned cache)
{
	if (!is_on_own_cpu(event))
		return ENOENT;
	return HAS(event, BRANCH_STACK) ? EOPNOTSUPP : find_code(event, hardware, cache);
}

static int armv8(struct event *event)
{
	int error = arm(event, (const unsigned[10]){ 0x11, 0x08, 0x04, 0x03, 0, 0x10, 0x1d, 0x23, 0x24 }, 0x04);
	event->counters = event->code == 0x11 ? 0x7f : 0x7e;
	return error ?: event->attr.exclude_idle ? EOPNOTSUPP : fit_counters(event);
}

// m1_pmu_set_event_filter.
static int apple(struct event *event)
{
	int error = arm(event, (const unsigned[10]){ 0x02, 0x8c }, 0);
	event->counters = event->code == 0x02 ? 0x3fd : 0x82;
	return error ?: !event->attr.exclude_guest ? EOPNOTSUPP : fit_counters(event);
}

// rapl_pmu_event_init, which takes any CPU of the package.
static int rapl(struct event *event)
{
	if (event->attr.type != event->pmu->type)
		return ENOENT;
	bool is_confined = event->pid != -1 || event->in_cgroup;
	return is_confined || event->attr.sample_period || excludes_any(&event->attr) ? EINVAL : 0;
}

// pt_event_init and arm_spe_pmu_event_init. A trace has no samples.
static int trace(struct event *event)
{
	return event->attr.type == event->pmu->type ? 0 : ENOENT;
}

// A PMU that sysfs shows, and that has no events.
static int broken(struct event *event)
{
	(void)event;
	return ENOENT;
}

static int try_pmu(const struct pmu *pmu, struct event *event)
{
	event->pmu = pmu;
	return pmu->init(event);
}

// perf_init_event.
static int find_pmu(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	unsigned named = is_generic(attr) ? attr->config >> 32 : 0;
	unsigned type = named ?: is_generic(attr) ? PERF_TYPE_RAW : attr->type;
	if (named)
		attr->config &= 0xffffffff;
	for (int i = 0; i < pmu_count; i++) {
		if (pmus[i].type != type)
			continue;
		if (named && minor < 12 && (pmus[i].init == armv8 || pmus[i].init == apple))
			return ENOENT;
		int error = try_pmu(&pmus[i], event);
		if (error != ENOENT || named || attr->type == type)
			return error;
		type = attr->type;
		i = -1;
	}
	int error = ENOENT;
	for (int i = 0; i < pmu_count && error == ENOENT; i++)
		error = try_pmu(&pmus[i], event);
	return error;
}

// perf_event_open and perf_event_alloc, at the paranoid level 2. The real kernel checks the rest.
static int refusal(struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool is_real = attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
		       attr->type == PERF_TYPE_BREAKPOINT;
	if (!attr->exclude_kernel && geteuid())
		return EACCES;
	if (attr->inherit && HAS(event, READ) && (minor < 12 || !HAS(event, TID)))
		return EINVAL;
	int error = is_real ? 0 : find_pmu(event);
	EACH_OTHER(other, event)
		if (!error && event->pmu && other->pmu && other->pmu != event->pmu)
			return EINVAL;
	return error;
}

static void become_clock(struct perf_event_attr *attr, const struct pmu *pmu)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = pmu->init == trace ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_CPU_CLOCK;
	attr->config1 = attr->config2 = 0;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		// These two are zero words, and without registers they stand where the branches would.
		attr->sample_type ^= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT;
		if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
			attr->sample_type |= PERF_SAMPLE_TRANSACTION;
		attr->branch_sample_type = 0;
	}
}

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	static long (*real)(long, ...);
	if (!real)
		real = dlsym(RTLD_NEXT, "syscall");
	if (number != SYS_perf_event_open || !a)
		return real(number, a, b, c, d, e, f);
	union {
		struct perf_event_attr attr;
		char bytes[256];
	} asked = { .bytes = { 0 } };
	memcpy(&asked, (void *)a, ((struct perf_event_attr *)a)->size ?: PERF_ATTR_SIZE_VER0);
	struct event event = { true, asked.attr, b, c, e & PERF_FLAG_PID_CGROUP, .real_cpu = c };
	event.leader = (int)d >= 0 && (int)d < MAX_FD ? &events[(int)d] : NULL;
	int error = refusal(&event);
	if (error)
		return errno = error, -1;
	if (event.pmu)
		become_clock(&asked.attr, event.pmu);
	// A thread's counter runs only on its own kind of core. A thread's ring cannot be tied so.
	if (event.cpu < 0 && event.leader)
		event.real_cpu = event.leader->real_cpu;
	else if (event.cpu < 0 && event.pmu && !asked.attr.sample_period)
		event.real_cpu = event.pmu->cpu;
	long fd = real(number, &asked, b, (long)event.real_cpu, d, e);
	if (fd >= MAX_FD)
		abort();
	if (fd >= 0)
		events[fd] = event;
	return fd;
}

int close(int fd)
{
	if (fd >= 0 && fd < MAX_FD && events[fd].is_open) {
		events[fd].is_open = false;
		for (int i = 0; i < MAX_FD; i++)
			if (events[i].leader == &events[fd])
				events[i].leader = NULL;
	}
	return syscall(SYS_close, fd, 0, 0, 0, 0, 0);
}

// perf takes only its tables from PERF_CPUID. For the rest, such as its default event on AMD, it
// runs the CPUID instruction, and keeps a copy of "VENDOR,FAMILY,MODEL,STEPPING".
char *strdup(const char *text)
{
	static const char *const vendors[] = { "GenuineIntel,", "AuthenticAMD," };
	for (size_t i = 0; i < sizeof vendors / sizeof *vendors; i++)
		if (!strncmp(text, vendors[i], strlen(vendors[i])))
			text = getenv("PERF_CPUID");
	return strndup(text, strlen(text));
}

__attribute__((constructor)) static void read_model(void)
{
#define DRIVER(name) { #name, name }
	static const struct {
		const char *name;
		int (*init)(struct event *);
	} drivers[] = { DRIVER(golden_cove), DRIVER(gracemont), DRIVER(intel_guest), DRIVER(zen4), DRIVER(ibs),
			DRIVER(armv8),       DRIVER(apple),     DRIVER(rapl),        DRIVER(trace), DRIVER(broken) };
	minor = atoi(getenv("MODEL_LINUX"));
	const char *rest = getenv("MODEL_PMUS");
	char name[32];
	struct pmu pmu;
	for (int used; sscanf(rest, " %31[^:]:%u:%d%n", name, &pmu.type, &pmu.cpu, &used) == 3; rest += used)
		for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++)
			if (!strcmp(name, drivers[i].name))
				pmu.init = drivers[i].init, pmus[pmu_count++] = pmu;
}
