/* The steps that a lane takes together, on its current teams. All that a member expects follows from a step's seed. */
#include "soak.h"

enum { BURST = 4 };

static farspan_team *team_of(const struct actor *actor)
{
    return actor->teams[actor->depth];
}

/* The member `distance` places on, round the team. */
static int member_at(const farspan_team *team, int distance)
{
    int size = farspan_team_size(team);
    return (farspan_team_rank(team) + distance % size + size) % size;
}

static uint64_t seed_between(uint64_t seed, int from, int to)
{
    return mix(mix(seed, (uint64_t)from), (uint64_t)to);
}

static void start_send(farspan_team *team, int to, int tag, const void *bytes, size_t len, farspan_send_mode mode,
                       farspan_request **request)
{
    farspan_status status = farspan_send_start(team, to, tag, bytes, len, mode, request);
    if (status == FARSPAN_ERR_BUFFER_FULL && mode == FARSPAN_SEND_BUFFERED)
        status = farspan_send_start(team, to, tag, bytes, len, FARSPAN_SEND_STANDARD, request);
    MUST(status);
}

/* A burst in mixed modes, which must arrive in order whether or not its receives come first. */
static void pass_messages(struct actor *actor, uint64_t seed)
{
    farspan_team *team = team_of(actor);
    int distance = (int)draw_below(&seed, 64), to = member_at(team, distance), from = member_at(team, -distance);
    int me = farspan_team_rank(team), tag = (int)draw_below(&seed, 3);
    bool receives_first = draw_below(&seed, 2), wild = draw_below(&seed, 2);
    const size_t room = LONGEST / BURST;
    size_t lens[BURST];
    farspan_request *requests[2 * BURST];
    farspan_message_info infos[2 * BURST];
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < BURST; i++) {
            if (receives_first == (pass == 0)) {
                MUST(farspan_receive_start(team, from, wild ? FARSPAN_ANY_TAG : tag, actor->in + i * room, room,
                                           &requests[i]));
                continue;
            }
            farspan_send_mode mode = (farspan_send_mode)draw_below(&actor->own, 4);
            if (mode == FARSPAN_SEND_READY && !receives_first)
                mode = FARSPAN_SEND_STANDARD;
            lens[i] = draw_length(&seed, room);
            fill(actor->out + i * room, lens[i], seed_between(lens[i] + (uint64_t)i, me, to));
            start_send(team, to, tag, actor->out + i * room, lens[i], mode, &requests[BURST + i]);
        }
        if (pass == 0 && receives_first)
            MUST(farspan_barrier(team));
    }
    MUST(farspan_request_wait_all(requests, LENGTH_OF(requests), infos));
    for (int i = 0; i < BURST; i++) {
        CHECK(infos[i].source == from && infos[i].tag == tag && infos[i].length == lens[i]);
        CHECK(is_filled(actor->in + i * room, lens[i], seed_between(lens[i] + (uint64_t)i, from, me)));
    }
}

static void probe_for_all(struct actor *actor, uint64_t seed)
{
    enum { TAG = 9 };
    farspan_team *team = team_of(actor);
    int size = farspan_team_size(team), me = farspan_team_rank(team), root = (int)draw_below(&seed, (size_t)size);
    size_t len = draw_length(&seed, LONGEST);
    MUST(farspan_barrier(team)); /* No receive for any tag is left. */
    if (me != root) {
        fill(actor->out, len, mix(seed, (uint64_t)me));
        MUST(farspan_send(team, root, TAG, actor->out, len));
    }
    for (int i = 1; me == root && i < size; i++) {
        farspan_message_info probed, received;
        MUST(farspan_probe(team, FARSPAN_ANY_RANK, TAG, &probed));
        MUST(farspan_receive(team, FARSPAN_ANY_RANK, TAG, actor->in, LONGEST, &received));
        CHECK(probed.source == received.source && probed.length == len && received.length == len);
        CHECK(is_filled(actor->in, len, mix(seed, (uint64_t)received.source)));
    }
}

