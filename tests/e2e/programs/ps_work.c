/* Work of known size for psrun, chosen by the first argument. With -DPLUGIN or -DHELPER it is one
 * of the two libraries that "plugin" opens. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

void in_helper(void);
void in_plugin(void);

#if defined(HELPER)
void in_helper(void)
{
	SPIN(0.1);
}
#elif defined(PLUGIN)
void in_plugin(void)
{
	SPIN(0.1);
	in_helper();
}
#else
static void touch_pages(size_t count)
{
	size_t size = count * 4096;
	char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		pages[at] = 1;
}

NOINLINE static void heavy(void)
{
	touch_pages(3000);
	SPIN(0.3); // the hot line
}

NOINLINE static void *light(void *unused)
{
	touch_pages(1000);
	SPIN(0.1);
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	if (strcmp(mode, "thread") == 0) {
		pthread_t thread;
		pthread_create(&thread, NULL, light, NULL);
		pthread_join(thread, NULL);
	} else if (strcmp(mode, "fork") == 0) {
		if (fork() == 0)
			_exit(light(NULL) != NULL);
		wait(NULL);
	} else if (strcmp(mode, "plugin") == 0) {
		void *plugin = dlopen("./libplugin.so", RTLD_NOW);
		((void (*)(void))dlsym(plugin, "in_plugin"))();
		dlclose(plugin);
	} else if (strcmp(mode, "sleep") == 0) {
		usleep(300000);
	} else {
		light(NULL);
	}
	heavy();
	if (strcmp(mode, "crash") == 0)
		raise(SIGKILL);
	return 0;
}
#endif
