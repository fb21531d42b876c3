/* What happens to a request at its target, which is in the same process. */
#include "card.h"

#include <inttypes.h>

struct target {
	struct queue_pair *queue_pair;
	struct receive_queue *receives;
	struct completion_queue *completions;
	/* Its domain holds the regions. */
	const struct object *owner;
	uint64_t cookie;
};

static struct queue_pair *find_peer(const struct queue_pair *sender, const struct request *request)
{
	if (sender->type == IBV_QPT_RAW_PACKET)
		return steer_frame(sender, request);
	struct queue_pair *peer =
		find_object(QUEUE_PAIR, request->addressed ? request->target : sender->peer);
	if (!peer)
		return NULL;
	if (request->addressed ? request->target_key == peer->key
			       : sender->peer_device == peer->object.context->device)
		return peer;
	violation("address", "queue pair %u has another key, or is on another device",
		  peer->object.number);
	return NULL;
}

static bool find_target(const struct queue_pair *sender, const struct request *request,
			struct target *target)
{
	struct queue_pair *peer = find_peer(sender, request);
	if (!peer || (peer->state != IBV_QPS_RTR && peer->state != IBV_QPS_RTS))
		return false;
	*target = (struct target){peer, peer->shared ? &peer->shared->receives : &peer->receives,
				  peer->receive_completions, &peer->object, peer->cookie};
	if (peer->type != IBV_QPT_XRC_RECV)
		return true;
	struct shared_queue *queue = find_object(SHARED_QUEUE, request->shared_queue);
	if (queue)
		*target = (struct target){peer, &queue->receives, queue->completions,
					  &queue->object, queue->cookie};
	return queue != NULL;
}

static void run_atomic(const struct request *request, const struct piece *remote)
{
	uint64_t *word = (uint64_t *)bytes_of(remote);
	uint64_t before =
		request->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD
			? __sync_fetch_and_add(word, request->operand)
			: __sync_val_compare_and_swap(word, request->compare, request->operand);
	struct pieces answer = {1, {{.address = (uintptr_t)&before, .length = sizeof(before)}}};
	copy_pieces(&request->local, 0, &answer);
}

static uint32_t needed_access(enum ibv_wr_opcode opcode)
{
	if (is_atomic(opcode))
		return IBV_ACCESS_REMOTE_ATOMIC;
	return opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
}

static enum ibv_wc_status access_memory(const struct target *target, const struct request *request)
{
	uint32_t access = needed_access(request->opcode), length = total_length(&request->local);
	if (!card->ignores_access_flags && !(target->queue_pair->access & access)) {
		violation("access", "the target queue pair does not allow opcode %d",
			  request->opcode);
		return IBV_WC_REM_ACCESS_ERR;
	}
	if (is_atomic(request->opcode) && (length != 8 || request->remote_address % 8)) {
		violation("atomic", "%u bytes at %#" PRIx64, length, request->remote_address);
		return IBV_WC_REM_INV_REQ_ERR;
	}
	struct pieces remote = {0};
	add_piece(&remote,
		  (struct piece){request->remote_address, length, request->remote_key, false});
	if (!may_access("remote-memory", target->owner, &remote, access))
		return IBV_WC_REM_ACCESS_ERR;
	if (is_atomic(request->opcode))
		run_atomic(request, &remote.each[0]);
	else if (request->opcode == IBV_WR_RDMA_READ)
		copy_pieces(&request->local, 0, &remote);
	else
		copy_pieces(&remote, 0, &request->local);
	return IBV_WC_SUCCESS;
}

static enum ibv_wc_status fill(const struct target *target, const struct receive *receive,
			       const struct request *request, uint32_t skip)
{
	uint64_t room = total_length(&receive->pieces),
		 length = skip + total_length(&request->local);
	if (length > room) {
		violation("short-receive", "%" PRIu64 " bytes for a receive of %" PRIu64, length,
			  room);
		return IBV_WC_LOC_LEN_ERR;
	}
	if (!may_access("receive-memory", target->owner, &receive->pieces, IBV_ACCESS_LOCAL_WRITE))
		return IBV_WC_LOC_PROT_ERR;
	copy_pieces(&receive->pieces, skip, &request->local);
	return IBV_WC_SUCCESS;
}

static bool is_unsolicited(const struct target *target, const struct request *request)
{
	return target->queue_pair->unsolicited && !is_send(request->opcode);
}

/* Uses up a receive, and returns the status that the sender is told. */
static enum ibv_wc_status deliver(const struct queue_pair *sender, const struct target *target,
				  const struct request *request)
{
	static long delivered;
	struct receive receive = {0};
	if (!is_unsolicited(target, request))
		card->read_receive(target->receives, &receive);
	target->receives->ring.taken += receive.units;
	uint32_t skip = sender->type == IBV_QPT_UD ? ROUTE_HEADER : 0;
	enum ibv_wc_status status = IBV_WC_SUCCESS;
	if (++delivered == settings.fail_receive)
		status = settings.fail_status;
	else if (is_send(request->opcode))
		status = fill(target, &receive, request, skip);
	complete(target->completions,
		 &(struct completion){.queue_pair = target->queue_pair,
				      .cookie = target->cookie,
				      .status = status,
				      .opcode = request->opcode,
				      .received = true,
				      .unsolicited = is_unsolicited(target, request),
				      .filled_gpu = is_send(request->opcode) &&
						    is_on_gpu(&receive.pieces),
				      .id = receive.id,
				      .length = skip + total_length(&request->local),
				      .immediate = request->immediate,
				      .source = sender->object.number});
	if (status == IBV_WC_SUCCESS)
		return status;
	stop_queue_pair(target->queue_pair);
	return status == IBV_WC_LOC_LEN_ERR ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_REM_OP_ERR;
}

static int attempt(struct queue_pair *sender, const struct request *request)
{
	struct target target;
	if (!find_target(sender, request, &target))
		return IBV_WC_RETRY_EXC_ERR;
	bool needs_receive = is_send(request->opcode) || has_immediate(request->opcode);
	/* Retries are not counted, since that would make a test depend on the scheduler. */
	if (needs_receive && !is_unsolicited(&target, request) &&
	    !waiting(target.queue_pair, &target.receives->ring))
		return sender->receiver_retries ? NOT_YET : IBV_WC_RNR_RETRY_EXC_ERR;
	enum ibv_wc_status status =
		is_send(request->opcode) ? IBV_WC_SUCCESS : access_memory(&target, request);
	if (status == IBV_WC_SUCCESS && needs_receive)
		status = deliver(sender, &target, request);
	return (int)status;
}

int transfer(struct queue_pair *sender, const struct request *request)
{
	int status = attempt(sender, request);
	bool unacknowledged = sender->type == IBV_QPT_UC || sender->type == IBV_QPT_UD ||
			      sender->type == IBV_QPT_RAW_PACKET;
	return unacknowledged ? IBV_WC_SUCCESS : status;
}
