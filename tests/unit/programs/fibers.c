/* Runs a fiber that yields twice. It is made in one of the ways that libraries have:
 *
 * UCONTEXT    makecontext
 * BOOST       Boost.Context
 * MARK        a switch in assembly, and this word as the entry's return address
 * TRAMPOLINE  the same switch, and assembly at the very top of the stack that calls the entry
 * STARTER     the same switch, and assembly that moves to the stack and calls the entry
 *
 * With EMPTY_TABLES the assembly has tables that say nothing. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#define STACK_SIZE (256 << 10)
#define SEPARATE __attribute__((noinline))

static volatile int progress;
static void body(void);

#if defined(UCONTEXT)

static ucontext_t outside, inside;

static void make(char *stack)
{
	getcontext(&inside);
	inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
	makecontext(&inside, body, 0);
}

#define resume() swapcontext(&outside, &inside)
#define yield() swapcontext(&inside, &outside)

#elif defined(BOOST)

struct transfer {
	void *context, *data;
};

struct transfer jump_fcontext(void *context, void *data);
void *make_fcontext(void *top, size_t size, void (*entry)(struct transfer));

static void *other;

/* The way to the body leads through a pointer, as that to a case or a catch block does. */
static void entry(struct transfer from)
{
	void *volatile places[] = {&&run, &&end};

	other = from.context;
	goto *places[0];
run:
	body();
end:
	progress = (int)(uintptr_t)from.context;
}

static void make(char *stack)
{
	other = make_fcontext(stack + STACK_SIZE, STACK_SIZE, entry);
}

#define resume() (other = jump_fcontext(other, NULL).context)
#define yield() resume()

#else

#ifndef MARK
#define MARK 0
#endif

#ifdef EMPTY_TABLES
#define TABLE(directive) directive "\n"
#else
#define TABLE(directive)
#endif

#define FUNCTION(name, code)                                                   \
	__asm__(".pushsection .text\n" name ":\n" TABLE(".cfi_startproc") code \
		"\n" TABLE(".cfi_endproc") ".popsection")

#define SAVE ".irp r, rbp, rbx, r12, r13, r14, r15; push %\\r; .endr; mov %rsp, (%rdi)\n"
#define RESTORE "mov (%rsi), %rsp; .irp r, r15, r14, r13, r12, rbx, rbp; pop %\\r; .endr\n"

FUNCTION("transfer", SAVE RESTORE "ret");
FUNCTION("trampoline", "mov %r12, %rdi; call *%rbx; ud2");
FUNCTION("start_on", SAVE "mov %rsi, %rsp; call *%rdx; ud2");

void start_on(uintptr_t **from, char *top, void (*entry)(void));
void transfer(uintptr_t **from, uintptr_t **to);
__attribute__((visibility("hidden"))) void trampoline(void);

static uintptr_t *outside, *inside;

#define resume() transfer(&outside, &inside)
#define yield() transfer(&inside, &outside)

__attribute__((used)) static void finish(void)
{
	progress = -1;
	yield();
}

static void entry(void)
{
	body();
	abort();
}

static void make(char *stack)
{
	inside = (uintptr_t *)(stack + STACK_SIZE);
#if defined(STARTER)
	start_on(&outside, stack + STACK_SIZE, entry);
	return;
#elif defined(TRAMPOLINE)
	*--inside = (uintptr_t)trampoline;
#else
	*--inside = (uintptr_t)MARK;
	*--inside = (uintptr_t)entry;
#endif
	inside -= 6;
	inside[4] = (uintptr_t)entry;
}

#endif

SEPARATE static void work(void)
{
	for (progress = 0; progress < 200;)
		progress++;
}

SEPARATE static void body(void)
{
	for (int i = 0; i < 10; i++) {
		work();
		yield();
	}
}

int main(void)
{
	// Nothing above the stack can be read.
	char *stack = mmap(NULL, 2 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(stack, STACK_SIZE, PROT_READ | PROT_WRITE);

	__asm__ volatile(".byte 0xcd, 3");
	make(stack);
	resume();
	resume();
	__asm__ volatile(".byte 0xcd, 3");
	return 0;
}
