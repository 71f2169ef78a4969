#include "sampling/ptrace/transfer.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/macros.h"
#include "sampling/ptrace/descriptor_kind.h"
#include "sampling/ptrace/tracee_io.h"

enum { LARGEST_TRANSFER = 0x7ffff000 }; // the kernel moves no more in one call

struct span {
	uint64_t addr, size;
};

static bool rest_of_buffer(uint64_t addr, uint64_t size, uint64_t done, struct span *out)
{
	size = MIN(size, LARGEST_TRANSFER);
	*out = (struct span){addr + done, size - done};
	return done < size;
}

/* What is left of the first piece that is not whole. */
static bool rest_of_vector(uint32_t tid, uint64_t addr, uint64_t count, uint64_t done,
			   struct span *out)
{
	struct iovec pieces[IOV_MAX];
	if (count > IOV_MAX || done >= LARGEST_TRANSFER ||
	    !tracee_read(tid, addr, pieces, count * sizeof(*pieces)))
		return false;
	uint64_t room = LARGEST_TRANSFER - done;
	for (size_t i = 0; i < count; done -= pieces[i++].iov_len)
		if (rest_of_buffer((uintptr_t)pieces[i].iov_base, pieces[i].iov_len, done, out)) {
			out->size = MIN(out->size, room);
			return true;
		}
	return false;
}

static bool rest_of_message(uint32_t tid, uint64_t addr, uint64_t done, struct span *out)
{
	struct msghdr header;
	return tracee_read(tid, addr, &header, sizeof(header)) &&
	       rest_of_vector(tid, (uintptr_t)header.msg_iov, header.msg_iovlen, done, out);
}

static bool is_stream(enum descriptor_kind kind)
{
	return kind == DESCRIPTOR_NETWORK_STREAM || kind == DESCRIPTOR_UNIX_STREAM;
}

/* The kernel has overwritten the size of the room for them, so a further call would drop them. */
static bool may_bring_descriptors(uint32_t tid, uint64_t fd, uint64_t message_addr)
{
	struct msghdr header;
	return tracee_read(tid, message_addr, &header, sizeof(header)) && header.msg_control &&
	       descriptor_kind_of(tid, (int)fd) == DESCRIPTOR_UNIX_STREAM;
}

/* Addresses and ancillary data went with the first part. A partial send never raises SIGPIPE. */
static bool send_rest(uint32_t tid, uint64_t fd, struct span rest, uint64_t flags,
		      struct system_call *out)
{
	enum descriptor_kind kind = descriptor_kind_of(tid, (int)fd);
	flags = (flags & ~(uint64_t)(MSG_FASTOPEN | MSG_ZEROCOPY)) | MSG_NOSIGNAL;
	*out = (struct system_call){is_stream(kind) ? SYS_sendto : SYS_write,
				    {fd, rest.addr, rest.size, flags}};
	return kind != DESCRIPTOR_OTHER;
}

static bool receive_rest(uint32_t tid, uint64_t fd, struct span rest, uint64_t flags,
			 struct system_call *out)
{
	*out = (struct system_call){SYS_recvfrom,
				    {fd, rest.addr, rest.size, flags & ~(uint64_t)MSG_WAITFORONE}};
	return flags & MSG_WAITALL && !(flags & MSG_PEEK) &&
	       is_stream(descriptor_kind_of(tid, (int)fd));
}

static bool read_rest(uint32_t tid, uint64_t fd, struct span rest, struct system_call *out)
{
	*out = (struct system_call){SYS_read, {fd, rest.addr, rest.size}};
	return descriptor_kind_of(tid, (int)fd) == DESCRIPTOR_ENDLESS;
}

/* For the calls that move their own offsets, whose count is argument `at`. */
static bool shorten(struct system_call *call, unsigned at, uint64_t done)
{
	struct span rest;
	bool is_left = rest_of_buffer(0, call->arguments[at], done, &rest);
	call->arguments[at] = rest.size;
	return is_left;
}

/* sendmmsg and recvmmsg count messages, of which the last may itself be partly done. */
static bool rest_of_messages(uint32_t tid, const struct system_call *call, uint64_t done,
			     struct transfer_step *out)
{
	const uint64_t *given = call->arguments;
	uint64_t last = given[1] + (done - 1) * sizeof(struct mmsghdr),
		 count = MIN((unsigned)given[2], IOV_MAX);
	uint64_t length_addr = last + offsetof(struct mmsghdr, msg_len);
	unsigned length;
	struct span rest;
	if (tracee_read(tid, length_addr, &length, sizeof(length)) &&
	    rest_of_message(tid, last, length, &rest) &&
	    (call->number == SYS_sendmmsg || !may_bring_descriptors(tid, given[0], last)) &&
	    (call->number == SYS_sendmmsg ? send_rest : receive_rest)(tid, given[0], rest, given[3],
								      &out->call)) {
		out->length_addr = length_addr;
		return true;
	}
	out->call = *call;
	out->call.arguments[1] = last + sizeof(struct mmsghdr);
	out->call.arguments[2] = count - done;
	if (call->number == SYS_recvmmsg && given[3] & MSG_WAITFORONE)
		out->call.arguments[3] |= MSG_DONTWAIT;
	// One with a time-out is meant to return what it has.
	return done < count && (call->number == SYS_sendmmsg || !given[4]);
}

