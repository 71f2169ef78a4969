/* What the recorder changes about its own process, and never about the program's. */
#pragma once

/* Keeps our files from landing on a closed descriptor 0, 1 or 2, where messages
 * would go into them. The program still finds those descriptors closed. */
void own_process_fill_closed_streams(void);

/* After the program has been forked: more open files and locked memory, and prompt wake-ups. */
void own_process_prepare_to_record(void);

/* Lets go of all inherited descriptors but standard error, so that a pipe ends, and a lock is
 * freed, when the program closes it. */
void own_process_give_up_streams(void);

/* For a helper that we have forked: blocks all signals, closes all but two descriptors, and takes a
 * name that `pkill sonde` does not match. */
void own_process_become_helper(const char *name, int kept_fd, int other_kept_fd);

/* Ends this process by a signal, without a core file. It returns if the signal cannot do that. */
void own_process_die_of(int signal);
