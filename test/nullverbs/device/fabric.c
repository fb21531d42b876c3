/*
 * Requests between processes. Each has a socket in the folder that NULLVERBS_FABRIC names, called
 * after its block of numbers, and a file beside it that holds the data of its current request.
 */
#include "transfer.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	PROBE_MS = 50,
	MOST_PROBES = 200
};

/* The pointers in these copies mean nothing to the process that gets them. */
struct letter {
	uint64_t serial;
	bool is_answer;
	enum ibv_wc_status status;
	uint16_t lid;
	struct queue_pair from;
	struct request request;
};

static const char *joined;
static int inbox = -1, folder = -1, outgoing = -1;
static uint64_t last_serial;
static struct span window;

/* By way of the descriptor, since the folder's own path may be too long for a socket's. */
static struct sockaddr_un address_of(uint32_t block, const char *suffix)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	(void)snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%u%s", folder,
		       block, suffix);
	return address;
}

static bool send_letter(uint32_t block, const struct letter *letter, size_t size)
{
	struct sockaddr_un to = address_of(block, "");
	return sendto(inbox, letter, size, MSG_DONTWAIT, (struct sockaddr *)&to, sizeof(to)) >= 0;
}

static void answer(struct letter *letter)
{
	uint32_t block = letter->from.number / MAX_QUEUE_PAIRS;
	uint64_t length = letter->request.length;
	int file = open(address_of(block, ".data").sun_path, O_RDWR | O_CLOEXEC);
	void *data = mmap(NULL, length + 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	close(file);
	letter->from.device = device_with_lid(letter->lid);
	letter->status = IBV_WC_RETRY_EXC_ERR;
	if (data != MAP_FAILED && letter->from.device)
		letter->status =
			deliver_here(&(struct transfer){.from = &letter->from,
							.request = &letter->request,
							.local = single_span(data, length)});
	if (data != MAP_FAILED)
		munmap(data, length + 1);
	letter->is_answer = true;
	send_letter(block, letter, sizeof(*letter));
}

/* Answers the requests that have come, and returns true at the answer to this process's latest. */
static bool read_inbox(struct letter *letter)
{
	for (ssize_t size = 0; size >= 0;) {
		size = recv(inbox, letter, sizeof(*letter), MSG_DONTWAIT);
		if (size == sizeof(*letter) && !letter->is_answer)
			answer(letter);
		else if (size == sizeof(*letter) && letter->serial == last_serial)
			return true;
	}
	return false;
}

static void *serve(void *unused)
{
	for (struct letter letter;;) {
		poll(&(struct pollfd){.fd = inbox, .events = POLLIN}, 1, -1);
		LOCKED;
		read_inbox(&letter);
	}
	return unused;
}

static void leave_fabric(void)
{
	if (window.start)
		munmap(window.start, window.length);
	window = (struct span){0};
	close(folder);
	close(outgoing);
}

void join_fabric(void)
{
	if (!settings.fabric || settings.fast || (joined && strcmp(joined, settings.fabric) == 0))
		return;
	leave_fabric();
	folder = open(settings.fabric, O_DIRECTORY | O_CLOEXEC);
	outgoing =
		open(address_of(own_block(), ".data").sun_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct sockaddr_un own = address_of(own_block(), "");
	int fresh = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	unlink(own.sun_path);
	if (outgoing < 0 || bind(fresh, (struct sockaddr *)&own, sizeof(own))) {
		perror("nullverbs: NULLVERBS_FABRIC");
		_Exit(2);
	}
	if (joined) {
		/* This wakes the thread, which then finds the new socket under the old number. */
		shutdown(inbox, SHUT_RDWR);
		dup2(fresh, inbox);
		fcntl(inbox, F_SETFD, FD_CLOEXEC);
		close(fresh);
	} else {
		inbox = fresh;
		start_thread(serve);
	}
	joined = settings.fabric;
}

static struct spans open_window(uint64_t length)
{
	if (length >= window.length) {
		if (window.start)
			munmap(window.start, window.length);
		window.length = length + 1;
		window.start =
			mmap(NULL, window.length, PROT_READ | PROT_WRITE, MAP_SHARED, outgoing, 0);
		if (window.start == MAP_FAILED || ftruncate(outgoing, (off_t)window.length))
			abort();
	}
	return single_span(window.start, length);
}

/* The lock stays held, so this answers requests while it waits: the peer may be waiting too. */
static enum ibv_wc_status await_answer(uint32_t block)
{
	struct letter letter;
	for (int probes = 0; !read_inbox(&letter);) {
		if (poll(&(struct pollfd){.fd = inbox, .events = POLLIN}, 1, PROBE_MS) != 0)
			continue;
		/* An empty letter finds out whether the process still lives. */
		if ((!send_letter(block, NULL, 0) && errno != EAGAIN) || ++probes == MOST_PROBES)
			return IBV_WC_RETRY_EXC_ERR;
	}
	return letter.status;
}

enum ibv_wc_status hand_over(struct transfer *transfer, uint32_t block)
{
	const struct spans *local = &transfer->local;
	bool fetching = fetches(transfer->request->wr.opcode);
	struct spans shared = open_window(local->length);
	struct letter letter = {.serial = ++last_serial,
				.lid = transfer->from->device->lid,
				.from = *transfer->from,
				.request = *transfer->request};
	if (!fetching)
		copy_spans(&shared, 0, local, local->length);
	if (!send_letter(block, &letter, sizeof(letter)))
		return IBV_WC_RETRY_EXC_ERR;
	enum ibv_wc_status status = await_answer(block);
	if (fetching && status == IBV_WC_SUCCESS)
		copy_spans(local, 0, &shared, local->length);
	return status;
}

void hand_to_all(struct transfer *transfer)
{
	DIR *list = settings.fabric ? opendir(settings.fabric) : NULL;
	if (!list)
		return;
	for (const struct dirent *entry = readdir(list); entry; entry = readdir(list)) {
		char *end = NULL;
		uint32_t block = strtoul(entry->d_name, &end, 10);
		if (!*end && block != own_block())
			hand_over(transfer, block);
	}
	closedir(list);
}
