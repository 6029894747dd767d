package io.keelson.cli.base;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/// Turns every failure into its cause, the next step, and an exit code.
public final class Explanations {
    private static final int UNPROCESSABLE = 422;

    private Explanations() {}

    public static int misuse(ParameterException failure, String[] arguments) {
        CommandLine command = failure.getCommandLine();
        print(command, requireNonNullElse(failure.getMessage(), String.join(" ", arguments)));
        if (failure instanceof CommandLine.UnmatchedArgumentException unmatched) {
            unmatched.printSuggestions(command.getErr());
        }
        command.getErr().println("See " + command.getCommandSpec().qualifiedName() + " --help.");
        return Exit.USAGE.code();
    }

    public static int failure(Exception failure, CommandLine command, ParseResult parsed) {
        VerbException explained = of(failure);
        print(command, String.valueOf(explained.getMessage()));
        if (System.getenv("KEELSON_DEBUG") != null) {
            command.getErr().println(parsed.asCommandLineList().getLast().getCommandName() + " failed at:");
            failure.printStackTrace(command.getErr());
        }
        return explained.exit().code();
    }

    private static void print(CommandLine command, String message) {
        command.getErr().println("error: " + Terminal.printable(message));
    }

    public static VerbException of(Throwable failure) {
        Throwable cause = failure.getCause();
        if (cause != null
                && (failure instanceof CompletionException
                        || failure instanceof ExecutionException
                        || failure instanceof UncheckedIOException)) {
            return of(cause);
        }
        return switch (failure) {
            case VerbException explained -> explained;
            case KubernetesClientException api -> ofApi(api);
            case IOException io -> Exit.FAILED.because(io.getClass().getSimpleName() + ": " + io.getMessage());
            default -> Exit.FAILED.because(failure + ". That is a bug; KEELSON_DEBUG=1 shows where.");
        };
    }

    private static VerbException ofApi(KubernetesClientException failure) {
        var status = failure.getStatus();
        String said = status != null && status.getMessage() != null ? status.getMessage() : Api.describe(failure);
        return switch (failure.getCode()) {
            case HttpURLConnection.HTTP_UNAUTHORIZED ->
                Exit.NO_ACCESS.because(
                        "The API server does not accept your credentials. Log in again, or check --context.");
            case HttpURLConnection.HTTP_FORBIDDEN ->
                Exit.NO_ACCESS.because(
                        "Forbidden: " + said + ". Ask an administrator for that right, or check --context.");
            case HttpURLConnection.HTTP_NOT_FOUND ->
                lacksDefinition(failure)
                        ? Exit.NO_ACCESS.because("Keelson is not installed in this cluster: it has no resources of "
                                + Names.GROUP + ". Check --context, or install the chart and wait for its operator.")
                        : Exit.NOT_FOUND.because(said);
            case UNPROCESSABLE, HttpURLConnection.HTTP_BAD_REQUEST, HttpURLConnection.HTTP_CONFLICT ->
                Exit.REFUSED.because("The API server refused: " + said);
            default ->
                Exit.NO_ACCESS.because(
                        "The cluster does not answer: " + said + ". Check that it runs, with kubectl cluster-info.");
        };
    }

    /// The answer about a missing object names it. That about a missing kind names nothing.
    private static boolean lacksDefinition(KubernetesClientException failure) {
        var status = failure.getStatus();
        var details = status == null ? null : status.getDetails();
        boolean named = details != null && details.getName() != null;
        return !named && String.valueOf(failure.getMessage()).contains("/apis/" + Names.GROUP);
    }
}
