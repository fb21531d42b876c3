/* Two ends in one process, and what the checks of the null device do with them. */
#ifndef RIG_H
#define RIG_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <string.h>

enum {
	DEPTH = 8,
	BUFFER = 8192,
	INLINE = 64,
	MESSAGE = 32,
	QKEY = 0x1111,
	PSN = 77,
	ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
		     IBV_ACCESS_REMOTE_ATOMIC,
};

struct end {
	_Alignas(8) uint8_t buffer[BUFFER];
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
};

/* Requests go from a to b. After open_ends all is valid, so that a check spoils one thing. */
extern struct end a, b;
extern struct ibv_send_wr request;
extern struct ibv_sge local;

void open_ends(enum ibv_qp_type type);
void replace_pair(struct end *end, struct ibv_qp *qp);
struct ibv_qp_init_attr_ex extended_init(const struct end *end, enum ibv_qp_type type,
					 uint64_t operations);
int mask_for(const struct end *end, enum ibv_qp_state state);
int modify(struct end *end, enum ibv_qp_state state, int mask);
void bring_up(struct end *end, enum ibv_qp_state state);
void connect_ends(void);
void prepare(enum ibv_wr_opcode opcode);
int post(void);
int post_receive(struct end *end, uint32_t length);
struct ibv_wc await(struct end *end);
bool is_quiet(struct end *end);
/* Posts the request and returns the status of its completion. */
enum ibv_wc_status outcome(void);
uint64_t clock_ns(void);

void expect(bool holds, const char *text, const char *file, int line);
#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)

/* Declares a check, which runs in a process of its own with the given switches set. */
void add_check(const char *name, const char *switches, void (*run)(void));
#define CHECK(name, switches)                                     \
	static void name(void);                                   \
	__attribute__((constructor)) static void add_##name(void) \
	{                                                         \
		add_check(#name, switches, name);                 \
	}                                                         \
	static void name(void)

#endif
