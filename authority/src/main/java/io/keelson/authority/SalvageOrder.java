package io.keelson.authority;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;

/// An order to go on from one replica alone.
public record SalvageOrder(
        @Required @JsonPropertyDescription("The replica to go on from.")
        String replica,

        @Required
        @JsonPropertyDescription(
                "The present status.epoch. The request is void at any other, so one that is left behind never fires again.")
        long epoch) {}
