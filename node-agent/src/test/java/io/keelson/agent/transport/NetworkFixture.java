package io.keelson.agent.transport;

import io.keelson.agent.linux.RunningLoop;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Two nodes on a loop each. `a` dials and `b` accepts.
@Timeout(120)
abstract class NetworkFixture {
    @RegisterExtension
    final RunningLoop loopOfA = new RunningLoop();

    @RegisterExtension
    final RunningLoop loopOfB = new RunningLoop();

    @TempDir
    Path directory;

    TestNode a;
    TestNode b;

    private final List<TestNode> nodes = new ArrayList<>();

    @BeforeEach
    void startNodes() throws IOException {
        a = started(new TestNode("a", key("a"), loopOfA));
        b = started(new TestNode("b", key("b"), loopOfB));
    }

    @AfterEach
    void stopNodes() {
        nodes.forEach(node -> node.running.run(node.network::close));
    }

    TestNode started(TestNode node) {
        nodes.add(node);
        return node;
    }

    NodeKey key(String name) throws IOException {
        Path file = directory.resolve(name);
        NodeKey key = NodeKey.load(file).orElse(NodeKey.create());
        key.keepIn(file);
        return key;
    }

    void link() {
        b.knowAndWant(Map.of("a", a.peer()));
        a.knowAndWant(Map.of("b", b.peer()));
        a.awaitEvents("+b");
        b.awaitEvents("+a");
    }
}
