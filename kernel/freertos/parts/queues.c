/* Recognises queues, and stream and message buffers, by their control blocks: the kernel keeps no
 * list of them. One that starts a block from pvPortMalloc is certain, so its storage needs no scan
 * beyond what it holds. One in static data may have been deleted, so its storage is scanned too. */

/* The fields that StaticQueue_t and StaticStreamBuffer_t mirror. */
struct __attribute__((may_alias)) queue_fields {
    const char *storage, *write_to, *end, *last_read;
    List_t senders, receivers;
    UBaseType_t count, capacity, item_bytes;
};

struct __attribute__((may_alias)) stream_fields {
    size_t tail, head, capacity, trigger;
    TaskHandle_t receiver, sender;
    const char *storage;
    uint8_t flags;
};

_Static_assert(offsetof(struct queue_fields, count) == offsetof(StaticQueue_t, uxDummy4) &&
                   offsetof(struct stream_fields, flags) ==
                       offsetof(StaticStreamBuffer_t, ucDummy3),
               "this version of FreeRTOS lays out its queues in a way that Snug does not know");

enum {
    STREAM_IS_STATIC = 2,
    STREAM_FLAGS = 7
};

static bool read_queue(const volatile struct queue_fields *queue, struct snug_queue_view *view)
{
    if (queue->senders.xListEnd.xItemValue != portMAX_DELAY ||
        queue->receivers.xListEnd.xItemValue != portMAX_DELAY ||
        (size_t)(queue->end - queue->storage) != queue->capacity * queue->item_bytes) {
        return false;
    }

    const uint32_t state = snug_port_mask();
    const size_t count = queue->count;
    const char *const last_read = queue->last_read;

    snug_port_restore(state);
    *view = (struct snug_queue_view){
        .storage = {queue->storage, queue->end},
        .oldest = last_read + queue->item_bytes,
        .held_bytes = count * queue->item_bytes,
        .item_bytes = queue->item_bytes,
    };
    return true;
}

/* The tail is read first, so that a read or a write in between can only add to what is seen. */
static bool read_stream(const volatile struct stream_fields *stream, struct snug_queue_view *view)
{
    const size_t tail = stream->tail;
    const size_t head = stream->head;

    *view = (struct snug_queue_view){
        .storage = {stream->storage, stream->storage + stream->capacity},
        .oldest = stream->storage + tail,
        .held_bytes = head >= tail ? head - tail : head + stream->capacity - tail,
        .item_bytes = 1,
    };
    return stream->flags <= STREAM_FLAGS;
}

/* In both kinds of control block, the third word is the greatest of the first four. */
static inline __attribute__((always_inline)) bool may_be_queue(const uintptr_t *word)
{
    return word[3] - 1 < word[2] && word[0] < word[2] && word[1] < word[2];
}

static bool fills_block(struct snug_span block, size_t control_bytes, struct snug_queue_view *view)
{
    view->skip = view->storage;
    return view->storage.from == (const char *)block.from + control_bytes &&
           (uintptr_t)block.to - (uintptr_t)view->storage.to < 2 * portBYTE_ALIGNMENT + 16;
}

__attribute__((no_sanitize_address)) static bool find_queue(struct snug_span memory, bool is_block,
                                                            struct snug_queue_view *view)
{
    const uintptr_t *const end = memory.to;
    const ptrdiff_t queue_words = sizeof(StaticQueue_t) / sizeof *end;
    const ptrdiff_t stream_words = sizeof(struct stream_fields) / sizeof *end;

    if (is_block) {
        return end - (const uintptr_t *)memory.from > stream_words && may_be_queue(memory.from) &&
               ((read_stream(memory.from, view) &&
                 fills_block(memory, sizeof(StaticStreamBuffer_t), view)) ||
                (end - (const uintptr_t *)memory.from > queue_words &&
                 read_queue(memory.from, view) &&
                 fills_block(memory, sizeof(StaticQueue_t), view)));
    }
    for (const uintptr_t *word = memory.from;
         configSUPPORT_STATIC_ALLOCATION && word <= end - stream_words; word++) {
        const struct stream_fields *const stream = (const void *)word;

        if (may_be_queue(word) &&
            ((word <= end - queue_words && read_queue((void *)word, view)) ||
             (read_stream(stream, view) && stream->flags & STREAM_IS_STATIC))) {
            view->skip = (struct snug_span){word + stream_words, word + stream_words};
            return true;
        }
    }
    return false;
}
