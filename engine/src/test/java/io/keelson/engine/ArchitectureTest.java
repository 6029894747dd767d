package io.keelson.engine;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/// The lines that let the simulator run the shipped code.
class ArchitectureTest {
    private static final JavaClasses CODE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.keelson");

    private static final String AUTHORITY = "io.keelson.authority..";
    private static final String[] SIMULATED = {AUTHORITY, "io.keelson.engine.."};

    @Test
    void theAuthorityUsesOnlyTheJdkAndAnnotationsAndDoesNoIo() {
        classes()
                .that()
                .resideInAPackage(AUTHORITY)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        AUTHORITY,
                        "java.lang..",
                        "java.util..",
                        "java.time..",
                        "java.math..",
                        "java.nio.charset..",
                        "java.security..",
                        "com.fasterxml.jackson.annotation",
                        "io.fabric8.generator.annotation",
                        "org.jspecify..")
                .check(CODE);
    }

    @Test
    void simulatedCodeStartsNoThreads() {
        forbid(
                "java.lang.(Thread|ProcessBuilder).*",
                "java.util.Timer.*",
                "java.util.concurrent.(.*Executor|ForkJoin|CompletableFuture).*",
                "io.netty.util.concurrent.*",
                ".*[.]parallel(Stream)?");
    }

    @Test
    void simulatedCodeUsesNoRealClockOrChance() {
        forbid(
                "java.lang.System.(nanoTime|currentTimeMillis)",
                "java.time.*[.]now",
                "java.time.(Clock|InstantSource).*",
                "java.lang.Math.random",
                "java.util.UUID.randomUUID",
                ".*(SecureRandom|ThreadLocalRandom).*");
    }

    @Test
    void simulatedCodeOpensNoFileOrSocket() {
        forbid(
                "java.nio.file.(Files|Path|Paths|FileSystems)[.].*",
                "java.io.(File|FileInputStream|FileOutputStream|FileReader|FileWriter|RandomAccessFile)[.].*",
                "java.nio.channels.*",
                "java.net.*",
                "io.netty.channel.*",
                "java.lang.foreign.Linker.*");
    }

    /// @param members patterns for `package.Class.member`
    private static DescribedPredicate<JavaAccess<?>> matching(String... members) {
        Pattern pattern = Pattern.compile(String.join("|", members));
        return DescribedPredicate.describe(
                "it matches " + pattern,
                access -> pattern.matcher(access.getTargetOwner().getName() + "." + access.getName())
                        .matches());
    }

    private static void forbid(String... members) {
        noClasses()
                .that()
                .resideInAnyPackage(SIMULATED)
                .should()
                .accessTargetWhere(matching(members))
                .check(CODE);
    }
}
