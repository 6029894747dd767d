package io.keelson.engine.simulation.fake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Network;
import io.keelson.engine.host.Network.Lane;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/// The fakes must be as harsh as they claim, or all that runs on them proves little.
class FakesTest {
    private static final Latency QUICK = Latency.upTo(Duration.ofMillis(1));
    private static final Duration MOMENT = Duration.ofMillis(100);

    @Test
    void aPowerCutDropsKeepsOrTearsUnsyncedDataAndSparesDurableData() {
        var outcomes = new HashSet<Long>();
        for (int seed = 0; seed < 100; seed++) {
            FakeDisk disk = afterPowerCut(seed, (_, mounted) -> {
                DiskFile file = mounted.create("file");
                mounted.syncDirectory("");
                file.growDurably(8192);
                file.write(0, page(1));
                file.writeDurably(4096, page(2));
            });
            byte[] content = disk.content("file");
            assertThat(Arrays.copyOfRange(content, 4096, 8192)).containsOnly(2);
            outcomes.add(IntStream.range(0, 4096).filter(at -> content[at] == 1).count());
        }
        assertThat(outcomes).contains(0L, 2048L, 4096L);
    }

    @Test
    void aPowerCutMayGarbleWhatAWriteLeftAsItWas() {
        assertThat(contentsAfterPowerCuts((_, file) -> {
                    file.write(0, page(1));
                    file.sync();
                    file.write(0, ByteBuffer.wrap(new byte[] {2}));
                }))
                .anyMatch(content -> content[1] != 1);
    }

    @Test
    void aDurableWriteDoesNotMakeTheSizeDurable() {
        assertThat(contentsAfterPowerCuts((_, file) -> file.writeDurably(0, page(1))))
                .anyMatch(content -> content.length == 0);
    }

    @Test
    void aFailedWriteBackLeavesAPageThatOnlyTheCacheHasEvenIfItIsWrittenAgain() {
        assertThat(contentsAfterPowerCuts((disk, file) -> {
                    failWriteBack(disk, file);
                    var cached = ByteBuffer.allocate(4096);
                    var stored = ByteBuffer.allocate(4096);
                    file.write(0, page(2));
                    file.sync();
                    file.read(0, cached);
                    file.readUncached(0, stored);
                    assertThat(cached.array()).containsOnly(2);
                    assertThat(stored.array()).isEqualTo(contentAfterEviction(disk, file));
                }))
                .anyMatch(content -> content[0] == 0);
    }

    @Test
    void aFailedPageThatWasDroppedFromTheCacheCanBeWrittenAgain() {
        assertThat(contentsAfterPowerCuts((disk, file) -> {
                    failWriteBack(disk, file);
                    file.dropCache();
                    file.write(0, page(2));
                    file.sync();
                }))
                .allSatisfy(content -> assertThat(content).containsOnly(2));
    }

    @Test
    void aPowerCutMayLoseUnsyncedNamesButNeverSplitsARename() {
        var outcomes = new HashSet<List<String>>();
        for (int seed = 0; seed < 100; seed++) {
            FakeDisk disk = afterPowerCut(seed, (_, mounted) -> {
                mounted.create("a").sync();
                mounted.rename("a", "b");
            });
            outcomes.add(disk.files(""));
        }
        assertThat(outcomes).containsExactlyInAnyOrder(List.of(), List.of("a"), List.of("b"));
    }

    @Test
    void aShortPartitionDelaysFramesAndALongOneBreaksTheLink() {
        var scheduler = new Scheduler(1);
        var network = new FakeNetwork(scheduler, QUICK, QUICK);
        var heard = new ArrayList<String>();
        Endpoint sender = join(scheduler, network, "a", "b", new ArrayList<>());
        join(scheduler, network, "b", "a", heard);
        scheduler.runFor(MOMENT);

        for (Duration outage : List.of(MOMENT, FakeNetwork.SILENCE.plus(MOMENT))) {
            network.block("a", "b");
            for (String text : List.of("1", "2", "3")) {
                sender.send("b", Lane.LIVE, List.of(Unpooled.copiedBuffer(text, UTF_8)));
            }
            scheduler.runFor(outage);
            network.heal();
            scheduler.runFor(MOMENT);
        }

        assertThat(heard).containsExactly("up", "1", "2", "3", "down", "up");
    }

    @Test
    void aReleasedBufferIsCountedAndSpoiled() {
        var allocator = new CountingAllocator();
        ByteBuf buffer = allocator.directBuffer(8).writeLong(7);
        ByteBuffer view = buffer.nioBuffer();
        assertThat(allocator.live()).isOne();

        buffer.release();

        assertThat(allocator.live()).isZero();
        assertThat(view.getLong()).isNotEqualTo(7);
    }

    private interface DiskUse {
        void run(FakeDisk disk, Disk mounted) throws IOException;
    }

    private interface FileUse {
        void run(FakeDisk disk, DiskFile file) throws IOException;
    }

    private static void failWriteBack(FakeDisk disk, DiskFile file) throws IOException {
        file.write(0, page(1));
        disk.observe((_, _) -> {
            throw new IOException("injected");
        });
        assertThatIOException().isThrownBy(() -> file.writeBack(0, 4096));
        disk.observe((_, _) -> {});
    }

    private static byte[] contentAfterEviction(FakeDisk disk, DiskFile file) throws IOException {
        file.dropCache();
        return disk.content("file");
    }

    private static List<byte[]> contentsAfterPowerCuts(FileUse use) {
        return IntStream.range(0, 100)
                .mapToObj(seed -> afterPowerCut(seed, (disk, mounted) -> {
                    DiskFile file = mounted.create("file");
                    mounted.syncDirectory("");
                    use.run(disk, file);
                }))
                .map(disk -> disk.content("file"))
                .toList();
    }

    private static FakeDisk afterPowerCut(long seed, DiskUse use) {
        var scheduler = new Scheduler(seed);
        var disk = new FakeDisk(scheduler);
        var loop = new FakeLoop(scheduler, QUICK);
        Loop.DiskWork<FakeDisk> work = () -> {
            use.run(disk, disk.mount(loop));
            return disk;
        };
        loop.offload(work, FakeDisk::cutPower, failure -> {
            throw new UncheckedIOException(failure);
        });
        scheduler.runFor(MOMENT);
        return disk;
    }

    private static ByteBuffer page(int value) {
        var bytes = new byte[4096];
        Arrays.fill(bytes, (byte) value);
        return ByteBuffer.wrap(bytes);
    }

    private static Endpoint join(
            Scheduler scheduler, FakeNetwork network, String name, String peer, List<String> heard) {
        Endpoint endpoint = network.join(name, new FakeLoop(scheduler, QUICK));
        endpoint.listen(new Network.Listener() {
            @Override
            public void connected(String node) {
                heard.add("up");
            }

            @Override
            public void disconnected(String node) {
                heard.add("down");
            }

            @Override
            public void received(String node, ByteBuf frame) {
                heard.add(frame.toString(UTF_8));
            }
        });
        endpoint.want(Set.of(peer));
        return endpoint;
    }
}
