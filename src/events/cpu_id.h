/* Which processor this is, in the kernel's words. Text is read and no instruction is run, so every
 * build understands every processor. What is unknown is 0, or empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CPU_FOLDER "/sys/devices/system/cpu"

struct cpu_id {
	char vendor[32], brand[96];
	/* On Arm these are the architecture, the part number, and 16 * variant + revision. */
	uint32_t family, model, stepping;
	bool is_arm;
	uint32_t arm_implementer;
};

/* Of the first processor in the text of /proc/cpuinfo. */
struct cpu_id cpu_id_parse(const char *cpuinfo);

/* Only Arm's CPUs can differ within one machine. Any thread may call it. */
struct cpu_id cpu_id_of(uint32_t cpu);
