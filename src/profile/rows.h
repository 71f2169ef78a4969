/* The rows of a profile's tables.
 *
 * Rows refer to each other by 32-bit index, with NO_INDEX for "no row", and to text by
 * profile_string, where 0 is the empty string and means "unknown". An unknown number is 0 unless
 * its comment says otherwise. The values of the enums here are stored in files: only append. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

typedef uint32_t profile_string;

enum profile_run_flag {
	PROFILE_RUN_FINISHED = 1 << 0,	   // the recorder ended in good order
	PROFILE_RUN_WALL = 1 << 1,	   // blocked time was recorded too
	PROFILE_RUN_EXITED = 1 << 2,	   // exit_status holds
	PROFILE_RUN_CPU_TIME = 1 << 3,	   // user_ns, system_ns and unsampled_system_ns hold
	PROFILE_RUN_ALL_TIME = 1 << 4,	   // time without a stack is among the samples
	PROFILE_RUN_OWN_SPLIT = 1 << 5,	   // the kernel gave only the sum of user_ns and system_ns
	PROFILE_RUN_WEIGHTS_ONLY = 1 << 6, // its source does not say how many samples were taken
};

/* One recording. A recorder makes one, as row 0; a merged profile has one for each original.
 * Every time in a run's processes, threads, mappings, marks and samples is in nanoseconds on one
 * clock of the recorder's choice, which read start_time when the recording began. */
struct profile_run {
	uint64_t start_time;
	uint64_t start_unix_ns; // the same moment by the calendar
	uint64_t duration_ns;
	uint64_t user_ns, system_ns;  // the kernel's own account of the program's CPU time
	uint64_t unsampled_system_ns; // the part of that which has no stack
	uint64_t lost_samples, throttled_samples;
	uint32_t flags; // enum profile_run_flag
	uint32_t exit_status;
	uint32_t signal; // that killed the program
	profile_string command;
	profile_string sampler;
	profile_string recorder; // "sonde 1.0.0", or the tool that an import came from
	profile_string arch;	 // "x86_64"
	profile_string job;	 // the run id, which all ranks of one parallel job share
	uint32_t job_size;	 // ranks in that job
	uint64_t rotation_id;	 // which the files of one rotating recording share: see parts.h
	uint64_t missing_ns;	 // of its duration, in such files that are not here
};

enum profile_unit {
	PROFILE_UNIT_NANOSECONDS,
	PROFILE_UNIT_EVENTS,
	PROFILE_UNIT_BYTES,
};

/* What was sampled or counted. */
struct profile_event {
	uint64_t period; // the usual weight of a sample; 0 for an event that is only counted
	profile_string name;
	profile_string domain; // "user", "kernel" or "all"
	uint32_t unit;	       // of its weights and counts: enum profile_unit
};

/* One image of a process: exec ends a row and begins another. */
struct profile_process {
	uint64_t start_time, end_time; // end_time is 0 while it lives
	uint32_t run;
	uint32_t pid, parent_pid;
	uint32_t rank; // NO_INDEX outside a parallel job
	profile_string name, command_line, host;
};

struct profile_thread {
	uint64_t start_time, end_time;
	uint32_t process;
	uint32_t tid;
	profile_string name;  // its latest
	profile_string cpus;  // that it may run on, as in "0-3,8"
	uint64_t runnable_ns; // for which it waited for one, if that is not among the samples
};

enum profile_module_kind {
	PROFILE_MODULE_FILE,
	PROFILE_MODULE_VDSO,
	PROFILE_MODULE_KERNEL,
	PROFILE_MODULE_ANONYMOUS, // memory of one process, as a JIT compiler's code is
	PROFILE_MODULE_UNKNOWN,	  // addresses that no mapping covered
	PROFILE_MODULE_SCRIPT,	  // a source file that an interpreter ran; its addresses are lines
	PROFILE_MODULE_STATE = 255, // never in a file: it holds a view's "[blocked: read]"
};

/* What the addresses of a module's frames and functions are. */
enum profile_address_kind {
	PROFILE_ADDRESS_ELF,	     // as linked
	PROFILE_ADDRESS_FILE_OFFSET, // the file could not be read to convert them
	PROFILE_ADDRESS_RUNTIME,
};

struct profile_module {
	uint64_t device, inode, mtime_ns, size;
	profile_string path;	 // or a name in brackets: "[vdso]", "[kernel]", "[jit]"
	profile_string build_id; // lower-case hexadecimal
	uint32_t kind;		 // enum profile_module_kind
	uint32_t address_kind;	 // enum profile_address_kind
	uint32_t process;	 // the owner of PROFILE_MODULE_ANONYMOUS memory, else NO_INDEX

	/* Why names or lines are missing, if any are. Reports add the share of samples affected. */
	profile_string symbol_reason; // for programs: "no-debug-info"
	profile_string symbol_detail; // for people: "has no debug information"
	profile_string symbol_advice; // "rebuild it with -g"
};

