package io.keelson.operator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OperatorLeaseTest extends MockClusterTest {
    private long renewals() {
        return requests().stream()
                .filter(request -> request.matches("PATCH .*/keelson/leases/operator[.]keelson[.]io.*"))
                .count();
    }

    @Test
    void aRenewalIsSentEverySecondWithNoEventAndThroughAnOutage() {
        start(new OperatorLease(api, clock));
        runFor(2);
        assertThat(renewals()).isEqualTo(3);

        setFailing(true);
        runFor(2);
        setFailing(false);
        runFor(2);

        assertThat(renewals()).isEqualTo(7);
    }
}
