/*
 * A libfabric.so.1 that loads the real one from $REAL_LIBFABRIC, and commits the fault named in
 * $FABRIC_FAULT on each message of FAULTY_BYTES. Other sizes pass unharmed. It keeps one copy of
 * each table of operations, so a process can use only one provider.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	FAULTY_BYTES = 96,
	MOST_PIECES = 16
};

static struct {
	struct fi_ops_fabric fabric;
	struct fi_ops_domain domain;
	struct fi_ops_cq queue;
	struct fi_ops_msg msg;
	struct fi_ops_rma rma;
	struct fi_ops_atomic atomic;
} real, patched;

static void *library;
static const char *fault;
static size_t entry_size;
static uint8_t altered[FAULTY_BYTES + 1];

/* An inject that waits for the next poll, and a fetched value that is spoiled when it arrives. */
static struct {
	struct fid_ep *endpoint;
	const void *buffer;
	fi_addr_t peer;
} delayed;
static uint8_t *fetched;

__attribute__((constructor)) static void load(void)
{
	const char *folder = getenv("FABRIC_PROCESSES");

	library = dlopen(getenv("REAL_LIBFABRIC"), RTLD_NOW);
	fault = getenv("FABRIC_FAULT");
	if (!library || !fault || !folder)
		abort();
	char path[PATH_MAX];

	/* The test learns from these files which processes must end. */
	(void)snprintf(path, sizeof(path), "%s/%d", folder, getpid());
	close(creat(path, 0600));
}

#define REAL(name) ((__typeof__(&(name)))dlsym(library, #name))

static bool commits(const char *name, size_t size)
{
	return size == FAULTY_BYTES && strcmp(fault, name) == 0;
}

static ssize_t faulty_send(struct fid_ep *endpoint, const void *buffer, size_t size,
			   void *descriptor, fi_addr_t peer, void *context)
{
	while (commits("hang", size))
		pause();
	if (commits("crash", size))
		(void)raise(SIGSEGV);
	if (commits("corrupt", size)) {
		buffer = memcpy(altered, buffer, size);
		altered[41] ^= 1;
	}
	return real.msg.send(endpoint, buffer, size, descriptor, peer, context);
}

static ssize_t faulty_sendv(struct fid_ep *endpoint, const struct iovec *pieces, void **descriptors,
			    size_t count, fi_addr_t peer, void *context)
{
	struct iovec reversed[MOST_PIECES];
	size_t size = 0;

	for (size_t i = 0; i < count && count <= MOST_PIECES; i++) {
		reversed[count - 1 - i] = pieces[i];
		size += pieces[i].iov_len;
	}
	return real.msg.sendv(endpoint, commits("reorder", size) ? reversed : pieces, descriptors,
			      count, peer, context);
}

static ssize_t faulty_inject(struct fid_ep *endpoint, const void *buffer, size_t size,
			     fi_addr_t peer)
{
	if (!commits("uncopied", size))
		return real.msg.inject(endpoint, buffer, size, peer);
	delayed.endpoint = endpoint;
	delayed.buffer = buffer;
	delayed.peer = peer;
	return 0;
}

static ssize_t faulty_write(struct fid_ep *endpoint, const void *buffer, size_t size,
			    void *descriptor, fi_addr_t peer, uint64_t address, uint64_t key,
			    void *context)
{
	if (commits("overrun", size)) {
		buffer = memcpy(altered, buffer, size);
		altered[size++] = 0xff;
	}
	return real.rma.write(endpoint, buffer, commits("stale", size) ? 0 : size, descriptor, peer,
			      address, key, context);
}

static ssize_t faulty_read(struct fid_ep *endpoint, void *buffer, size_t size, void *descriptor,
			   fi_addr_t peer, uint64_t address, uint64_t key, void *context)
{
	return real.rma.read(endpoint, commits("stale", size) ? altered : buffer, size, descriptor,
			     peer, address, key, context);
}

/* The operation that is most easily taken for each. */
static enum fi_op mistaken(enum fi_op operation, size_t count)
{
	static const enum fi_op pairs[][2] = {
		{FI_MIN, FI_MAX},	    {FI_SUM, FI_PROD},		{FI_LOR, FI_LXOR},
		{FI_BOR, FI_BXOR},	    {FI_LAND, FI_BAND},		{FI_CSWAP, FI_CSWAP_NE},
		{FI_CSWAP_LE, FI_CSWAP_LT}, {FI_CSWAP_GE, FI_CSWAP_GT},
	};

