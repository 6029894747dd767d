package io.keelson.operator.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.operator.Manifests;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResizeStepTest {
    /// The claim's capacity is 1Gi. `answer` is the reason of the Volume's Accepted condition, for generation 2.
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            #request | allocated | stage | PV | spec.size | granted Gi | generation | answer | step
            1Gi  | 0    | ''                         | 1Gi | 1Gi | 1 | 2 | Accepted       | Wait
            2Gi  | 0    | ''                         | 1Gi | 1Gi | 1 | 2 | Accepted       | Begin[size=2Gi
            2Gi  | 2Gi  | ControllerResizeInProgress | 1Gi | 1Gi | 1 | 2 | Accepted       | Ask[sizeBytes=2147483648
            2Gi  | 2Gi  | ControllerResizeInProgress | 1Gi | 2Gi | 1 | 3 | TooLittleSpace | Wait
            2Gi  | 2Gi  | ControllerResizeInProgress | 1Gi | 2Gi | 2 | 2 | Accepted       | Publish[sizeBytes=2147483648
            2Gi  | 2Gi  | ControllerResizeInProgress | 2Gi | 2Gi | 2 | 2 | Accepted       | HandOver
            2Gi  | 2Gi  | NodeResizePending          | 2Gi | 2Gi | 2 | 2 | Accepted       | Wait
            3Gi  | 2Gi  | NodeResizePending          | 2Gi | 2Gi | 2 | 2 | Accepted       | Begin[size=3Gi
            3Gi  | 2Gi  | NodeResizeInProgress       | 2Gi | 2Gi | 2 | 2 | Accepted       | Wait
            9Ti  | 9Ti  | ControllerResizeInProgress | 1Gi | 9Ti | 1 | 2 | TooLittleSpace | Refuse
            9Ei  | 9Ei  | ControllerResizeInProgress | 1Gi | 1Gi | 1 | 2 | Accepted       | Refuse[message=A volume has at most 16Ti
            2Gi  | 9Ti  | ControllerResizeInfeasible | 1Gi | 9Ti | 1 | 2 | TooLittleSpace | Begin[size=2Gi
            2Gi  | 2Gi  | ControllerResizeInProgress | 1Gi | 9Ti | 1 | 2 | TooLittleSpace | Ask[sizeBytes=2147483648
            2Gi  | 2Gi  | ControllerResizeInProgress | 1Gi | 9Ti | 3 | 2 | TooLittleSpace | Ask[sizeBytes=3221225472
            9Gi  | 9Gi  | ControllerResizeInfeasible | 1Gi | 9Gi | 9 | 2 | Accepted       | Publish
            """)
    void aClaimGrowsOneStepAtATime(
            String request,
            String allocated,
            String stage,
            String capacity,
            String size,
            long grantedGibibytes,
            long generation,
            String answer,
            String step) {
        var claim = Manifests.read(PersistentVolumeClaim.class, """
                spec: {resources: {requests: {storage: %s}}}
                status: {phase: Bound, capacity: {storage: 1Gi}, allocatedResources: {storage: %s},
                  allocatedResourceStatuses: {storage: '%s'}}
                metadata: {name: data}""", request, allocated, stage);
        assertThat(decide(claim, capacity, size, grantedGibibytes, generation, answer))
                .startsWith(step);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            #request | condition | PV | spec.size | granted Gi | step
            2Gi | Other                   | 1Gi | 1Gi | 1 | Begin
            2Gi | Resizing                | 1Gi | 1Gi | 1 | Ask[sizeBytes=2147483648
            3Gi | Resizing                | 1Gi | 2Gi | 2 | Ask[sizeBytes=3221225472
            2Gi | ControllerResizeError   | 1Gi | 2Gi | 2 | Publish
            2Gi | Resizing                | 2Gi | 2Gi | 2 | HandOver
            2Gi | FileSystemResizePending | 2Gi | 2Gi | 2 | Wait
            3Gi | FileSystemResizePending | 2Gi | 2Gi | 2 | Begin
            """)
    void whereTheApiServerKeepsNoStageTheConditionServes(
            String request, String condition, String capacity, String size, long grantedGibibytes, String step) {
        var claim = Manifests.read(PersistentVolumeClaim.class, """
                spec: {resources: {requests: {storage: %s}}}
                status: {phase: Bound, capacity: {storage: 1Gi}, conditions: [{type: %s}]}
                metadata: {name: data}""", request, condition);

        assertThat(decide(claim, capacity, size, grantedGibibytes, 2, "Accepted"))
                .startsWith(step);
    }

    private static String decide(
            PersistentVolumeClaim claim,
            String capacity,
            String size,
            long grantedGibibytes,
            long generation,
            String answer) {
        var persistentVolume = Manifests.read(PersistentVolume.class, "spec: {capacity: {storage: %s}}", capacity);
        var volume =
                Manifests.read(Volume.class, "metadata: {name: a, generation: %d}\nspec: {size: %s}", generation, size);
        var plan = new Plan(
                Manifests.authority(grantedGibibytes << 30, "a"),
                Plan.Phase.HEALTHY,
                Map.of(),
                List.of(),
                List.of(),
                Map.of(),
                List.of(),
                false,
                true,
                null,
                null);
        var accepted = Condition.of("Accepted", answer.equals("Accepted"), answer, "Because.", Instant.EPOCH);
        volume.setStatus(VolumeStatus.of(plan, 2, List.of(accepted), null));
        return ResizeStep.decide(claim, persistentVolume, volume).toString();
    }
}
