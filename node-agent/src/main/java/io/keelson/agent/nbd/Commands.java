package io.keelson.agent.nbd;

import io.keelson.engine.client.BlockDevice;
import io.netty.buffer.ByteBuf;
import java.util.function.Consumer;
import java.util.function.Function;

/// Carries out one connection's requests on the device. Each gets exactly one reply.
record Commands(BlockDevice device, Negotiation agreed, Consumer<Reply> replies) {
    /// Takes over `payload`, which is empty unless the request is a write.
    void execute(Request request, ByteBuf payload) {
        NbdError problem = request.problem(device.sizeBytes());
        if (problem != null) {
            payload.release();
            fail(request, problem);
            return;
        }
        switch (request.command()) {
            case READ ->
                device.read(
                        request.offset(),
                        (int) request.length(),
                        answer(request, data -> Reply.data(request, data, agreed.structuredReplies())));
            case WRITE -> device.write(request.offset(), payload, acknowledge(request));
            case TRIM, WRITE_ZEROES -> device.zero(request.offset(), request.length(), acknowledge(request));
            case FLUSH -> replies.accept(Reply.done(request));
            case BLOCK_STATUS -> blockStatus(request);
            case DISCONNECT, UNKNOWN -> throw new IllegalArgumentException("not for the device: " + request);
        }
    }

    private void blockStatus(Request request) {
        if (agreed.allocationSelected()) {
            device.allocation(request.offset(), request.length(), answer(request, runs -> Reply.status(request, runs)));
        } else {
            fail(request, NbdError.NO_CONTEXT);
        }
    }

    private void fail(Request request, NbdError error) {
        replies.accept(Reply.error(request, error, agreed.structuredReplies()));
    }

    private BlockDevice.Completion<BlockDevice.Done> acknowledge(Request request) {
        return answer(request, _ -> Reply.done(request));
    }

    private <T> BlockDevice.Completion<T> answer(Request request, Function<T, Reply> reply) {
        return new BlockDevice.Completion<>() {
            @Override
            public void completed(T result) {
                replies.accept(reply.apply(result));
            }

            @Override
            public void failed(BlockDevice.Failure failure) {
                fail(
                        request,
                        switch (failure) {
                            case DETACHED -> NbdError.DETACHED;
                            case DAMAGED -> NbdError.DAMAGED;
                        });
            }
        };
    }
}
