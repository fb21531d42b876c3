/* Runs the named check. With no name, lists each check and the switches that it needs. */
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>

static struct {
	const char *name, *switches;
	void (*run)(void);
} checks[256];
static size_t check_count;

void expect(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
	_Exit(1);
}

void add_check(const char *name, const char *switches, void (*run)(void))
{
	EXPECT(check_count < sizeof(checks) / sizeof(*checks));
	checks[check_count].name = name;
	checks[check_count].switches = switches;
	checks[check_count++].run = run;
}

int main(int count, char **arguments)
{
	for (size_t i = 0; i < check_count; i++) {
		if (count == 1) {
			printf("%s %s\n", checks[i].name, checks[i].switches);
		} else if (strcmp(arguments[1], checks[i].name) == 0) {
			checks[i].run();
			return 0;
		}
	}
	return count > 1;
}