static void put_with_signal(struct actor *actor, uint64_t seed)
{
    farspan_team *team = team_of(actor);
    int to = farspan_team_member(team, member_at(team, 1)), from = farspan_team_member(team, member_at(team, -1));
    size_t len = draw_length(&seed, SLAB);
    char *letter = soak.board->letters[actor->lane];
    uint64_t *signal = &soak.board->signals[actor->lane];
    fill(actor->out, len, mix(seed, (uint64_t)to));
    MUST(farspan_barrier(team)); /* The last letter has been read. */
    MUST(farspan_put_signal(to, letter, actor->out, len, signal, FARSPAN_SIGNAL_ADD, 1));
    MUST(farspan_signal_wait(from, signal, FARSPAN_CMP_EQ, ++actor->signals, NULL));
    CHECK(is_filled(letter, len, mix(seed, (uint64_t)farspan_rank())));
}

static void broadcast(struct actor *actor, uint64_t seed)
{
    farspan_team *team = team_of(actor);
    int root = (int)draw_below(&seed, (size_t)farspan_team_size(team));
    size_t len = draw_length(&seed, LONGEST);
    if (farspan_team_rank(team) == root)
        fill(actor->in, len, seed);
    MUST(farspan_broadcast(team, actor->in, len, root));
    CHECK(is_filled(actor->in, len, seed));
}

static void reduce(struct actor *actor, uint64_t seed)
{
    enum { ALLREDUCE, NON_BLOCKING, ROOTED, SCAN, FORMS };
    farspan_team *team = team_of(actor);
    int size = farspan_team_size(team), me = farspan_team_rank(team), root = (int)draw_below(&seed, (size_t)size);
    uint64_t *out = (uint64_t *)actor->out, *in = (uint64_t *)actor->in, factor = 0;
    size_t count = draw_length(&seed, LONGEST / sizeof *out), form = draw_below(&seed, FORMS);
    for (size_t i = 0; i < count; i++)
        out[i] = mix(seed, (uint64_t)me) * (2 * i + 1);
    if (form == NON_BLOCKING) {
        farspan_request *request;
        MUST(farspan_allreduce_start(team, out, in, count, FARSPAN_U64, FARSPAN_SUM, &request));
        MUST(farspan_barrier(team));
        MUST(farspan_request_wait(&request, NULL));
    } else if (form == ROOTED) {
        MUST(farspan_reduce(team, out, in, count, FARSPAN_U64, FARSPAN_SUM, root));
    } else {
        MUST((form == SCAN ? farspan_scan : farspan_allreduce)(team, out, in, count, FARSPAN_U64, FARSPAN_SUM));
    }
    for (int member = 0; member < (form == SCAN ? me + 1 : size); member++)
        factor += mix(seed, (uint64_t)member);
    for (size_t i = 0; i < count && (form != ROOTED || me == root); i++)
        CHECK(in[i] == factor * (2 * i + 1));
}

static void move_pieces(struct actor *actor, uint64_t seed)
{
    enum { ALLTOALL, SCATTER, ALLGATHER, GATHER, FORMS };
    farspan_team *team = team_of(actor);
    int size = farspan_team_size(team), me = farspan_team_rank(team), root = (int)draw_below(&seed, (size_t)size);
    size_t len = draw_length(&seed, LONGEST / (size_t)size), form = draw_below(&seed, FORMS);
    for (int to = 0; to < size; to++)
        fill(actor->out + to * len, len, seed_between(seed, me, to));
    if (form == SCATTER) {
        MUST(farspan_scatter(team, actor->out, actor->in, len, root));
        CHECK(is_filled(actor->in, len, seed_between(seed, root, me)));
        return;
    }
    MUST(form == GATHER ? farspan_gather(team, actor->out, actor->in, len, root)
                        : (form == ALLTOALL ? farspan_alltoall : farspan_allgather)(team, actor->out, actor->in, len));
    for (int from = 0; from < size && (form != GATHER || me == root); from++)
        CHECK(is_filled(actor->in + from * len, len, seed_between(seed, from, form == ALLTOALL ? me : 0)));
}

static int color_of(uint64_t seed, int member)
{
    return mix(seed, (uint64_t)member) % 3 == 0;
}

static int key_of(uint64_t seed, int member)
{
    return (int)(mix(~seed, (uint64_t)member) % 4);
}

