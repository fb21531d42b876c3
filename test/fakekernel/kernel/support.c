/* The lock, reports and small sums. */
#include "card.h"

#include <pthread.h>
#include <stdarg.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void lock(void)
{
	pthread_mutex_lock(&mutex);
}

void unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

void die(const char *reason)
{
	fprintf(stderr, "fakekernel: %s\n", reason);
	_Exit(2);
}

/* The program goes on, and meets what a card would do. The test finds this line afterwards. */
void violation(const char *check, const char *format, ...)
{
	char text[200];
	va_list arguments;
	va_start(arguments, format);
	// NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it loses va_start between files.
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "fakekernel: violation of %s: %s\n", check, text);
}

void report_feature(const char *format, ...)
{
	char text[200];
	va_list arguments;
	va_start(arguments, format);
	// NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it loses va_start between files.
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "fakekernel: feature: %s\n", text);
}

uint32_t power_of_two(uint32_t least)
{
	uint32_t power = 1;
	while (power < least)
		power *= 2;
	return power;
}

int own_code(const struct code *codes, size_t count, int verbs)
{
	for (size_t i = 0; i < count; i++)
		if (codes[i].verbs == verbs)
			return codes[i].own;
	return codes[0].own;
}

bool find_opcode(const struct code *codes, size_t count, int own, enum ibv_wr_opcode *opcode)
{
	for (size_t i = 0; i < count; i++) {
		if (codes[i].own == own) {
			*opcode = codes[i].verbs;
			return true;
		}
	}
	return false;
}
