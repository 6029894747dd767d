package io.keelson.agent.device;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/// What the FUSE pod is asked, and answers: one list of words each way on a connection. That pod
/// outlives upgrades of the agent, so a word's meaning must never change.
public final class FuseMessages {
    /// Answered with the name and the kernel's name of each device.
    public static final String LIST = "list";
    /// With a name, a socket and the timeout in seconds. Answered with the kernel's name.
    public static final String CREATE = "create";
    /// With a name and the new size of its file.
    public static final String GROW = "grow";
    /// With a name.
    public static final String REMOVE = "remove";

    public static final String DONE = "done";
    /// With the reason.
    public static final String FAILED = "failed";

    private FuseMessages() {}

    public static void send(SocketChannel channel, List<String> words) throws IOException {
        var output = new DataOutputStream(Channels.newOutputStream(channel));
        output.writeShort(words.size());
        for (String word : words) {
            output.writeUTF(word);
        }
    }

    public static List<String> receive(SocketChannel channel) throws IOException {
        var input = new DataInputStream(Channels.newInputStream(channel));
        var words = new ArrayList<String>();
        for (int left = input.readUnsignedShort(); left > 0; left--) {
            words.add(input.readUTF());
        }
        return words;
    }
}
