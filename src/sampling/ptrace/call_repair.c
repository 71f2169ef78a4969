#include "sampling/ptrace/call_repair.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/macros.h"
#include "sampling/ptrace/tracee_io.h"

// The kernel's own results for "restart", in their order. The third means "unless a handler runs".
enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = 516 };

// Headers before Linux 5.11 lack it.
enum { SYS_EPOLL_PWAIT2 = 441 };

#ifndef SYS_semop // on some CPUs where we do not record
#define SYS_semop (-1)
#endif

// A wait that has lasted no longer is simply begun again: timers are as late on a busy machine.
static const uint64_t unnoticed_delay_ns = NS_PER_MS;

/* The waits whose time-out the kernel does not keep across a restart. */
static const struct timed_wait {
	long number;
	unsigned argument;
	bool is_milliseconds; // and not the address of a timespec
	long result;	      // when it is due
} timed_waits[] = {
#ifdef SYS_epoll_wait
	{SYS_epoll_wait, 3, true, 0},
#endif
	{SYS_epoll_pwait, 3, true, 0},
	{SYS_EPOLL_PWAIT2, 3, false, 0},
	{SYS_rt_sigtimedwait, 2, false, -EAGAIN},
	{SYS_semtimedop, 3, false, -EAGAIN},
	{SYS_io_getevents, 4, false, 0},
	{SYS_io_pgetevents, 4, false, 0},
};

static const struct timed_wait *find_timed_wait(long number)
{
	for (size_t i = 0; i < COUNT_OF(timed_waits); i++)
		if (timed_waits[i].number == number)
			return &timed_waits[i];
	return NULL;
}

/* 0 if it waits for ever. */
static uint64_t find_deadline(uint32_t tid, const struct system_call *call,
			      const struct timed_wait *wait, uint64_t began_at)
{
	uint64_t given = call->arguments[wait->argument];
	if (wait->is_milliseconds)
		return (int)given < 0 ? 0 : began_at + (uint32_t)given * NS_PER_MS;
	struct timespec length;
	if (!given || !tracee_read(tid, given, &length, sizeof(length)) ||
	    length.tv_sec > INT32_MAX)
		return 0;
	return began_at + length.tv_sec * NS_PER_SECOND + length.tv_nsec;
}

static bool was_interrupted(long result)
{
	return result == -EINTR || (result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK);
}

static void end_call(struct call_repair *repair, uint32_t tid, register_set *registers, long result)
{
	registers_end_call(registers, result);
	registers_set(tid, registers);
	*repair = (struct call_repair){0};
}

static bool restart(struct call_repair *repair, uint32_t tid, register_set *registers, long result,
		    uint64_t now)
{
	struct system_call call = registers_system_call(registers);
	const struct timed_wait *wait = find_timed_wait(call.number);
	repair->state = CALL_RESTARTS;
	repair->began_at = repair->began_at ?: now;
	repair->deadline = wait ? find_deadline(tid, &call, wait, repair->began_at) : 0;
	// That wait was over when we came, so the thread has only just begun this one.
	if (repair->deadline && repair->deadline <= repair->interrupted_at) {
		repair->deadline += now - repair->began_at;
		repair->began_at = now;
	}
	if (repair->deadline && now >= repair->deadline) {
		end_call(repair, tid, registers, wait->result);
		return false;
	}
	if (result != -EINTR)
		return false;
	repair->blind_restarts += !wait && call.number != SYS_semop;
	registers_set_result(registers, -ERESTARTNOHAND);
	registers_set(tid, registers);
	return true;
}

/* False if nothing is left to do. */
static bool start_next_step(struct call_repair *repair, uint32_t tid)
{
	struct system_call call = registers_system_call(&repair->original);
	struct transfer_step step = {.call = call};
	repair->done = transfer_close_gaps(tid, &call, repair->done);
	repair->is_peek = transfer_is_cut_peek(tid, &call, repair->done);
	if (!repair->is_peek && !transfer_next_step(tid, &call, repair->done, &step))
		return false;
	register_set registers = repair->original;
	registers_make_call(&registers, &step.call);
	registers_set(tid, &registers);
	repair->state = CALL_FINISHING;
	repair->length_addr = step.length_addr;
	return true;
}

/* False if the step moved nothing, and so has met the end of a file, an error or a full buffer. */
static bool add_step(struct call_repair *repair, uint32_t tid, long result)
{
	if (result <= 0 || (repair->is_peek && (uint64_t)result <= repair->done))
		return was_interrupted(result);
	unsigned length;
	if (!repair->length_addr) {
		repair->done = result + (repair->is_peek ? 0 : repair->done);
		return true;
	}
	if (!tracee_read(tid, repair->length_addr, &length, sizeof(length)))
		return false;
	length += result;
	return tracee_write(tid, repair->length_addr, &length, sizeof(length));
}

bool call_repair_at_stop(struct call_repair *repair, uint32_t tid, register_set *registers,
			 uint64_t now)
{
	struct stopped_thread thread = registers_describe(registers);
	if (repair->state == CALL_FINISHING) {
		// Without a call, it has yet to begin the step.
		if (thread.syscall >= 0 &&
		    !(add_step(repair, tid, thread.syscall_result) && start_next_step(repair, tid)))
			call_repair_give_up(repair, tid);
		return false;
	}
	// A close that was interrupted has closed all the same.
	if (thread.syscall >= 0 && thread.syscall != SYS_close &&
	    was_interrupted(thread.syscall_result))
		return restart(repair, tid, registers, thread.syscall_result, now);
	// Between a restart and the call, it is back in user code for one instruction.
	if (thread.syscall < 0 && repair->state == CALL_RESTARTS)
		return false;
	*repair = (struct call_repair){.original = *registers, .done = thread.syscall_result};
	if (thread.syscall >= 0 && thread.syscall_result > 0)
		start_next_step(repair, tid);
	return false;
}

void call_repair_give_up(struct call_repair *repair, uint32_t tid)
{
	if (repair->state == CALL_FINISHING)
		end_call(repair, tid, &repair->original, (long)repair->done);
	*repair = (struct call_repair){0};
}

bool call_repair_needs_tracer(const struct call_repair *repair, uint64_t now)
{
	return repair->state == CALL_FINISHING ||
	       (repair->deadline && now > repair->began_at + unnoticed_delay_ns);
}