bool transfer_next_step(uint32_t tid, const struct system_call *call, uint64_t done,
			struct transfer_step *out)
{
	const uint64_t *given = call->arguments;
	struct system_call *next = &out->call;
	struct span rest;
	*out = (struct transfer_step){.call = *call};
	switch (call->number) {
	case SYS_write:
	case SYS_pwrite64:
		return rest_of_buffer(given[1], given[2], done, &rest) &&
		       send_rest(tid, given[0], rest, 0, next);
	case SYS_pwritev2:
		if (given[5] & RWF_NOWAIT)
			return false;
		__attribute__((fallthrough));
	case SYS_writev:
	case SYS_pwritev:
		return rest_of_vector(tid, given[1], given[2], done, &rest) &&
		       send_rest(tid, given[0], rest, 0, next);
	case SYS_sendto:
		return rest_of_buffer(given[1], given[2], done, &rest) &&
		       send_rest(tid, given[0], rest, given[3], next);
	case SYS_sendmsg:
		return rest_of_message(tid, given[1], done, &rest) &&
		       send_rest(tid, given[0], rest, given[2], next);
	case SYS_read:
	case SYS_pread64:
		return rest_of_buffer(given[1], given[2], done, &rest) &&
		       read_rest(tid, given[0], rest, next);
	case SYS_readv:
	case SYS_preadv:
	case SYS_preadv2:
		return rest_of_vector(tid, given[1], given[2], done, &rest) &&
		       read_rest(tid, given[0], rest, next);
	case SYS_recvfrom:
		return rest_of_buffer(given[1], given[2], done, &rest) &&
		       receive_rest(tid, given[0], rest, given[3], next);
	case SYS_recvmsg:
		return rest_of_message(tid, given[1], done, &rest) &&
		       !may_bring_descriptors(tid, given[0], given[1]) &&
		       receive_rest(tid, given[0], rest, given[2], next);
	case SYS_sendmmsg:
	case SYS_recvmmsg:
		return rest_of_messages(tid, call, done, out);
	case SYS_getrandom:
		next->arguments[0] += done;
		return shorten(next, 1, done);
	case SYS_sendfile:
		// Into a pipe it moves what fits, and does not wait for more room.
		return shorten(next, 3, done) &&
		       descriptor_kind_of(tid, (int)given[0]) != DESCRIPTOR_PIPE;
	case SYS_splice:
		// Out of a pipe it moves what is there, and does not wait for more.
		next->arguments[5] |= SPLICE_F_NONBLOCK;
		return shorten(next, 4, done) &&
		       descriptor_kind_of(tid, (int)given[2]) != DESCRIPTOR_PIPE;
	case SYS_copy_file_range:
		return shorten(next, 4, done);
	default:
		return false;
	}
}

bool transfer_is_cut_peek(uint32_t tid, const struct system_call *call, uint64_t done)
{
	const uint64_t *given = call->arguments;
	uint64_t flags = given[call->number == SYS_recvfrom ? 3 : 2];
	struct span rest;
	bool is_short = call->number == SYS_recvfrom
				? rest_of_buffer(given[1], given[2], done, &rest)
				: call->number == SYS_recvmsg && flags & MSG_PEEK &&
					  rest_of_message(tid, given[1], done, &rest);
	return is_short && flags & MSG_PEEK &&
	       receive_rest(tid, given[0], rest, flags & ~(uint64_t)MSG_PEEK,
			    &(struct system_call){0});
}

static bool rest_of_room(uint32_t tid, const struct mmsghdr *message, uint64_t used,
			 struct span *out)
{
	return rest_of_vector(tid, (uintptr_t)message->msg_hdr.msg_iov, message->msg_hdr.msg_iovlen,
			      used, out);
}

uint64_t transfer_close_gaps(uint32_t tid, const struct system_call *call, uint64_t done)
{
	const uint64_t *given = call->arguments;
	struct mmsghdr messages[IOV_MAX], *last = messages;
	if (call->number != SYS_recvmmsg || done > IOV_MAX ||
	    !receive_rest(tid, given[0], (struct span){0}, given[3], &(struct system_call){0}) ||
	    !tracee_read(tid, given[1], messages, done * sizeof(*messages)))
		return done;
	// Ancillary data ends a message in any case, and belongs with its bytes.
	for (size_t i = 0; i < done; i++)
		if (messages[i].msg_hdr.msg_controllen)
			return done;
	bool has_moved = false;
	for (struct mmsghdr *from = messages + 1; from < messages + done; from++) {
		uint64_t length = from->msg_len, taken = 0;
		from->msg_len = 0;
		for (struct span room, source;
		     taken < length && last <= from && rest_of_room(tid, from, taken, &source);) {
			if (!rest_of_room(tid, last, last->msg_len, &room)) {
				last++;
				continue;
			}
			uint8_t block[1 << 16];
			size_t size = MIN(room.size, source.size);
			size = MIN(size, length - taken);
			size = MIN(size, sizeof(block));
			if (room.addr != source.addr && tracee_read(tid, source.addr, block, size))
				has_moved |= tracee_write(tid, room.addr, block, size);
			last->msg_len += size;
			taken += size;
		}
	}
	return has_moved && tracee_write(tid, given[1], messages, done * sizeof(*messages))
		       ? (uint64_t)(last - messages) + 1
		       : done;
}
