package io.keelson.agent.csi;

import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.Device;
import io.keelson.agent.linux.Work;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// Keeps the agent told of the devices that it may fail if they stall: see [AgentDevices#limitStalls].
final class StallLimits {
    private final AgentDevices agent;
    private final Set<Device> limited = ConcurrentHashMap.newKeySet();

    StallLimits(AgentDevices agent) {
        this.agent = agent;
    }

    /// Runs work that waits on a device that no pod uses.
    void unlessStalled(Device device, Work work) throws IOException {
        limited.add(device);
        try {
            sendToAgent();
            work.run();
        } finally {
            limited.remove(device);
            sendIfAgentRuns();
        }
    }

    /// An agent that has restarted must be told again.
    synchronized void sendToAgent() throws IOException {
        agent.limitStalls(Set.copyOf(limited));
    }

    private void sendIfAgentRuns() throws IOException {
        try {
            sendToAgent();
        } catch (AgentDevices.AbsentException _) {
            // The next one starts with no limit.
        }
    }
}
