package io.keelson.devtools.soak;

import java.util.function.Consumer;
/// What the soak does to a healthy cluster. Each is something that the product promises to survive.

@SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
enum Fault {
    KILL_AGENT(testbed -> new ProcessFaults(testbed).killAgent()),
    KILL_SEVERAL_AGENTS(testbed -> new ProcessFaults(testbed).killSeveralAgents()),
    KILL_DURING_RECOVERY(testbed -> new ProcessFaults(testbed).killDuringRecovery()),
    FREEZE_AGENT(testbed -> new ProcessFaults(testbed).freezeAgent()),
    CONTROL_PLANE_AWAY(testbed -> new ProcessFaults(testbed).controlPlaneAway()),
    KILL_WITHOUT_CONTROL_PLANE(testbed -> new ProcessFaults(testbed).killWithoutControlPlane()),
    ISOLATE_NODE(testbed -> new NetworkFaults(testbed).isolateNode()),
    CUT_WIRES(testbed -> new NetworkFaults(testbed).cutWires()),
    FLAP_AND_DELAY(testbed -> new NetworkFaults(testbed).flapAndDelay()),
    ROT(testbed -> new DiskFaults(testbed).rot()),
    DAMAGED_STORE(testbed -> new DiskFaults(testbed).damageStore()),
    FULL_DISK(testbed -> new DiskFaults(testbed).fill()),
    SHORT_LIVED_VOLUME(testbed -> new DiskFaults(testbed).useAndDeleteVolume());

    final Consumer<Testbed> causeAndUndo;

    Fault(Consumer<Testbed> causeAndUndo) {
        this.causeAndUndo = causeAndUndo;
    }
}
