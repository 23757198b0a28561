#include "engine/frames.h"

#include "base/testing.h"

static size_t length_of(uint64_t number)
{
    return number * number * 7 % 3000;
}

/* As the OpenSHMEM engine does: the bytes pass from one queue to another in pieces that ignore the frames. */
static void frames_come_out_whole_and_aligned_however_the_bytes_are_cut(void **state)
{
    (void)state;
    struct fsp_frames out = {0}, in = {0};
    char payload[3000];
    uint64_t sent = 0, received = 0;
    for (size_t piece = 1; received < 500; piece = piece * 5 % 4099) {
        memset(payload, (int)sent, sizeof payload);
        assert_true(fsp_frames_add(&out, 3, &(struct fsp_packet){.word = {sent}}, payload, length_of(sent)));
        sent++;
        size_t len = fsp_min(piece, fsp_frames_size(&out));
        assert_true(fsp_frames_add_bytes(&in, out.data + out.start, len));
        fsp_frames_drop(&out, len);
        for (const struct fsp_frame *frame; (frame = fsp_frames_first(&in)); received++) {
            assert_int_equal(frame->kind, 3);
            assert_int_equal(frame->header.word[0], received);
            assert_int_equal(frame->len, length_of(received));
            assert_int_equal((uintptr_t)(frame + 1) % FSP_FRAME_ALIGNMENT, 0);
            memset(payload, (int)received, sizeof payload);
            assert_memory_equal(frame + 1, payload, frame->len);
            fsp_frames_drop(&in, fsp_frame_size(frame->len));
        }
    }
    fsp_frames_free(&out);
    fsp_frames_free(&in);
}

static void a_queue_that_never_empties_does_not_grow(void **state)
{
    (void)state;
    struct fsp_frames frames = {0};
    const char bytes[64] = "";
    assert_true(fsp_frames_add_bytes(&frames, bytes, sizeof bytes));
    for (int i = 0; i < 100000; i++) {
        assert_true(fsp_frames_add_bytes(&frames, bytes, sizeof bytes));
        fsp_frames_drop(&frames, sizeof bytes);
    }
    assert_in_range(frames.capacity, 1, 4096);
    fsp_frames_free(&frames);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_come_out_whole_and_aligned_however_the_bytes_are_cut),
        cmocka_unit_test(a_queue_that_never_empties_does_not_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