/* Executable memory of a process. A module that was loaded and never sampled has only these. */
struct profile_mapping {
	uint64_t start, end; // run-time addresses
	uint64_t file_offset;
	uint64_t bias; // run-time address minus the module's own
	uint64_t start_time, end_time;
	uint32_t process;
	uint32_t module;
};

enum profile_function_flag {
	PROFILE_FUNCTION_UNNAMED = 1 << 0, // its name is made up from its module and address
	PROFILE_FUNCTION_FOLDED = 1 << 1,  // the linker merged it with its aliases
	/* The body of an OpenMP construct. It has its own address and lines, but the name and
	 * declaration of the function that it was written in, where that is known. */
	PROFILE_FUNCTION_OUTLINED = 1 << 2,
	// How its code was built. With neither, that is not known, as for any inlined call.
	PROFILE_FUNCTION_UNOPTIMISED = 1 << 3,
	PROFILE_FUNCTION_OPTIMISED = 1 << 4,
};

/* Interned by all its fields. One function of the source can have several rows, say an inlined
 * one and one with an address; reports group them. */
struct profile_function {
	uint64_t address; // of its first instruction; 0 for an inlined call
	uint32_t module;
	profile_string name; // as in the source
	profile_string linkage_name;
	profile_string file; // of its declaration
	uint32_t line;
	uint32_t flags;		   // enum profile_function_flag
	profile_string aliases;	   // other names of the same code, one a line
	profile_string source_md5; // of `file` when it was compiled, in hexadecimal
};

enum profile_loop_kind { PROFILE_LOOP_NONE, PROFILE_LOOP_INNERMOST, PROFILE_LOOP_OUTER };

/* A place in the source, as one link of an inline chain. Interned by all its fields. */
struct profile_location {
	uint32_t function;
	profile_string file;
	uint32_t line;
	uint32_t caller; // the earlier location at which `function` was inlined, or NO_INDEX

	/* A loop is a location too, but in no inline chain: `line` is its first, and `caller` is
	 * the loop around it. Only a loop without lines has an address. */
	uint32_t loop_kind; // enum profile_loop_kind
	uint32_t loop_end;  // its last line, or else its size in bytes
	uint64_t loop_address;
};

/* What the instruction at a frame's address does. */
enum profile_work {
	PROFILE_WORK_UNREAD, // its code has not been read, so its loop is unknown too
	PROFILE_WORK_OTHER,
	PROFILE_WORK_SCALAR, // floating point
	PROFILE_WORK_VECTOR,
	PROFILE_WORK_SCALAR_ON_DATA, // the same as scalar, amid loads or stores that may be of
				     // arrays
};

/* A place in machine code. Interned by the fields up to `origin`; its symbol comes later. */
struct profile_frame {
	uint64_t address; // to look up: a return address has had 1 subtracted
	uint32_t module;
	uint32_t generation; // tells apart pieces of JIT code that held one address in turn
	uint32_t origin;     // enum frame_origin
	uint32_t location;   // the innermost of its chain; NO_INDEX until it has been looked up
	profile_string provider;
	uint32_t loop; // the location of the innermost loop around it, or NO_INDEX
	uint16_t work; // enum profile_work
	uint16_t vector_bits;
	// These are a view's, and never in a file.
	uint32_t is_inlined : 1; // a filter has split this call off an inline chain
	uint32_t region : 31;	 // the OpenMP region of view.h that begins here, counted from 1
};

static inline void profile_frame_forget_code(struct profile_frame *frame)
{
	frame->loop = NO_INDEX;
	frame->work = PROFILE_WORK_UNREAD;
	frame->vector_bits = 0;
}

/* A stack is its innermost frame and the stack of its caller, which is always an earlier row.
 * Following `parent` leads to a root, which has no frame and says why unwinding ended there. */
struct profile_stack {
	uint32_t parent; // NO_INDEX in a root
	union {
		uint32_t frame;
		uint32_t end; // in a root: enum stack_end
	};
};

enum profile_state {
	PROFILE_STATE_RUNNING,
	PROFILE_STATE_BLOCKED, // off the CPU, until something wakes it
	PROFILE_STATE_SYSTEM,  // in a system call or a page fault, which is no function's self time
	// The stack of these is a root without frames.
	PROFILE_STATE_KERNEL,	   // running in the kernel, for an unknown caller
	PROFILE_STATE_NOT_SAMPLED, // running
	PROFILE_STATE_RUNNABLE,	   // waiting for a CPU
	PROFILE_STATE_COUNT,
};

static inline bool profile_state_has_stack(enum profile_state state)
{
	return state < PROFILE_STATE_KERNEL;
}

/* Off the CPU. Such a sample lasts for as long as it weighs, and any other is an instant. */
static inline bool profile_state_is_wait(enum profile_state state)
{
	return state == PROFILE_STATE_BLOCKED || state == PROFILE_STATE_RUNNABLE;
}

/* In place of a system call's name. */
#define PROFILE_PAGE_FAULT "page fault"

