package io.keelson.e2e.ci;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectPackage;
import static org.junit.platform.launcher.EngineFilter.includeEngines;
import static org.junit.platform.launcher.TagFilter.includeTags;
import static org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder.request;

import java.util.List;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherFactory;

/// Prints the end-to-end tests that match a JUnit tag expression, one a line, as `-Dit.test` takes them.
public final class TaggedTests {
    private TaggedTests() {}

    public static void main(String[] arguments) {
        matching(arguments[0]).forEach(System.out::println);
    }

    static List<String> matching(String expression) {
        TestPlan plan = LauncherFactory.create()
                .discover(request()
                        .selectors(selectPackage("io.keelson.e2e"))
                        .filters(includeEngines("junit-jupiter"), includeTags(expression))
                        .build());
        return plan.getRoots().stream()
                .flatMap(root -> plan.getDescendants(root).stream())
                .flatMap(test -> test.getSource().stream())
                .filter(MethodSource.class::isInstance)
                .map(MethodSource.class::cast)
                .map(method -> method.getClassName().replaceFirst(".*\\.", "") + "#" + method.getMethodName())
                .sorted()
                .toList();
    }
}
