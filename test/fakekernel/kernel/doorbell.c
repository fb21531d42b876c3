/*
 * Doorbells where every write counts. A card sees each one, but in plain memory the next would wipe
 * it out. The libraries take or drop a spin lock between any two, so the doorbells are read then.
 */
#include "kernel.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

int take_spin_lock(pthread_spinlock_t *spin) STRICT_REPLACES("pthread_spin_lock");
int drop_spin_lock(pthread_spinlock_t *spin) STRICT_REPLACES("pthread_spin_unlock");

static const uint64_t silent = UINT64_MAX;

static struct doorbell {
	_Atomic uint64_t *value;
	void (*heard)(uint32_t owner, uint64_t value);
	uint32_t owner;
} doorbells[4096];
static atomic_size_t count;

struct pages create_doorbell(void (*heard)(uint32_t owner, uint64_t value), uint32_t owner)
{
	if (count == COUNT(doorbells))
		die("too many doorbells");
	struct pages page = share_pages(sizeof(silent));
	doorbells[count] = (struct doorbell){page.memory, heard, owner};
	*doorbells[count].value = silent;
	count++;
	return page;
}

void hear_doorbells(void)
{
	for (size_t i = 0; i < count; i++)
		if (*doorbells[i].value != silent)
			doorbells[i].heard(doorbells[i].owner,
					   atomic_exchange(doorbells[i].value, silent));
}

/* A poller that finds nothing must not take the lock, or it would keep the card out. */
static void hear_if_rung(void)
{
	for (size_t i = 0; i < count; i++) {
		if (*doorbells[i].value != silent) {
			lock();
			hear_doorbells();
			unlock();
			return;
		}
	}
}

typedef int (*spin_call)(pthread_spinlock_t *spin);

static int listen_and_call(_Atomic spin_call *real, const char *name, pthread_spinlock_t *spin)
{
	if (!*real)
		*real = (spin_call)dlsym(RTLD_NEXT, name);
	hear_if_rung();
	return (*real)(spin);
}

/*
 * Threads that share a context write one doorbell under different spin locks, so only one thread at
 * a time may hold any.
 */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned held;

int take_spin_lock(pthread_spinlock_t *spin)
{
	static _Atomic spin_call real;
	if (count && held++ == 0)
		pthread_mutex_lock(&turn);
	return listen_and_call(&real, "pthread_spin_lock", spin);
}

int drop_spin_lock(pthread_spinlock_t *spin)
{
	static _Atomic spin_call real;
	int result = listen_and_call(&real, "pthread_spin_unlock", spin);
	if (held && --held == 0)
		pthread_mutex_unlock(&turn);
	return result;
}
