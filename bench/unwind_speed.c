/* Times the unwinder, and prints nanoseconds: for a warm stack of 30 frames, and
 * for finding the rule of an address of the named file that was not seen before. */
#include <link.h>
#include <stdio.h>
#include <ucontext.h>

#include "arch/registers.h"
#include "base/clock.h"
#include "base/containers/hash.h"
#include "process/address_space.h"
#include "process/unwinder.h"
#include "symbols/module.h"

#define FRAMES 30
#define WARM_ROUNDS 1000000
#define COLD_ROUNDS 20000

static struct address_space space;
static struct unwinder *unwinder;

static void check(struct error *err)
{
	if (err) {
		fprintf(stderr, "%s\n", err->message);
		exit(1);
	}
}

static void map_module(const char *path, uint64_t bias)
{
	struct mapping mapping = {.bias = bias};
	check(module_open(path, NULL, &mapping.module));

	const struct elf_image *image = module_image(mapping.module);
	for (uint32_t i = 0; i < image->segment_count; i++) {
		if (image->segments[i].type != PT_LOAD || !(image->segments[i].flags & PF_X))
			continue;
		mapping.start = bias + image->segments[i].elf_addr;
		mapping.end = mapping.start + image->segments[i].memory_size;
		check(address_space_map(&space, &mapping));
	}
}

static int map_own_module(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)size, (void)context;
	if (!*info->dlpi_name || *info->dlpi_name == '/')
		map_module(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", info->dlpi_addr);
	return 0;
}

/* Prints nothing and returns false unless the stack has just the right depth. */
static __attribute__((noinline)) bool time_warm(void)
{
	ucontext_t here;
	struct unwind_registers registers = {.known = 1U << ARCH_PC | 1U << ARCH_SP | 1U << ARCH_FP,
					     .arch = host_arch()->id};
	struct unwind_stack stack;

	getcontext(&here);
#if defined(__x86_64__)
	registers.value[ARCH_PC] = here.uc_mcontext.gregs[REG_RIP];
	registers.value[ARCH_SP] = here.uc_mcontext.gregs[REG_RSP];
	registers.value[ARCH_FP] = here.uc_mcontext.gregs[REG_RBP];
#elif defined(__aarch64__)
	registers.value[ARCH_PC] = here.uc_mcontext.pc;
	registers.value[ARCH_SP] = here.uc_mcontext.sp;
	registers.value[ARCH_FP] = here.uc_mcontext.regs[29];
#endif

	uint64_t sp = registers.value[ARCH_SP];
	const struct unwind_memory memory = {.window = (const uint8_t *)sp,
					     .window_size = (uint64_t)environ - sp,
					     .window_addr = sp};
	check(unwinder_unwind(unwinder, &space, &registers, &memory, &stack));
	if (stack.end != STACK_COMPLETE || stack.count != FRAMES)
		return false;

	uint64_t begin = clock_now();
	for (int round = 0; round < WARM_ROUNDS; round++)
		check(unwinder_unwind(unwinder, &space, &registers, &memory, &stack));
	printf("%.0f\n", (double)(clock_now() - begin) / WARM_ROUNDS);
	return true;
}

/* Distinct functions, so that no two frames share a rule. The first at the right depth measures. */
#define LEVEL(name, next)                                   \
	static __attribute__((noinline)) bool name(void)    \
	{                                                   \
		volatile bool done = time_warm() || next(); \
		return done;                                \
	}
#define THREE(name, next) LEVEL(name##c, next) LEVEL(name##b, name##c) LEVEL(name, name##b)
#define NINE(name, next) THREE(name##z, next) THREE(name##y, name##z) THREE(name, name##y)

NINE(lower, time_warm)
NINE(middle, lower)
NINE(upper, middle)

static void time_cold(const char *path)
{
	address_space_fini(&space);
	address_space_init(&space);
	map_module(path, 0);

	const struct elf_section *text =
		elf_image_find_section(module_image(space.mappings.items[0].module), ".text");
	const uint64_t alignment = host_arch()->id == ARCH_AARCH64 ? 4 : 1;
	struct unwind_registers registers = {.known = UNWIND_ALL_REGISTERS,
					     .arch = host_arch()->id};
	struct unwind_stack stack;
	const struct unwind_memory no_memory = {0};
	uint64_t begin = clock_now();
	for (int round = 0; round < COLD_ROUNDS; round++) {
		registers.value[ARCH_PC] =
			(text->elf_addr + hash_u64(round) % text->size) & -alignment;
		check(unwinder_unwind(unwinder, &space, &registers, &no_memory, &stack));
	}
	printf("%.0f\n", (double)(clock_now() - begin) / COLD_ROUNDS);
}

int main(int argc, char **argv)
{
	address_space_init(&space);
	check(unwinder_new(&unwinder));
	dl_iterate_phdr(map_own_module, NULL);
	if (argc != 2 || !upper())
		return 1;
	time_cold(argv[1]);
	return 0;
}
