/* What another thread's descriptor leads to, as far as that decides why a transfer came back short.
 */
#pragma once

#include <stdint.h>

enum descriptor_kind {
	DESCRIPTOR_OTHER, // a file, or a device with rules of its own
	DESCRIPTOR_PIPE,
	DESCRIPTOR_NETWORK_STREAM,
	DESCRIPTOR_UNIX_STREAM,
	DESCRIPTOR_TERMINAL,
	DESCRIPTOR_ENDLESS, // /dev/zero, /dev/urandom and the like
};

enum descriptor_kind descriptor_kind_of(uint32_t tid, int fd);
