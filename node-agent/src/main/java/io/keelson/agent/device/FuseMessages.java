package io.keelson.agent.device;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/// What the [FuseSupervisor] is asked, and answers: one list of words each way on a connection. The
/// supervisor outlives upgrades of the agent, so a word's meaning must never change.
final class FuseMessages {
    /// Answered with the name and the kernel's name of each device.
    static final String LIST = "list";
    /// With a name, a socket and the patience in seconds. Answered with the kernel's name.
    static final String CREATE = "create";
    /// With a name and the new size of its file.
    static final String GROW = "grow";
    /// With a name.
    static final String REMOVE = "remove";

    static final String DONE = "done";
    /// With the reason.
    static final String FAILED = "failed";

    private FuseMessages() {}

    static void send(SocketChannel channel, List<String> words) throws IOException {
        var output = new DataOutputStream(Channels.newOutputStream(channel));
        output.writeShort(words.size());
        for (String word : words) {
            output.writeUTF(word);
        }
    }

    static List<String> receive(SocketChannel channel) throws IOException {
        var input = new DataInputStream(Channels.newInputStream(channel));
        var words = new ArrayList<String>();
        for (int left = input.readUnsignedShort(); left > 0; left--) {
            words.add(input.readUTF());
        }
        return words;
    }
}