static void split_or_rejoin(struct actor *actor, uint64_t seed)
{
    farspan_team *parent = team_of(actor), *team;
    if (actor->depth == DEEPEST || (actor->depth > 0 && draw_below(&seed, 3) > 0)) {
        MUST(farspan_team_destroy(parent));
        actor->depth--;
        return;
    }
    int me = farspan_team_rank(parent), color = color_of(seed, me), key = key_of(seed, me), size = 0, place = 0;
    MUST(farspan_team_split(parent, color, key, &team));
    for (int member = 0; member < farspan_team_size(parent); member++)
        if (color_of(seed, member) == color) {
            size++;
            place += key_of(seed, member) < key + (member < me);
        }
    CHECK(farspan_team_size(team) == size && farspan_team_rank(team) == place);
    actor->teams[++actor->depth] = team;
}

/* Lanes allocate at once and over different teams, so the heaps differ. */
static void use_new_block(struct actor *actor, uint64_t seed)
{
    farspan_team *team = team_of(actor);
    size_t len = 1 + draw_length(&seed, LONGEST - 1), alignment = (size_t)64 << draw_below(&seed, 7);
    int to = farspan_team_member(team, member_at(team, 1));
    void *block;
    MUST(farspan_team_alloc(team, alignment, len, true, &block));
    CHECK((uintptr_t)block % alignment == 0);
    MUST(farspan_get(to, actor->in, block, len));
    CHECK(is_zero(actor->in, len));
    fill(actor->out, len, mix(seed, (uint64_t)to));
    MUST(farspan_put(to, block, actor->out, len));
    MUST(farspan_barrier(team));
    CHECK(is_filled(block, len, mix(seed, (uint64_t)farspan_rank())));
    MUST(farspan_team_free(team, block));
}

static void use_new_window(struct actor *actor, uint64_t seed)
{
    farspan_team *team = team_of(actor);
    size_t len = draw_length(&actor->own, LONGEST);
    int to = member_at(team, 1);
    farspan_window *window;
    MUST(farspan_window_allocate(team, len, &window));
    size_t their_len = farspan_window_size(window, to);
    MUST(farspan_window_lock(window, to));
    MUST(farspan_window_get(window, to, 0, actor->in, their_len));
    CHECK(is_zero(actor->in, their_len));
    fill(actor->out, their_len, mix(seed, (uint64_t)to));
    MUST(farspan_window_put(window, to, 0, actor->out, their_len));
    MUST(farspan_window_unlock(window, to));
    MUST(farspan_window_barrier(window));
    CHECK(is_filled(farspan_window_base(window), len, mix(seed, (uint64_t)farspan_team_rank(team))));
    MUST(farspan_window_destroy(window));
}

/* The node's team belongs to lane 0. */
static void use_new_shared_memory(struct actor *actor, uint64_t seed)
{
    if (actor->lane != 0)
        return;
    size_t len = draw_length(&seed, LONGEST);
    void *memory;
    MUST(farspan_shared_alloc(len, &memory));
    if (farspan_node_rank() == farspan_node_size() - 1) {
        CHECK(is_zero(memory, len));
        fill(memory, len, seed);
    }
    MUST(farspan_barrier(farspan_team_node()));
    CHECK(is_filled(memory, len, seed));
    MUST(farspan_shared_free(memory));
}

void compare_slabs(struct actor *actor, uint64_t seed)
{
    farspan_team *everyone = actor->teams[0];
    int size = farspan_size();
    size_t piece = LONGEST / (size_t)size < SLAB ? LONGEST / (size_t)size : SLAB;
    enum medium medium = seed % MEDIA;
    MUST(farspan_barrier(everyone));
    for (size_t at = 0; at < SLAB; at += piece) {
        size_t len = SLAB - at < piece ? SLAB - at : piece;
        for (int rank = 0; rank < size; rank++)
            memcpy(actor->out + rank * len, actor->targets[rank].slabs[medium] + at, len);
        MUST(farspan_alltoall(everyone, actor->out, actor->in, len));
        for (int rank = 0; rank < size; rank++)
            CHECK(memcmp(actor->in + rank * len, slab_of(medium, rank * soak.threads + actor->lane) + at, len) == 0);
    }
    MUST(farspan_barrier(everyone));
}

void step_jointly(struct actor *actor)
{
    static void (*const steps[])(struct actor *, uint64_t) = {
        pass_messages, pass_messages,  probe_for_all,         put_with_signal, broadcast,
        reduce,        reduce,         move_pieces,           split_or_rejoin, split_or_rejoin,
        use_new_block, use_new_window, use_new_shared_memory, compare_slabs};
    size_t step = draw_below(&actor->joint, LENGTH_OF(steps));
    steps[step](actor, mix(actor->joint, 2));
}
