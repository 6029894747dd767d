package io.keelson.agent.csi;

import io.grpc.StatusException;
import io.keelson.agent.csi.wire.VolumeCapability;
import java.util.List;

/// How a volume is to be used.
sealed interface Access {
    boolean readOnly();

    record Raw(boolean readOnly) implements Access {}

    record Mounted(FilesystemType fileSystem, String options, boolean readOnly) implements Access {}

    static Access of(VolumeCapability capability) throws StatusException {
        boolean readOnly = switch (capability.getAccessMode().getMode()) {
            case SINGLE_NODE_WRITER, SINGLE_NODE_SINGLE_WRITER, SINGLE_NODE_MULTI_WRITER -> false;
            case SINGLE_NODE_READER_ONLY -> true;
            case MULTI_NODE_READER_ONLY, MULTI_NODE_SINGLE_WRITER, MULTI_NODE_MULTI_WRITER ->
                throw Refusals.invalid(
                        "A Keelson volume is on one node at a time. Use ReadWriteOnce or ReadWriteOncePod.");
            case UNKNOWN, UNRECOGNIZED -> throw Refusals.invalid("The request has no access mode.");
        };
        return switch (capability.getAccessTypeCase()) {
            case BLOCK -> new Raw(readOnly);
            case MOUNT -> {
                var fileSystem = FilesystemType.named(capability.getMount().getFsType());
                String options = fileSystem.options(capability.getMount().getMountFlagsList(), readOnly);
                yield new Mounted(
                        fileSystem, options, List.of(options.split(",", -1)).contains("ro"));
            }
            case ACCESSTYPE_NOT_SET ->
                throw Refusals.invalid("The request asks for neither a filesystem nor a block device.");
        };
    }
}