/* What a thread was doing: all that a sample says apart from when, where and how much. */
struct profile_activity {
	uint32_t thread;
	uint32_t stack;
	profile_string syscall; // the name of the call that it was blocked or running in
	uint16_t event;
	uint16_t state; // enum profile_state
};

/* Samples are never kept in a profile: they stream to and from its file. One sample can stand for
 * a long wait: it covers the `weight` nanoseconds that end at `time`. */
struct profile_sample {
	struct profile_activity activity;
	uint64_t time;
	uint64_t weight; // in the event's unit
	uint32_t cpu;	 // or NO_INDEX
	uint32_t wait;	 // never in a file: see recorder/wait_rows.h
};

/* The sum of the samples with one activity. */
struct profile_total {
	struct profile_activity activity;
	uint64_t samples;
	uint64_t weight;
};

/* What a system call works on, or waits for. */
enum profile_object_kind {
	PROFILE_OBJECT_UNKNOWN,
	// Of input and output.
	PROFILE_OBJECT_DESCRIPTOR, // that could not be identified
	PROFILE_OBJECT_FILE,	   // named by its path
	PROFILE_OBJECT_SOCKET,	   // named by its protocol
	PROFILE_OBJECT_PIPE,
	PROFILE_OBJECT_TERMINAL,
	// These have an address, and may have a symbol's name.
	PROFILE_OBJECT_LOCK,
	PROFILE_OBJECT_RWLOCK,
	PROFILE_OBJECT_CONDITION,
	PROFILE_OBJECT_SEMAPHORE,
	PROFILE_OBJECT_BARRIER,
	PROFILE_OBJECT_FUTEX, // of an unknown purpose
	// The rest.
	PROFILE_OBJECT_EVENTS, // of an eventfd and the like, or of several descriptors
	PROFILE_OBJECT_TIMER,
	PROFILE_OBJECT_CHILD,
	PROFILE_OBJECT_THREAD, // its end
	PROFILE_OBJECT_SIGNAL,
	PROFILE_OBJECT_KIND_COUNT,
};

static inline bool profile_object_is_io(enum profile_object_kind kind)
{
	return kind >= PROFILE_OBJECT_DESCRIPTOR && kind <= PROFILE_OBJECT_TERMINAL;
}

static inline bool profile_object_is_lock(enum profile_object_kind kind)
{
	return kind == PROFILE_OBJECT_LOCK || kind == PROFILE_OBJECT_RWLOCK;
}

enum profile_wait_flag {
	PROFILE_WAIT_ESTIMATED = 1 << 0,   // the count rests on sampling
	PROFILE_WAIT_LOWER_BOUND = 1 << 1, // the count and the longest may be too small
};

/* The part of an activity's total that went to one object, over the whole run. */
struct profile_wait {
	struct profile_activity activity;
	profile_string call; // also where the activity has the kernel's frames in place of its name
	uint32_t kind;	     // enum profile_object_kind
	profile_string name;
	uint32_t module;     // that `address` is a link address of, or NO_INDEX
	uint64_t address;    // of a lock
	uint32_t holder_tid; // of a mutex, or the thread that is joined
	uint32_t flags;	     // enum profile_wait_flag
	uint64_t weight;
	uint64_t count, longest_ns; // of the times that the thread slept
};

/* Something that whoever reads the profile should know in order to trust it. */
struct profile_note {
	uint64_t share_ppm; // millionths of the run that it concerns
	uint32_t run;
	profile_string reason; // for programs: "rate-lowered"
	profile_string text;   // for people: what happened
	profile_string advice; // what to do about it
};

/* A named value that describes a run or its machine. */
struct profile_fact {
	uint32_t run;
	profile_string key, value;
};

/* A counter's reading. */
struct profile_count {
	uint64_t value;			 // as read, not scaled
	uint64_t enabled_ns, running_ns; // these differ when it was multiplexed
	uint64_t entries;		 // into `region`
	uint32_t run;
	uint32_t event;
	uint32_t process, thread; // NO_INDEX: all of them
	profile_string region;
	profile_string unavailable; // why there is no value
};

enum profile_size_kind {
	PROFILE_SIZE_SEEN,
	PROFILE_SIZE_PEAK,   // that came and went between two looks, so its time is a rough one
	PROFILE_SIZE_FAMILY, // an unseen peak of the process or of one of its descendants
};

/* A process's resident size, which holds until its next row or its end. */
struct profile_size {
	uint64_t time;
	uint64_t bytes;
	uint32_t process;
	uint32_t kind; // enum profile_size_kind
};

/* The events of `record --memory`: resident bytes, by the stack that first touched them. */
#define PROFILE_RESIDENT_PEAK "resident-peak"
#define PROFILE_RESIDENT_END "resident-end"

enum profile_mark_kind {
	PROFILE_MARK_REGION_BEGIN,
	PROFILE_MARK_REGION_END,
	PROFILE_MARK_PAUSE,
	PROFILE_MARK_RESUME,
};

struct profile_mark {
	uint64_t time;
	uint32_t thread;
	uint32_t kind; // enum profile_mark_kind
	profile_string name;
};
