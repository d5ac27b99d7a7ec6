package dev.weir;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.apache.flink.api.common.state.StateDescriptor;
import org.junit.jupiter.api.Test;

class OperatorsArchitectureTest {
    private static final JavaClasses CLASSES =
            new ClassFileImporter()
                    .withImportOption(new ImportOption.DoNotIncludeTests())
                    .importPackages("dev.weir");

    @Test
    void coreUsesOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage("dev.weir.core..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("dev.weir.core..", "java..", "org.jspecify..")
                .check(CLASSES);
    }

    @Test
    void runtimeDoesNotUseTheApi() {
        noClasses()
                .that()
                .resideInAPackage("dev.weir.runtime..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.weir.api..")
                .check(CLASSES);
    }

    @Test
    void stateIsDeclaredInOnePackage() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.weir.runtime.state")
                .should()
                .dependOnClassesThat()
                .areAssignableTo(StateDescriptor.class)
                .check(CLASSES);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.weir.(**)").should().beFreeOfCycles().check(CLASSES);
    }
}
