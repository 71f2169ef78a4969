/* Replays samples from two rings in plain memory through the readers, the merge, the recorder and
 * the writer. Prints how many were unwound and stored each second. */
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "arch/registers.h"
#include "base/clock.h"
#include "base/containers/hash.h"
#include "recorder/proc_scan.h"
#include "sampling/perf/decode.h"
#include "sampling/perf/event_merge.h"

enum { CPUS = 2, FRAMES = 30, RECORD_BYTES = 32 << 10, SLOTS = 64 };
enum { BATCHES = 16, ROUNDS = 1000, ROUNDS_AHEAD = 4 }; // a batch fills a ring

#ifdef __aarch64__
enum { PERF_FP = 29, PERF_SP = 31, PERF_PC, PERF_REGISTERS };
#else
enum { PERF_FP = 6, PERF_SP, PERF_PC, PERF_REGISTERS = 17 };
#endif

struct sample_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time, data_addr, id, cpu, abi, registers[PERF_REGISTERS], reserved_bytes;
	uint8_t stack[RECORD_BYTES - (9 + PERF_REGISTERS) * sizeof(uint64_t)];
	uint64_t filled_bytes;
};

static struct sample_record records[CPUS][SLOTS];
static struct perf_event_mmap_page controls[CPUS][2];
static struct cpu_rings rings[CPUS];
static struct recorder *recorder;
static sem_t rounds_allowed[CPUS], rounds_read[CPUS];
static uint64_t complete;

static void check(struct error *err)
{
	if (err) {
		fprintf(stderr, "%s\n", err->message);
		exit(1);
	}
}

static __attribute__((noinline)) void capture(struct sample_record *record)
{
	ucontext_t here;
	getcontext(&here);
	record->header = (struct perf_event_header){PERF_RECORD_SAMPLE, 0, RECORD_BYTES};
	record->abi = PERF_SAMPLE_REGS_ABI_64;
#if defined(__x86_64__)
	record->registers[PERF_FP] = here.uc_mcontext.gregs[REG_RBP];
	record->registers[PERF_SP] = here.uc_mcontext.gregs[REG_RSP];
	record->registers[PERF_PC] = here.uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
	record->registers[PERF_FP] = here.uc_mcontext.regs[PERF_FP];
	record->registers[PERF_SP] = here.uc_mcontext.sp;
	record->registers[PERF_PC] = here.uc_mcontext.pc;
#endif
	record->reserved_bytes = sizeof(record->stack);
	record->filled_bytes = (uint64_t)environ - record->registers[PERF_SP];
	memcpy(record->stack, (void *)record->registers[PERF_SP], record->filled_bytes);
}

/* Each record gets its own path through these. */
typedef int level(struct sample_record *record, int depth);
static level *const levels[4];

#define LEVEL(name, number)                                                                \
	static __attribute__((noinline)) int name(struct sample_record *record, int depth) \
	{                                                                                  \
		volatile char padding[32 * (number)] = {0};                                \
		if (depth == FRAMES)                                                       \
			capture(record);                                                   \
		else                                                                       \
			levels[hash_u64((uint64_t)record + depth) % 4](record, depth + 1); \
		return padding[0];                                                         \
	}

LEVEL(first, 1)
LEVEL(second, 2)
LEVEL(third, 3)
LEVEL(fourth, 4)
static level *const levels[] = {first, second, third, fourth};

static void *play_kernel_and_read(void *argument)
{
	struct cpu_reader *reader = argument;
	size_t cpu = reader->rings - rings;
	for (uint64_t round = 1; round <= ROUNDS; round++) {
		sem_wait(&rounds_allowed[cpu]);
		for (int batch = 0; batch < BATCHES; batch++) {
			uint64_t time = clock_now();
			for (size_t slot = 0; slot < SLOTS; slot++)
				records[cpu][slot].time = time;
			__atomic_fetch_add(&controls[cpu][0].data_head, sizeof(records[cpu]),
					   __ATOMIC_RELEASE);
			cpu_reader_drain(reader, (struct wake_up){0});
		}
		sem_post(&rounds_read[cpu]);
	}
	return NULL;
}

static struct error *take_event(__attribute__((unused)) void *context,
				const struct raw_event *event)
{
	return recorder_take(recorder, event);
}

static struct error *take_queued(void *context, struct queued_event *queued)
{
	const struct unwind_stack *stack = queued->event.sample.stack;
	complete += queued->event.kind == RAW_SAMPLE && (!stack || stack->end == STACK_COMPLETE);
	return take_event(context, &queued->event);
}

static void start_recorder(void)
{
	static const struct symbol_settings settings;
	struct profile *profile;
	struct profile_writer *writer;
	check(profile_new(&profile));
	if (!vec_resize(&profile->runs, 1) || !vec_resize(&profile->events, 1))
		exit(1);
	check(profile_writer_new(profile, memfd_create("profile", 0), "profile", &writer));
	check(recorder_new(&(struct recorder_options){.symbols = &settings}, &recorder));
	check(recorder_write_to(recorder, profile, writer));

	// A scan leaves ourselves out, and a child has the same mappings.
	pid_t twin = fork();
	if (twin == 0)
		_exit(pause());
	check(proc_scan_process_tree(
		&(struct proc_scan){.known = recorder, .sink = {.take = take_event}}, twin));
	kill(twin, SIGKILL);
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		for (size_t slot = 0; slot < SLOTS; slot++) {
			first(&records[cpu][slot], 6);
			records[cpu][slot].pid = records[cpu][slot].tid = twin;
		}
}

int main(void)
{
	start_recorder();
	struct perf_events events = {.rings = &(struct ring_set){.open_count = 0}};
	struct reader_context context = {.recorder = recorder, .events = &events, .wake_fd = -1};
	struct event_merge merge = {0};
	if (!vec_resize(&events.kinds, 1) || !id_map_set(&events.kinds_by_id, 0, 0) ||
	    !vec_resize(&merge.readers, CPUS))
		return 1;
	events.kinds.items[0].attr = (struct perf_event_attr){
		.sample_period = NS_PER_MS,
		.sample_type = DECODE_IDENTITY | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = host_arch()->perf_mask};
	uint64_t began_at = clock_now();
	for (size_t cpu = 0; cpu < CPUS; cpu++) {
		rings[cpu].samples = (struct ring){.control = &controls[cpu][0],
						   .data = (uint8_t *)records[cpu],
						   .size = sizeof(records[cpu])};
		rings[cpu].tracking.control = &controls[cpu][1];
		check(cpu_reader_new(&context, &rings[cpu], &merge.readers.items[cpu]));
		sem_init(&rounds_allowed[cpu], 0, ROUNDS_AHEAD);
		sem_init(&rounds_read[cpu], 0, 0);
		pthread_t thread;
		pthread_create(&thread, NULL, play_kernel_and_read, merge.readers.items[cpu]);
	}
	for (uint64_t round = 1; round <= ROUNDS; round++) {
		for (size_t cpu = 0; cpu < CPUS; cpu++) {
			sem_wait(&rounds_read[cpu]);
			sem_post(&rounds_allowed[cpu]);
		}
		check(event_merge_deliver(&merge, clock_now(),
					  (struct queued_sink){.take = take_queued}));
	}
	check(recorder_flush(recorder));
	printf("%.0f\n", (double)complete * NS_PER_SECOND / (double)(clock_now() - began_at));
	return complete != (uint64_t)CPUS * ROUNDS * BATCHES * SLOTS;
}
