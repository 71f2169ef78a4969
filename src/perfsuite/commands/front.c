#include "perfsuite/commands/front.h"

#include "base/log.h"
#include "base/text/text.h"
#include "cli/framework/console.h"
#include "perfsuite/config.h"

static const struct option_spec *find_valued(const struct command *command, const char *name,
					     char letter)
{
	for (const struct option_spec *spec = command->groups->options; spec->name; spec++)
		if (option_needs_value(spec) &&
		    (name ? text_equal(spec->name, name) : spec->letter == letter))
			return spec;
	return NULL;
}

static const struct refusal *find_refusal(const struct refusal *refusals, const char *option)
{
	size_t length = strcspn(option, "=");
	for (; refusals && refusals->name; refusals++)
		if (strlen(refusals->name) == length &&
		    strncmp(refusals->name, option, length) == 0)
			return refusals;
	return NULL;
}

/* Looks at the options in one word, and says whether the next word is a value. */
static bool scan_word(const struct command *command, const struct refusal *refusals,
		      const char *word, const struct refusal **found)
{
	if (word[1] == '-') {
		*found = find_refusal(refusals, word);
		return find_valued(command, word + 2, 0);
	}
	for (word++; *word && !*found; word++) {
		if (find_valued(command, NULL, *word))
			return !word[1];
		*found = find_refusal(refusals, (char[]){'-', *word, '\0'});
	}
	return false;
}

static int refuse(const struct command *command, const struct refusal *refusal)
{
	AUTO(error_free)
	struct error *err =
		error_new(ERROR_USAGE, "%s is not supported; %s", refusal->name, refusal->instead);
	console_message(err->message);
	return command->runs_program ? EXIT_STATUS_OWN_FAILURE : EXIT_STATUS_USAGE;
}

int front_main(const struct command *command, const struct refusal *refusals, int argc, char **argv)
{
	for (int i = 1; i < argc && !text_equal(argv[i], "--"); i++) {
		const struct refusal *found = NULL;
		if (*argv[i] == '-')
			i += scan_word(command, refusals, argv[i], &found);
		else if (command->runs_program)
			break;
		if (found)
			return refuse(command, found);
	}
	return command_main(command, argc, argv);
}

void front_apply_debug_level(void)
{
	if (!log_enabled(ps_debug_level()))
		log_configure(console_message, ps_debug_level());
}
