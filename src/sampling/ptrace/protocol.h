/* What the recorder and the tracer's process say to each other, one message a packet. */
#pragma once

#include "arch/registers.h"

enum request_kind {
	REQUEST_STOP,	    // a running thread; it gets one reply
	REQUEST_FIRST_STOP, // the same, for a program that waits to start and must stay traced
	REQUEST_RELEASE,    // a thread that has been read
	REQUEST_WAITING,    // says since when a thread is blocked, for its time-out
};

struct tracer_request {
	enum request_kind kind;
	uint32_t pid, tid;
	uint64_t since,
		runs; // of REQUEST_WAITING: it is the same wait while schedstat has that count
};

enum reply_kind {
	REPLY_STOPPED,
	REPLY_SAME_CALL, // it is still finishing the transfer in which it was last stopped
	REPLY_NOT_NOW,
	REPLY_NOT_ALLOWED,
	// Stopping it could disturb another thread:
	REPLY_UNSAFE_CHILDREN, // one that is not the main thread has children
	REPLY_UNSAFE_WAIT,     // one is in a wait whose time-out we cannot see
};

struct tracer_reply {
	enum reply_kind kind;
	uint32_t tid;
	// For REPLY_STOPPED.
	struct stopped_thread thread;
	uint64_t held_until; // it runs on by then, released or not
	bool is_finishing_call;
};
