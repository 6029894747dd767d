package io.keelson.kube;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;

/// Fabric8 decodes each chunk of an HTTP watch by itself, and pads it with a NUL for each extra byte of a character.
/// So it is given all that is not ASCII as JSON escapes.
final class AsciiWatches implements Interceptor {
    @Override
    public AsyncBody.Consumer<List<ByteBuffer>> consumer(
            AsyncBody.Consumer<List<ByteBuffer>> consumer, HttpRequest request) {
        if (!RequestTarget.of(request.method(), request.uri()).isWatch()) {
            return consumer;
        }
        var pending = new ByteArrayOutputStream();
        return (chunks, body) -> consumer.consume(
                chunks.stream().map(chunk -> escape(chunk, pending)).toList(), body);
    }

    /// @param pending the bytes since the last ASCII one, which may end in the middle of a character
    private static ByteBuffer escape(ByteBuffer chunk, ByteArrayOutputStream pending) {
        var text = new StringBuilder(chunk.remaining());
        while (chunk.hasRemaining()) {
            byte next = chunk.get();
            if (next < 0) {
                pending.write(next);
                continue;
            }
            if (pending.size() > 0) {
                for (int unit : pending.toString(UTF_8).chars().toArray()) {
                    text.append("\\u").append(HexFormat.of().toHexDigits((char) unit));
                }
                pending.reset();
            }
            text.append((char) next);
        }
        return ByteBuffer.wrap(text.toString().getBytes(US_ASCII));
    }
}
