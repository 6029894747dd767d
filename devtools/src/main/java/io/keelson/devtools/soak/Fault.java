package io.keelson.devtools.soak;

/// What the soak does to a healthy cluster. Each is something that the product promises to survive.
enum Fault {
    KILL_AGENT,
    KILL_SEVERAL_AGENTS,
    KILL_DURING_RECOVERY,
    FREEZE_AGENT,
    CONTROL_PLANE_AWAY,
    KILL_WITHOUT_CONTROL_PLANE,
    ISOLATE_NODE,
    CUT_WIRES,
    FLAP_AND_DELAY,
    ROT,
    DAMAGED_STORE,
    FULL_DISK,
    SHORT_LIVED_VOLUME;

    void causeAndUndo(Testbed testbed) {
        var processes = new ProcessFaults(testbed);
        var network = new NetworkFaults(testbed);
        var disks = new DiskFaults(testbed);
        Runnable fault = switch (this) {
            case KILL_AGENT -> processes::killAgent;
            case KILL_SEVERAL_AGENTS -> processes::killSeveralAgents;
            case KILL_DURING_RECOVERY -> processes::killDuringRecovery;
            case FREEZE_AGENT -> processes::freezeAgent;
            case CONTROL_PLANE_AWAY -> processes::controlPlaneAway;
            case KILL_WITHOUT_CONTROL_PLANE -> processes::killWithoutControlPlane;
            case ISOLATE_NODE -> network::isolateNode;
            case CUT_WIRES -> network::cutWires;
            case FLAP_AND_DELAY -> network::flapAndDelay;
            case ROT -> disks::rot;
            case DAMAGED_STORE -> disks::damageStore;
            case FULL_DISK -> disks::fill;
            case SHORT_LIVED_VOLUME -> disks::useAndDeleteVolume;
        };
        fault.run();
    }
}
