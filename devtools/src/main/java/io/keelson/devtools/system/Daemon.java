package io.keelson.devtools.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/// A process that outlives its launcher, known by the files in its directory: `pid`, `birth` and `log`.
///
/// A pid alone may have been reused, so `birth` holds the boot and the clock tick at which the process began. No
/// signal is sent unless both match.
public record Daemon(Path directory) {
    private static final Duration GRACE = Duration.ofSeconds(10);
    private static final int LOG_TAIL_LINES = 30;
    // Fields of /proc/PID/stat, counted from the one after the command's name.
    private static final int STATE = 0;
    private static final int THREADS = 17;
    private static final int START_TICK = 19;

    public String name() {
        return String.valueOf(directory.getFileName());
    }

    public Path log() {
        return directory.resolve("log");
    }

    /// Starts the command in a session of its own, where Ctrl-C in the launcher's terminal does not reach it.
    public void start(Command command) {
        var detached = new Command(List.of("setsid"), command.environment()).withAll(command.words());
        var builder = detached.builder().directory(Folders.create(directory).toFile());
        String pid = Long.toString(Command.start(builder, log()).pid());
        Folders.write(directory.resolve("birth"), birthOf(pid).orElse("ended at once") + "\n");
        Folders.write(directory.resolve("pid"), pid + "\n");
    }

    public boolean isRunning() {
        return pid().isPresent();
    }

    /// Waits for a condition that this process must bring about, and fails at once if it ends instead.
    public void await(String what, BooleanSupplier condition) {
        Await.until("%s (see %s)".formatted(what, log()), () -> {
            requireRunning();
            return condition.getAsBoolean();
        });
    }

    public void requireRunning() {
        if (!isRunning()) {
            throw new Failure("%s is not running. The end of %s:%n%s".formatted(name(), log(), logTail()));
        }
    }

    public void freeze() {
        signal("STOP");
    }

    public void thaw() {
        signal("CONT");
    }

    public void kill() {
        killTogether(List.of(this));
    }

    public static void killTogether(List<Daemon> daemons) {
        daemons.forEach(daemon -> daemon.handle().ifPresent(ProcessHandle::destroyForcibly));
        daemons.forEach(daemon -> Await.until(daemon.name() + " to end", () -> !daemon.isRunning()));
    }

    /// Asks the processes to end, and kills those that do not.
    public static void stopTogether(List<Daemon> daemons) {
        daemons.forEach(daemon -> daemon.handle().ifPresent(ProcessHandle::destroy));
        daemons.forEach(Daemon::thaw);
        if (!Await.within(GRACE, () -> daemons.stream().noneMatch(Daemon::isRunning))) {
            killTogether(daemons);
        }
        daemons.forEach(daemon -> Folders.delete(daemon.directory.resolve("pid")));
    }

    public String logTail() {
        List<String> lines = Folders.read(log()).orElse("").lines().toList();
        return String.join("\n", lines.subList(Math.max(0, lines.size() - LOG_TAIL_LINES), lines.size()));
    }

    /// What the process's descriptors refer to.
    public List<String> openFiles() {
        return pid().stream()
                .flatMap(pid -> Folders.list(Path.of("/proc", pid, "fd")).stream())
                .flatMap(descriptor -> target(descriptor).stream())
                .toList();
    }

    /// Empty if the descriptor has just been closed.
    private static Optional<String> target(Path descriptor) {
        try {
            return Optional.of(Files.readSymbolicLink(descriptor).toString());
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private void signal(String signal) {
        pid().ifPresent(pid ->
                Command.of("sh", "-c", "kill -s \"$0\" \"$1\"", signal, pid).attempt());
    }

    private Optional<ProcessHandle> handle() {
        return pid().map(Long::parseLong).flatMap(ProcessHandle::of);
    }

    private Optional<String> pid() {
        Optional<String> birth = Folders.read(directory.resolve("birth"));
        return Folders.read(directory.resolve("pid"))
                .filter(pid ->
                        pid.matches("\\d+") && birth.isPresent() && birthOf(pid).equals(birth));
    }

    /// Empty once the process has ended. A zombie has, when its last thread is gone: only then are its files closed.
    private static Optional<String> birthOf(String pid) {
        String boot = Folders.read(Path.of("/proc/sys/kernel/random/boot_id")).orElse("");
        return Folders.read(Path.of("/proc", pid, "stat"))
                .map(stat -> stat.substring(stat.lastIndexOf(')') + 1).strip().split(" "))
                .filter(fields -> fields.length > START_TICK)
                .filter(fields -> !fields[STATE].matches("[ZX]") || Integer.parseInt(fields[THREADS]) > 1)
                .map(fields -> boot + " " + pid + " " + fields[START_TICK]);
    }
}
