/* The card's thread, which takes requests off the send rings and checks them. */
#include "card.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>

enum {
	REQUESTS_IN_A_TURN = 64,
	PAUSE_MICROSECONDS = 30
};

void stop_queue_pair(struct queue_pair *queue_pair)
{
	if (queue_pair->state == IBV_QPS_ERR)
		return;
	queue_pair->state = IBV_QPS_ERR;
	struct completion last = {
		.queue_pair = queue_pair, .cookie = queue_pair->cookie, .last = true};
	if (card->library_flushes)
		complete(queue_pair->send_completions, &last);
	if (queue_pair->shared)
		raise_event(&queue_pair->object, IBV_EVENT_QP_LAST_WQE_REACHED);
}

static bool carries(enum ibv_qp_type type, enum ibv_wr_opcode opcode)
{
	if (type == IBV_QPT_UD || type == IBV_QPT_RAW_PACKET)
		return is_send(opcode);
	return type != IBV_QPT_UC || !(opcode == IBV_WR_RDMA_READ || is_atomic(opcode));
}

static bool has_sound_length(const struct queue_pair *queue_pair, const struct request *request)
{
	uint64_t length = total_length(&request->local);
	if (request->states_length && request->stated_length != length) {
		violation("length", "the header says %u bytes, and the pieces hold %" PRIu64,
			  request->stated_length, length);
		return false;
	}
	uint32_t most = is_send(request->opcode) ? card->largest_send : 1 << 30;
	if (queue_pair->type == IBV_QPT_UD)
		most = PORT_MTU;
	if (length > most)
		violation("mtu", "%" PRIu64 " bytes, where a message holds %u", length, most);
	return length <= most;
}

static enum ibv_wc_status check(const struct queue_pair *queue_pair, const struct request *request)
{
	if (!carries(queue_pair->type, request->opcode)) {
		violation("opcode", "%d on a queue pair of type %d", request->opcode,
			  queue_pair->type);
		return IBV_WC_LOC_QP_OP_ERR;
	}
	if (!has_sound_length(queue_pair, request))
		return IBV_WC_LOC_LEN_ERR;
	bool fetches = request->opcode == IBV_WR_RDMA_READ || is_atomic(request->opcode);
	if (!may_access("local-memory", &queue_pair->object, &request->local,
			fetches ? IBV_ACCESS_LOCAL_WRITE : 0))
		return IBV_WC_LOC_PROT_ERR;
	return IBV_WC_SUCCESS;
}

/* Only a completion frees places in the ring, so one that is full of unsignalled requests is stuck.
 */
static void check_signalling(struct queue_pair *queue_pair, const struct request *request)
{
	queue_pair->unsignalled = request->signalled ? 0 : queue_pair->unsignalled + 1;
	if (queue_pair->unsignalled == queue_pair->asked.max_send_wr)
		violation("signalling", "%u unsignalled requests fill the queue",
			  queue_pair->unsignalled);
}

static void inject_event(struct queue_pair *queue_pair)
{
	enum ibv_event_type type = settings.event;
	if (type == IBV_EVENT_QP_FATAL) {
		raise_event(&queue_pair->object, type);
		stop_queue_pair(queue_pair);
	} else if (type == IBV_EVENT_CQ_ERR) {
		raise_event(&queue_pair->send_completions->object, type);
		queue_pair->send_completions->broken = true;
	} else {
		raise_event(&queue_pair->object.context->object, type);
		queue_pair->sends.broken = true;
	}
}

static void retire(struct queue_pair *queue_pair, const struct request *request,
		   enum ibv_wc_status status)
{
	queue_pair->sends.taken += request->units;
	queue_pair->requests++;
	bool fetches = request->opcode == IBV_WR_RDMA_READ || is_atomic(request->opcode);
	if (status != IBV_WC_SUCCESS || request->signalled)
		complete(queue_pair->send_completions,
			 &(struct completion){.queue_pair = queue_pair,
					      .cookie = queue_pair->cookie,
					      .status = status,
					      .opcode = request->opcode,
					      .id = request->id,
					      .filled_gpu = fetches && is_on_gpu(&request->local),
					      .length = total_length(&request->local)});
	if (status != IBV_WC_SUCCESS)
		stop_queue_pair(queue_pair);
}

/* Returns false when the request has to wait. */
static bool execute(struct queue_pair *queue_pair, const struct request *request)
{
	static long executed;
	int status = executed + 1 == settings.fail_request ? (int)settings.fail_status
							   : (int)check(queue_pair, request);
	if (status == IBV_WC_SUCCESS && !settings.hollow)
		status = transfer(queue_pair, request);
	if (status == NOT_YET)
		return false;
	check_signalling(queue_pair, request);
	retire(queue_pair, request, status);
	if (++executed == settings.event_at)
		inject_event(queue_pair);
	return true;
}

static bool is_flushing(const struct queue_pair *queue_pair)
{
	return queue_pair->state == IBV_QPS_ERR && !card->library_flushes;
}

static bool take_request(struct queue_pair *queue_pair)
{
	if (queue_pair->state != IBV_QPS_RTS && !is_flushing(queue_pair))
		return false;
	uint32_t units = waiting(queue_pair, &queue_pair->sends);
	if (!units)
		return false;
	struct request request = {0};
	const char *fault = card->read_request(queue_pair, &request);
	if (!fault && request.units > units)
		fault = "it goes on past the doorbell";
	if (fault) {
		violation("header", "request %" PRIu64 ": %s", queue_pair->requests + 1, fault);
		queue_pair->sends.broken = true;
		retire(queue_pair, &request, IBV_WC_LOC_QP_OP_ERR);
		return false;
	}
	if (!is_flushing(queue_pair))
		return execute(queue_pair, &request);
	retire(queue_pair, &request, IBV_WC_WR_FLUSH_ERR);
	return true;
}

static void flush_receives(struct queue_pair *queue_pair)
{
	while (waiting(queue_pair, &queue_pair->receives.ring)) {
		struct receive receive = {0};
		card->read_receive(&queue_pair->receives, &receive);
		queue_pair->receives.ring.taken += receive.units;
		complete(queue_pair->receive_completions,
			 &(struct completion){.queue_pair = queue_pair,
					      .cookie = queue_pair->cookie,
					      .status = IBV_WC_WR_FLUSH_ERR,
					      .opcode = IBV_WR_SEND,
					      .received = true,
					      .id = receive.id});
	}
}

static void serve(struct queue_pair *queue_pair)
{
	for (int i = 0; i < REQUESTS_IN_A_TURN && take_request(queue_pair); i++)
		;
	if (is_flushing(queue_pair))
		flush_receives(queue_pair);
}

/* It sleeps between turns, so that the scheduler prefers it to the pollers that spin. */
static void *run_card(void *unused)
{
	for (;;) {
		lock();
		hear_doorbells();
		for (struct object *object = objects; object; object = object->next) {
			if (object->kind == QUEUE_PAIR)
				serve((struct queue_pair *)object);
			if (object->kind == COMPLETION_QUEUE)
				notify((struct completion_queue *)object);
		}
		unlock();
		usleep(PAUSE_MICROSECONDS);
	}
	return unused;
}

void start_card(void)
{
	static bool started;
	if (started || INSTANT)
		return;
	started = true;
	/* The program's signals are for its own threads. */
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_t thread;
	if (pthread_create(&thread, NULL, run_card, NULL) != 0)
		die("cannot start the card's thread");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
