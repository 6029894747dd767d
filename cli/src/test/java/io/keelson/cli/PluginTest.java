package io.keelson.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.keelson.cli.base.Verb;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

class PluginTest {
    @Test
    void everyVerbHasExamplesThatItUnderstands() {
        List<CommandSpec> verbs = Plugin.commandLine("").getSubcommands().values().stream()
                .map(CommandLine::getCommandSpec)
                .filter(verb -> verb.userObject() instanceof Verb
                        && !verb.usageMessage().hidden())
                .toList();

        assertThat(verbs).hasSizeGreaterThan(7).allSatisfy(verb -> {
            assertThat(verb.usageMessage().header()).hasSize(1);
            List<String> examples = Arrays.stream(verb.usageMessage().footer())
                    .filter(line -> line.contains("kubectl keelson " + verb.name()))
                    .map(line -> line.replaceAll(".*?kubectl keelson (" + verb.name() + "[^#|<>)]*).*", "$1"))
                    .toList();
            assertThat(examples).as(verb.name()).isNotEmpty();
            examples.forEach(
                    example -> Plugin.commandLine("").parseArgs(example.strip().split(" +")));
        });
    }

    @Test
    void aVerbBuildsOnBaseAloneAndKnowsNoServerCode() {
        JavaClasses code = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("io.keelson.cli");

        slices().matching("io.keelson.cli.(*)..")
                .should()
                .notDependOnEachOther()
                .ignoreDependency(
                        DescribedPredicate.alwaysTrue(), JavaClass.Predicates.resideInAPackage("..cli.base.."))
                .check(code);
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.keelson.operator..", "io.keelson.agent..")
                .check(code);
    }
}
