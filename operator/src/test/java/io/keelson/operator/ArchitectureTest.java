package io.keelson.operator;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.keelson.kube.WorkQueue;
import java.util.Timer;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses OPERATOR = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.keelson.operator");

    private static final Pattern REAL_TIME =
            Pattern.compile("java[.]lang[.]System[.](nanoTime|currentTimeMillis)|java[.]time[.]\\w+[.](now|system\\w*)"
                    + "|.*[.]Times[.](now|MONOTONIC)");

    @Test
    void onlyTheMainClassReadsARealClock() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(OperatorMain.class)
                .should()
                .accessTargetWhere(describe(
                        "a real clock",
                        access -> REAL_TIME
                                .matcher(access.getTargetOwner().getName() + "." + access.getName())
                                .matches()))
                .check(OPERATOR);
    }

    @Test
    void onlyTheMainClassMakesThreads() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(OperatorMain.class)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(
                        Thread.class,
                        Timer.class,
                        Executors.class,
                        ThreadPoolExecutor.class,
                        ScheduledThreadPoolExecutor.class,
                        WorkQueue.class)
                .check(OPERATOR);
    }
}
