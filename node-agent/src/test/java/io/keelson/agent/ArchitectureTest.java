package io.keelson.agent;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/// The lines that keep Kubernetes, and calls that wait on a device, off the I/O path.
class ArchitectureTest {
    private static final JavaClasses CODE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.keelson.agent");

    @Test
    void onlyTheClusterPackageKnowsKubernetes() {
        noClasses()
                .that()
                .resideInAPackage("io.keelson.agent..")
                .and()
                .resideOutsideOfPackage("..agent.cluster..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.fabric8..", "io.keelson.crds..")
                .check(CODE);
    }

    /// A process that is killed while it waits on a device that it serves can never end.
    @Test
    void onlyTheMounterMakesCallsThatWaitOnADevice() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..agent.csi..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..agent.csi..")
                .orShould()
                .accessTargetWhere(matching(
                        ".*[.]MountCalls[.](bind.*|unmount|sync|usage|refuses.*)",
                        ".*[.](LoopDevice|UncachedRead)[.].*",
                        ".*[.]NbdControl[.]resize"))
                .check(CODE);
    }

    /// @param members patterns for `package.Class.member`
    private static DescribedPredicate<JavaAccess<?>> matching(String... members) {
        Pattern pattern = Pattern.compile(String.join("|", members));
        return DescribedPredicate.describe(
                "it is another class's, and matches " + pattern,
                access -> !access.getOriginOwner().equals(access.getTargetOwner())
                        && pattern.matcher(access.getTargetOwner().getName() + "." + access.getName())
                                .matches());
    }
}