	if (!commits("operation", count * sizeof(uint64_t)))
		return operation;
	for (size_t i = 0; i < sizeof(pairs) / sizeof(*pairs); i++)
		if (pairs[i][0] == operation || pairs[i][1] == operation)
			return pairs[i][pairs[i][0] == operation];
	return operation;
}

static ssize_t faulty_fetch(struct fid_ep *endpoint, const void *operand, size_t count,
			    void *descriptor, void *result, void *result_descriptor, fi_addr_t peer,
			    uint64_t address, uint64_t key, enum fi_datatype type,
			    enum fi_op operation, void *context)
{
	fetched = commits("fetched", count * sizeof(uint64_t)) ? result : NULL;
	return real.atomic.readwrite(endpoint, operand, count, descriptor, result,
				     result_descriptor, peer, address, key, type,
				     mistaken(operation, count), context);
}

static ssize_t faulty_compare(struct fid_ep *endpoint, const void *operand, size_t count,
			      void *descriptor, const void *compare, void *compare_descriptor,
			      void *result, void *result_descriptor, fi_addr_t peer,
			      uint64_t address, uint64_t key, enum fi_datatype type,
			      enum fi_op operation, void *context)
{
	return real.atomic.compwrite(endpoint, operand, count, descriptor, compare,
				     compare_descriptor, result, result_descriptor, peer, address,
				     key, type, mistaken(operation, count), context);
}

/* Each format of entry is a prefix of the next. */
static void spoil_entry(void *place)
{
	struct fi_cq_tagged_entry entry = {0};

	memcpy(&entry, place, entry_size);
	size_t size = entry.flags & FI_RECV ? entry.len : 0;

	entry.len -= commits("length", size);
	entry.tag += commits("tag", size);
	entry.data ^= commits("data", size);
	if (commits("flags", size))
		entry.flags &= ~FI_RECV;
	memcpy(place, &entry, entry_size);
}

static ssize_t faulty_poll(struct fid_cq *queue, void *entries, size_t count)
{
	if (delayed.buffer &&
	    !real.msg.inject(delayed.endpoint, delayed.buffer, FAULTY_BYTES, delayed.peer))
		delayed.buffer = NULL;
	ssize_t found = real.queue.read(queue, entries, count);

	for (ssize_t i = 0; i < found; i++)
		spoil_entry((uint8_t *)entries + i * entry_size);
	if (found > 0 && fetched) {
		*fetched ^= 1;
		fetched = NULL;
	}
	return found;
}

/* Points an object at a copy of its table. */
#define PATCH(table, pointer) (patched.table = real.table = *(pointer), (pointer) = &patched.table)

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes,
		      struct fid_cq **queue, void *context)
{
	static const size_t sizes[] = {
		[FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
		[FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
		[FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
		[FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry),
	};
	int code = real.domain.cq_open(domain, attributes, queue, context);

	if (code)
		return code;
	entry_size = sizes[attributes->format];
	PATCH(queue, (*queue)->ops);
	patched.queue.read = faulty_poll;
	return 0;
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint,
			 void *context)
{
	int code = real.domain.endpoint(domain, info, endpoint, context);

	if (code)
		return code;
	PATCH(msg, (*endpoint)->msg);
	PATCH(rma, (*endpoint)->rma);
	PATCH(atomic, (*endpoint)->atomic);
	patched.msg.send = faulty_send;
	patched.msg.sendv = faulty_sendv;
	patched.msg.inject = faulty_inject;
	patched.rma.write = faulty_write;
	patched.rma.read = faulty_read;
	patched.atomic.readwrite = faulty_fetch;
	patched.atomic.compwrite = faulty_compare;
	return 0;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
		       void *context)
{
	int code = real.fabric.domain(fabric, info, domain, context);

	if (code)
		return code;
	PATCH(domain, (*domain)->ops);
	patched.domain.cq_open = open_queue;
	patched.domain.endpoint = open_endpoint;
	return 0;
}

int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
	int code = REAL(fi_fabric)(attr, fabric, context);

	if (code)
		return code;
	PATCH(fabric, (*fabric)->ops);
	patched.fabric.domain = open_domain;
	return 0;
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
	       const struct fi_info *hints, struct fi_info **info)
{
	return REAL(fi_getinfo)(version, node, service, flags, hints, info);
}

struct fi_info *fi_dupinfo(const struct fi_info *info)
{
	return REAL(fi_dupinfo)(info);
}

void fi_freeinfo(struct fi_info *info)
{
	REAL(fi_freeinfo)(info);
}

const char *fi_strerror(int errnum)
{
	return REAL(fi_strerror)(errnum);
}
