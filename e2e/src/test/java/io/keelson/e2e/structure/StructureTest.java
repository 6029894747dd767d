package io.keelson.e2e.structure;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.properties.HasName.AndFullName.Predicates.fullNameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.keelson.devtools.system.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/// The rules on the shape of the code that hold for all modules. Each module's `ArchitectureTest` has its own.
class StructureTest {
    private static final int MOST_FILES_IN_A_PACKAGE = 25;
    private static final int MOST_CLASSES_IN_A_CYCLE = 5;

    private static final Pattern GENERATED = Pattern.compile(".*/((csi|rpc)/wire|jmh_generated)/.*");

    private static final List<Path> MODULES = Folders.list(
                    Path.of("..").toAbsolutePath().normalize())
            .stream()
            .filter(folder -> Files.exists(folder.resolve("pom.xml")))
            .toList();

    private static final JavaClasses CODE = new ClassFileImporter()
            .withImportOption(location -> !location.matches(GENERATED))
            .importPaths(MODULES.stream()
                    .map(module -> module.resolve("target/classes"))
                    .filter(Files::exists)
                    .toList());

    @Test
    void noPackageIsLarge() throws IOException {
        for (Path module : MODULES) {
            try (var files = Files.walk(module.resolve("src"))) {
                assertThat(files.filter(file -> file.toString().endsWith(".java"))
                                .collect(groupingBy(Path::getParent, counting())))
                        .isNotEmpty()
                        .allSatisfy((_, count) -> assertThat(count).isLessThanOrEqualTo(MOST_FILES_IN_A_PACKAGE));
            }
        }
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("io.keelson.(**)").should().beFreeOfCycles().check(CODE);
    }

    @Test
    void noCycleOfClassesIsLarge() {
        var uses = new HashMap<String, Set<String>>();
        for (JavaClass type : CODE) {
            Set<String> used = uses.computeIfAbsent(file(type), _ -> new HashSet<>());
            type.getDirectDependenciesFromSelf().stream()
                    .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                    // Packages form no cycle, so none of classes leaves its package.
                    .filter(target -> target.getPackageName().equals(type.getPackageName()))
                    .forEach(target -> used.add(file(target)));
        }

        assertThat(uses.keySet())
                .isNotEmpty()
                .allSatisfy(start -> assertThat(reachable(uses, start))
                        .filteredOn(other -> reachable(uses, other).contains(start))
                        .hasSizeLessThanOrEqualTo(MOST_CLASSES_IN_A_CYCLE));
    }

    /// The authority's own package has the records that agents need, and those below it the planner.
    @Test
    void theAgentCannotSeeThePlanner() {
        noClasses()
                .that()
                .resideInAnyPackage("io.keelson.agent..", "io.keelson.engine..", "io.keelson.authority")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.keelson.authority.*..")
                .check(CODE);
    }

    @Test
    void nothingOutsideTheLogNamesItsPrimary() {
        assertThat(CODE.contain("io.keelson.engine.log.Primary")).isTrue();
        noClasses()
                .that()
                .resideOutsideOfPackage("io.keelson.engine.log")
                .should()
                .dependOnClassesThat()
                .haveFullyQualifiedName("io.keelson.engine.log.Primary")
                .check(CODE);
    }

    @Test
    void nothingOutsideTheStoreKnowsChunksOrSlots() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.keelson.engine.store..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..store.extent", "..store.wal", "..store.checkpoint", "..store.read")
                .orShould()
                .accessTargetWhere(target(fullNameMatching("(?i)io[.]keelson[.]engine[.].*(chunk|slot).*")))
                .check(CODE);
    }

    private static String file(JavaClass type) {
        return type.getName().replaceFirst("[$].*", "");
    }

    private static Set<String> reachable(Map<String, Set<String>> uses, String start) {
        var found = new HashSet<String>();
        var next = new ArrayDeque<>(List.of(start));
        while (!next.isEmpty()) {
            uses.getOrDefault(next.removeFirst(), Set.of()).stream()
                    .filter(found::add)
                    .forEach(next::addLast);
        }
        return found;
    }
}
