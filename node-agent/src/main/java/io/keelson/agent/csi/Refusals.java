package io.keelson.agent.csi;

import com.google.errorprone.annotations.FormatMethod;
import io.grpc.Status;
import io.grpc.StatusException;

/// The errors that the CSI specification gives a meaning. The kubelet shows their text as events of the pod.
final class Refusals {
    private Refusals() {}

    @FormatMethod
    static StatusException invalid(String format, Object... arguments) {
        return of(Status.INVALID_ARGUMENT, format, arguments);
    }

    @FormatMethod
    static StatusException failedPrecondition(String format, Object... arguments) {
        return of(Status.FAILED_PRECONDITION, format, arguments);
    }

    @FormatMethod
    static StatusException of(Status status, String format, Object... arguments) {
        return status.withDescription(format.formatted(arguments)).asException();
    }
}
