/* The bandwidth sender: keeps every send queue full and counts what completes. */
#include "post.h"

/* Timed requests come this far apart, give or take a factor of four. */
static const uint64_t PROBE_GAP_NS = 50000;
static const uint64_t BRIEF_TURN_NS = 2000;
static const int BRIEF_TURNS = 16;
static const int BASE_RTT_SAMPLES = 4;
static const uint64_t DRAIN_NS = 10000000;
static const uint64_t SETTLE_NS = 500000;
/* These share one copy of the loop, which tests for them. */
static const unsigned int SLOW_TRAITS = PACED | CQ_EVENTS | CREDITS | VERIFIES;

/* Times the request that is about to be posted, and returns the bits for its wr_id. */
static uint64_t probe(struct send_state *sender, const struct meter *meter, uint64_t turn)
{
	uint64_t now_ns = clock_ns(), gap_ns = now_ns - sender->probed_ns;
	uint64_t slot = sender->probe_count % PROBES;
	bool taken = sender->probes[slot];

	/* An odd stride does not fall into step with a queue whose depth is a power of two. */
	if (taken || gap_ns < PROBE_GAP_NS)
		sender->probe_stride = sender->probe_stride * 2 + 1;
	else if (gap_ns > 4 * PROBE_GAP_NS)
		sender->probe_stride = sender->probe_stride / 2 | 1;
	/* A stride that grew while a paced test caught up would skip the messages that waited. */
	if (meter_paced(meter) && !taken)
		sender->probe_stride = (uint64_t)((double)PROBE_GAP_NS / meter->gap_ns) /
					       most(1, sender->signal_every) |
				       1;
	sender->probe_countdown = sender->probe_stride;
	sender->probed_ns = now_ns;
	if (taken)
		return 0;
	sender->probe_count++;
	sender->probes[slot] = meter_paced(meter) ? least(now_ns, meter_due(meter, turn)) : now_ns;
	return (slot + 1) << 32;
}

/* number counts the send queue's messages, from one, up to the request. */
INLINE uint64_t sometimes_probe(struct send_state *sender, const struct meter *meter,
				uint64_t index, uint64_t number)
{
	if (likely(--sender->probe_countdown))
		return 0;
	return probe(sender, meter, (number - 1) * sender->queue_count + index);
}

static void finish_probe(struct send_state *sender, struct meter *meter, uint64_t slot)
{
	uint64_t time_ns = clock_ns() - sender->probes[slot];
	uint64_t *quickest_ns = &meter->own.totals.quickest_ns;

	*quickest_ns = *quickest_ns ? least(*quickest_ns, time_ns) : time_ns;
	meter_record(meter, time_ns);
	sender->probes[slot] = 0;
}

/* Posts up to the end-th message, in stretches of requests that differ only in their slots. */
INLINE int post_singly(struct send_state *sender, const struct meter *meter, uint64_t index,
		       uint64_t end, const unsigned int traits)
{
	struct send_queue *sq = &sender->queues[index];
	int error = 0;

	while (sq->posted < end && likely(!error)) {
		uint64_t to_signal =
			least(sender->signal_every - sq->unsignalled, sq->limit - sq->posted);
		uint64_t room = end - sq->posted;
		uint64_t count = 1, wr_id = NEVER;

		if (to_signal > 1) {
			count = least(to_signal - 1, room);
			sq->unsignalled += count;
		} else if (sender->signal_every == 1 && sender->probe_countdown > 1) {
			count = least(sender->probe_countdown - 1, room);
			sender->probe_countdown -= count;
			wr_id = make_wr_id(index, 1);
		} else {
			wr_id = make_wr_id(index, sq->unsignalled + 1) |
				sometimes_probe(sender, meter, index, sq->posted + 1);
			sq->unsignalled = 0;
		}
		sq->posted += count;
		set_wr_id_and_flags(sender, sq, wr_id, traits);
		error = count == 1 ? sender->post.next(sender, sq)
				   : sender->post.each(sender, sq, count);
	}
	return error;
}

INLINE int post_lists(struct send_state *sender, const struct meter *meter, uint64_t index,
		      uint64_t end)
{
	struct send_queue *sq = &sender->queues[index];

	for (;;) {
		uint64_t length = least(sender->list, sq->limit - sq->posted);

		if (!length || sq->posted + length > end)
			return 0;
		if (unlikely(length < sender->list))
			chain_send_wrs(sender, sq, length);
		struct ibv_send_wr *last = &sq->wrs[length - 1];

		/* The first message of a paced list has waited longest. */
		last->wr_id = (uint32_t)last->wr_id |
			      sometimes_probe(sender, meter, index, sq->posted + 1);
		sq->posted += length;
		int error = sender->post.list(sender, sq, length);

		if (unlikely(error))
			return error;
	}
}

