package io.keelson.operator.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.keelson.kube.Api;
import io.keelson.operator.maintenance.Cordons.Cordon;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CordonsTest {
    private static final Set<String> POOL = Set.of("a", "b");

    private final Map<String, Pod> guards =
            new HashMap<>(Map.of("a", guard("a1", "Running", "True"), "b", guard("b1", "Running", "True")));

    private static Pod guard(String uid, String phase, String ready) {
        return Api.serialization().unmarshal("""
                metadata: {uid: %s}
                status: {phase: %s, conditions: [{type: Ready, status: '%s'}]}""".formatted(uid, phase, ready), Pod.class);
    }

    private Cordons offered() {
        return Cordons.NONE.observe(POOL, Set.of(), guards).offerTo(POOL, guards, true);
    }

    @Test
    void nodesThatOnlyLookDrainedAreOfferedTheEvictionAndNotReleased() {
        Cordons cordons = offered().observe(POOL, POOL, guards);

        assertThat(cordons.select(Cordon::begun)).isEqualTo(POOL);
        assertThat(cordons.select(Cordon::released)).isEmpty();
        assertThat(cordons.offerTo(POOL, guards, false)).isEqualTo(cordons);
        assertThat(cordons.offer().guards()).isEqualTo(Map.of("a", "a1", "b", "b1"));
    }

    @Test
    void anEvictionCountsEvenIfAnotherOperatorHasMadeTheGuardAgain() {
        Cordons cordons = offered();
        guards.put("b", guard("b2", "Running", "True"));

        assertThat(cordons.observe(POOL, Set.of(), guards).select(Cordon::released))
                .containsExactly("b");
    }

    @Test
    void aNodeWithNoRunningGuardCountsAsGoneOnlyIfItLooksDrained() {
        guards.put("a", guard("a1", "Pending", "False"));
        guards.remove("b");
        Cordons cordons = Cordons.NONE.observe(POOL, Set.of(), guards);

        assertThat(cordons.select(Cordon::released)).isEmpty();
        assertThat(cordons.observe(POOL, POOL, guards).select(Cordon::released)).isEqualTo(POOL);
    }

    @Test
    void theNextOfferWaitsUntilTheLastIsWithdrawn() {
        Cordons closed = offered().offerTo(Set.of("a"), guards, true);

        assertThat(closed.offer().open()).isFalse();
        assertThat(closed.offerTo(Set.of("a"), guards, false)).isEqualTo(closed);
        Offer next = closed.offerTo(Set.of("a"), guards, true).offer();
        assertThat(next.guards()).containsOnlyKeys("a");
        assertThat(next.id()).isNotEqualTo(closed.offer().id());
    }

    @Test
    void aNodeThatIsNotReadyIsReleasedOnlyWhileNoOtherCanBeEvicted() {
        Cordons cordons = offered();
        guards.put("b", guard("b1", "Running", "False"));

        Cordons closed = cordons.offerTo(POOL, guards, false);
        assertThat(closed.select(Cordon::released)).isEmpty();

        Cordons next = closed.offerTo(POOL, guards, true);
        assertThat(next.select(Cordon::released)).containsExactly("b");
        assertThat(next.offer()).isEqualTo(Offer.NONE);
    }
}
