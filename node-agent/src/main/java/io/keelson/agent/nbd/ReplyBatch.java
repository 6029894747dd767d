package io.keelson.agent.nbd;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.util.ArrayList;
import java.util.List;

/// Replies that are ready, and go to the socket together in one write call.
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports these failures to the channel's handler or listener.
final class ReplyBatch {
    /// Up to this size, copying a body beside its header costs less than queueing it apart.
    private static final int COPIED_BODY_BYTES = 8 << 10;
    /// So much is sent without waiting for the turn to end: it is still in the processor's cache, and the client can
    /// work on it meanwhile.
    private static final int FULL_BYTES = 64 << 10;

    private final Channel channel;
    private final Finished finished;
    private final List<Reply> replies = new ArrayList<>();
    private int copiedBytes;
    private int bodyBytes;

    /// Hears that replies have left memory, sent or not.
    interface Finished {
        void accept(int requests, int costBytes);
    }

    ReplyBatch(Channel channel, Finished finished) {
        this.channel = channel;
        this.finished = finished;
    }

    void add(Reply reply) {
        replies.add(reply);
        int length = reply.body().readableBytes();
        copiedBytes += reply.form().headerBytes + (isCopied(reply) ? length : 0);
        bodyBytes += length;
    }

    boolean isFull() {
        return bodyBytes >= FULL_BYTES;
    }

    /// A closed channel releases what it is given, so this also disposes of the replies of a closed connection.
    void send() {
        if (replies.isEmpty()) {
            return;
        }
        ByteBuf copied = channel.alloc().directBuffer(copiedBytes);
        int costBytes = 0;
        for (Reply reply : replies) {
            costBytes += reply.request().costBytes();
            reply.writeHeader(copied);
            ByteBuf body = reply.body();
            if (isCopied(reply)) {
                copied.writeBytes(body, body.readerIndex(), body.readableBytes());
                body.release();
            } else {
                channel.write(copied.readRetainedSlice(copied.readableBytes()), channel.voidPromise());
                channel.write(body, channel.voidPromise());
            }
        }
        finishWith(copied, costBytes);
    }

    private void finishWith(ByteBuf rest, int costBytes) {
        int requests = replies.size();
        replies.clear();
        copiedBytes = 0;
        bodyBytes = 0;
        channel.writeAndFlush(rest, channel.newPromise().addListener(_ -> finished.accept(requests, costBytes)));
    }

    private static boolean isCopied(Reply reply) {
        return reply.body().readableBytes() <= COPIED_BODY_BYTES;
    }
}