/* Reads the peer's count of posted receives when they run low. Its wr_id holds no message. */
static int ask_for_credit(const struct send_state *sender, struct send_queue *sq)
{
	struct credit *credit = &sq->credit;
	uint64_t left = credit->seen - sq->earlier - sq->posted;
	struct ibv_sge sge = {(uintptr_t)credit->granted, sizeof(uint64_t), credit->lkey};
	struct ibv_send_wr *bad_wr, wr = {.wr_id = make_wr_id(sq - sender->queues, 0),
					  .sg_list = &sge,
					  .num_sge = 1,
					  .opcode = IBV_WR_RDMA_READ,
					  .send_flags = IBV_SEND_SIGNALED,
					  .wr.rdma = {credit->remote, credit->rkey}};

	if (credit->asking || left >= most(sender->list, sender->peer_depth / 2) ||
	    sq->posted + left >= sq->limit)
		return 0;
	credit->asking = true;
	return ibv_post_send(sq->qp, &wr, &bad_wr);
}

/* Returns false when no send queue has anything left to post or to complete, or on a failure. */
INLINE bool fill_send_queues(struct send_state *sender, struct meter *meter, uint64_t now_ns,
			     const unsigned int traits)
{
	bool busy = false;

	for (uint32_t i = 0; i < sender->queue_count; i++) {
		struct send_queue *sq = &sender->queues[i];
		uint64_t end = least(sq->completed + sender->depth, sq->limit);
		int error = 0;

		if (traits & PACED)
			end = least(end,
				    meter_due_on_connection(meter, now_ns, i, sender->queue_count));
		if (traits & CREDITS)
			end = least(end, sq->credit.seen - sq->earlier);
		busy |= sq->completed != sq->limit;
		if (end > sq->posted)
			error = traits & POST_LIST ? post_lists(sender, meter, i, end)
						   : post_singly(sender, meter, i, end, traits);
		if (traits & CREDITS && !error)
			error = ask_for_credit(sender, sq);
		if (unlikely(error))
			return fail_post(sender, meter, error, traits);
	}
	return busy;
}

/* Accounts for count completions in a row that had the same wr_id. */
INLINE bool complete_sends(struct send_state *sender, struct meter *meter, uint64_t wr_id,
			   uint64_t count, uint64_t *messages, const unsigned int traits)
{
	struct send_queue *sq = &sender->queues[wr_id_queue(wr_id)];
	uint64_t completed = count * wr_id_messages(wr_id);

	sq->completed += completed;
	if (unlikely(wr_id_probe(wr_id)))
		finish_probe(sender, meter, wr_id_probe(wr_id) - 1);
	if (traits & CREDITS && !completed) {
		sq->credit.seen = le64toh(*sq->credit.granted);
		sq->credit.asking = false;
	}
	if (traits & VERIFIES && fetches(traits) && !verify_fetched(sender, meter, sq, completed))
		return false;
	*messages += completed;
	return true;
}

/* A message that is checked is counted by itself, so that all before a corrupt one are. */
INLINE const struct ibv_wc *skip_alike(const struct ibv_wc *first, const struct ibv_wc *end,
				       const unsigned int traits)
{
	const struct ibv_wc *next = first + 1;

	if (traits & VERIFIES)
		return next;
#pragma GCC unroll 4
	for (; next < end; next++)
		if (unlikely((first->wr_id ^ next->wr_id) | next->status))
			break;
	return next;
}

/* Empties the completion queue, so that nothing complete is counted later than it could be. */
INLINE bool drain_send_cq(struct send_state *sender, struct meter *meter, uint64_t *messages,
			  const unsigned int traits)
{
	struct ibv_wc *wcs = sender->cq_state.found;
	int found, batch = sender->cq_state.batch;

	do {
		found = poll_cq(&sender->cq_state, meter, wcs, batch);
		if (found < 0)
			return false;
		for (const struct ibv_wc *first = wcs, *next; first < wcs + found; first = next) {
			next = skip_alike(first, wcs + found, traits);
			if (!succeeded(meter, first) ||
			    !complete_sends(sender, meter, first->wr_id, next - first, messages,
					    traits))
				return false;
		}
	} while (found == batch);
	return true;
}

/*
 * Ends each send queue at its next signalled request. Returns false once the wait for those is
 * over: it is brief, unless a receiver has to be told exactly what was sent.
 */
static bool wind_down(struct send_state *sender, struct meter *meter, uint64_t now_ns,
		      uint64_t *deadline_ns)
{
	for (uint32_t i = 0; i < sender->queue_count; i++) {
		struct send_queue *sq = &sender->queues[i];

		sq->limit = least(sq->limit, sq->posted + (sq->unsignalled > 0));
	}
	if ((!meter->drains_warmup && meter->phase != WARMUP_THEN_DRAIN) || meter_stopped(meter))
		*deadline_ns = least(*deadline_ns, now_ns + DRAIN_NS);
	return now_ns < *deadline_ns;
}

/* Takes turns until one finds nothing. Returns the messages that they found. */
INLINE uint64_t take_turns(struct send_state *sender, struct meter *meter, uint64_t now_ns,
			   int turns, bool *busy, const unsigned int traits)
{
	uint64_t messages = 0, before;

	do {
		before = messages;
		*busy = drain_send_cq(sender, meter, &messages, traits) &&
			fill_send_queues(sender, meter, now_ns, traits);
	} while (*busy && messages != before && --turns);
	return messages;
}

