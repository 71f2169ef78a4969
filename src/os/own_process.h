/* What the recorder changes about its own process, and never about the program's. */
#pragma once

/* Keeps our files from landing on a closed descriptor 0, 1 or 2, where messages
 * would go into them. The program still finds those descriptors closed. */
void own_process_fill_closed_streams(void);

/* After the program has been forked: more open files, and prompt wake-ups. */
void own_process_prepare_to_record(void);

/* Lets go of all inherited descriptors but standard error, so that a pipe ends, and a lock is
 * freed, when the program closes it. */
void own_process_give_up_streams(void);

/* For a helper that we have forked. */
void own_process_close_all_but(int kept_fd);
