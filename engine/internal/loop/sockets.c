/* The bandwidth and latency loops of sockets. */
#include "sockets.h"

#include <errno.h>
#include <sys/socket.h>

#include "pingpong.h"

/* A message's first byte tells the receiver whether it belongs to the warm-up. */
enum {
	MEASURED,
	WARM_UP
};

/* Returns the bytes moved, 0 when the call would block, or -1 after recording the failure. */
INLINE ssize_t outcome(struct meter *meter, ssize_t moved)
{
	if (likely(moved > 0))
		return moved;
	if (moved < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	meter_fail(meter, FAILED_SOCKET, moved ? errno : ECONNRESET);
	return -1;
}

INLINE ssize_t transmit(struct meter *meter, int fd, const uint8_t *from, uint64_t length)
{
	return outcome(meter, send(fd, from, length, MSG_DONTWAIT | MSG_NOSIGNAL));
}

INLINE ssize_t collect(struct meter *meter, int fd, uint8_t *into, uint64_t length)
{
	return outcome(meter, recv(fd, into, length, MSG_DONTWAIT));
}

static void sleep_until_ready(struct sockets *sockets, struct meter *meter, short events)
{
	unsigned int count = 0;

	for (uint32_t i = 0; i < sockets->count; i++) {
		const struct connection *connection = &sockets->connections[i];

		if (connection->messages < connection->limit)
			sockets->waits[count++] = (struct pollfd){connection->fd, events, 0};
	}
	meter_sleep(meter, sockets->waits, count, NEVER);
}

/* Offers the rest of the current message. Returns whether any of it was taken. */
static bool push(struct sockets *sockets, struct meter *meter, struct connection *connection)
{
	if (!connection->begun_ns)
		connection->begun_ns = clock_ns();
	ssize_t moved = transmit(meter, connection->fd, sockets->buffer + connection->position,
				 sockets->size - connection->position);

	if (moved <= 0)
		return false;
	meter->own.totals.activity++;
	connection->position += moved;
	if (connection->position == sockets->size) {
		uint64_t now_ns = clock_ns();

		meter_record(meter, now_ns - connection->begun_ns);
		meter_count(meter, 1, now_ns, now_ns);
		connection->position = connection->begun_ns = 0;
		connection->messages++;
	}
	return true;
}

static void stream(struct sockets *sockets, struct meter *meter)
{
	for (bool busy = true; busy && !meter_failed(meter) && !meter_stopped(meter);) {
		bool ending = !meter_tick(meter, clock_ns()), moved = false;

		busy = false;
		for (uint32_t i = 0; i < sockets->count; i++) {
			struct connection *connection = &sockets->connections[i];

			if (ending)
				connection->limit =
					connection->messages + (connection->position > 0);
			if (connection->messages == connection->limit)
				continue;
			busy = true;
			moved |= push(sockets, meter, connection);
		}
		if (busy && !moved)
			sleep_until_ready(sockets, meter, POLLOUT);
	}
}

void socket_stream(struct sockets *sockets, struct meter *meter)
{
	meter_start(meter);
	do {
		bool rehearsing = meter->phase == REHEARSING;

		sockets->buffer[0] = rehearsing ? WARM_UP : MEASURED;
		for (uint32_t i = 0; i < sockets->count; i++)
			sockets->connections[i] =
				(struct connection){.fd = sockets->connections[i].fd,
						    .limit = rehearsing ? NEVER : meter->limit};
		stream(sockets, meter);
	} while (meter_rehearsed(meter));
}

/* Returns how many measured messages end in the length bytes that have just been received. */
static uint64_t tally(const struct sockets *sockets, struct connection *connection, uint64_t length)
{
	uint64_t start = 0;

	if (unlikely(!connection->counting)) {
		start = (sockets->size - connection->position) % sockets->size;
		while (start < length && sockets->buffer[start] == WARM_UP)
			start += sockets->size;
		if (start >= length) {
			connection->position = (connection->position + length) % sockets->size;
			return 0;
		}
		connection->counting = true;
		connection->position = 0;
	}
	uint64_t bytes = connection->position + length - start;

	connection->position = bytes % sockets->size;
	return bytes / sockets->size;
}

void socket_receive(struct sockets *sockets, struct meter *meter)
{
	uint64_t now_ns = clock_ns();

	meter_await(meter);
	while (!meter_failed(meter) && meter_tick(meter, now_ns)) {
		uint64_t messages = 0, since_ns = now_ns;
		bool moved = false;

		for (uint32_t i = 0; i < sockets->count; i++) {
			struct connection *connection = &sockets->connections[i];
			ssize_t length =
				collect(meter, connection->fd, sockets->buffer, sockets->capacity);

			if (length <= 0)
				continue;
			moved = true;
			meter->own.totals.activity++;
			messages += tally(sockets, connection, length);
		}
		if (!moved)
			sleep_until_ready(sockets, meter, POLLIN);
		now_ns = clock_ns();
		if (messages)
			meter_count(meter, messages, since_ns, now_ns);
	}
}

/* Latency tests spin: waking a sleeping thread would be most of what they measure. */
INLINE bool move_whole(const struct sockets *sockets, struct meter *meter, const bool sending)
{
	int fd = sockets->connections->fd;

	for (uint64_t position = 0; position < sockets->size;) {
		uint8_t *rest = sockets->buffer + position;
		uint64_t length = sockets->size - position;
		ssize_t moved = sending ? transmit(meter, fd, rest, length)
					: collect(meter, fd, rest, length);

		if (moved < 0 || (!moved && !meter_spin(meter)))
			return false;
		position += moved;
	}
	return true;
}

INLINE bool send_message(void *path, struct meter *meter, uint64_t sequence)
{
	(void)sequence;
	return move_whole(path, meter, true);
}

INLINE bool await_message(void *path, struct meter *meter, uint64_t sequence)
{
	(void)sequence;
	return move_whole(path, meter, false);
}

void socket_ping(struct sockets *sockets, struct meter *meter)
{
	ping(sockets, meter, send_message, await_message);
}

void socket_echo(struct sockets *sockets, struct meter *meter)
{
	echo(sockets, meter, send_message, await_message);
}