/* Keeps a turn that posted or completed anything, in the words that meter.Peak reads. */
static void keep_turn(const struct send_state *sender, struct meter *meter, uint64_t began_ns,
		      uint64_t now_ns)
{
	const uint64_t *last = meter->raw + meter->raw_count;
	uint64_t posted = 0, completed = 0;

	for (uint32_t i = 0; i < sender->queue_count; i++) {
		posted += sender->queues[i].posted;
		completed += sender->queues[i].completed;
	}
	if (meter->raw_count && last[-2] == posted && last[-1] == completed)
		return;
	meter_keep_raw(meter, began_ns);
	meter_keep_raw(meter, now_ns);
	meter_keep_raw(meter, posted);
	meter_keep_raw(meter, completed);
}

/*
 * The clock is read after the queues are filled again, while the device has work. Where a reading
 * would be a tenth of a turn, several turns share one.
 */
INLINE void stream(struct send_state *sender, struct meter *meter, const unsigned int traits)
{
	uint64_t now_ns = clock_ns(), since_ns = now_ns;
	uint64_t deadline_ns = NEVER;
	bool busy = true;

	for (int turns = 1; busy;) {
		uint64_t before_poll_ns = now_ns;
		uint64_t messages = take_turns(sender, meter, now_ns, turns, &busy, traits);

		if (!messages && busy)
			idle(&sender->cq_state, meter,
			     least(deadline_ns,
				   traits & PACED ? meter_next_due(meter, now_ns) : NEVER),
			     traits);
		now_ns = clock_ns();
		if (messages)
			meter_count(meter, messages, since_ns, now_ns);
		meter_count_idle(meter, before_poll_ns, now_ns, messages);
		turns = messages && now_ns - before_poll_ns < turns * BRIEF_TURN_NS ? BRIEF_TURNS
										    : 1;
		since_ns = before_poll_ns;
		if (unlikely(meter->raw))
			keep_turn(sender, meter, before_poll_ns, now_ns);
		if (unlikely(!meter_tick(meter, now_ns)))
			busy &= wind_down(sender, meter, now_ns, &deadline_ns);
	}
}

static void begin_stage(struct send_state *sender, const struct meter *meter)
{
	bool warming_up = meter->phase == WARMUP_THEN_DRAIN;

	prepare_send_queues(sender, sender->size - (warming_up && sender->traits & MARKS_WARMUP));
	for (uint32_t i = 0; i < sender->queue_count; i++) {
		struct send_queue *sq = &sender->queues[i];

		sq->earlier += sq->posted;
		sq->posted = sq->completed = 0;
		sq->limit = warming_up ? NEVER : meter->limit;
	}
}

/* The poster looks after the kind of request, which leaves this loop few traits to tell apart. */
static void run_specialised(struct send_state *sender, struct meter *meter)
{
	if (sender->traits & SLOW_TRAITS)
		stream(sender, meter, sender->traits);
	else if (sender->traits & POST_LIST)
		stream(sender, meter, POST_LIST);
	else if (sender->traits & WR_API)
		stream(sender, meter, WR_API);
	else
		stream(sender, meter, 0);
}

/* Opens the warm-up with a few lone messages, whose time is the path's own and no queue's. */
static void measure_base_rtt(const struct send_state *sender, struct meter *meter)
{
	struct send_state single = *sender;

	single.queue_count = 1;
	single.depth = 1;
	single.signal_every = 1;
	single.list = 1;
	single.traits &= ~(POST_LIST | ADVANCES_ADDRESS);
	meter->phase = WARMUP_THEN_DRAIN;
	/* They all have to end within the timer that the first one starts. */
	uint64_t room_ns = least(meter->warmup_ns, meter->leftover_timer_ns ?: NEVER);

	meter->boundary_ns = clock_ns() + room_ns / 4;
	for (int i = 0; i < BASE_RTT_SAMPLES && meter_in_time(meter, meter->boundary_ns); i++) {
		begin_stage(&single, meter);
		single.queues->limit = 1;
		run_specialised(&single, meter);
	}
	meter_outwait_timer(meter);
}

/*
 * Keeps its own start out of a run that may last microseconds: it lets the threads that started it
 * go back to sleep, and loads the loop's code in a turn that has nothing to post.
 */
static void preload_loop(struct send_state *sender, struct meter *meter)
{
	struct pollfd wake;

	meter_sleep(meter, &wake, 0, clock_ns() + SETTLE_NS);
	begin_stage(sender, meter);
	for (uint32_t i = 0; i < sender->queue_count; i++)
		sender->queues[i].limit = 0;
	run_specialised(sender, meter);
}

void verbs_stream(struct send_state *sender, struct meter *meter)
{
	if (meter->warmup_ns && !meter_paced(meter))
		measure_base_rtt(sender, meter);
	if (!meter->warmup_ns && meter->limit != NEVER)
		preload_loop(sender, meter);
	if (!meter_in_time(meter, NEVER))
		return;
	meter_start(meter);
	do {
		begin_stage(sender, meter);
		run_specialised(sender, meter);
	} while (meter_end_warmup(meter));
}
