package io.keelson.devtools.bench.measure;

import io.keelson.devtools.cluster.Api;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/// The API server's own count of the requests that concern volumes and their nodes, by verb, resource and status.
public record ApiRequests(Map<String, Long> counts) {
    private static final String WRITE = "(POST|PUT|PATCH|APPLY|DELETE)";
    private static final Pattern LINE = Pattern.compile(
            "apiserver_request_total\\{code=\"(\\d+)\".*resource=\"(volumes|replicas|sessions|events|storagenodes)\",scope.*verb=\"(\\w+)\".*} (\\S+)");

    public static ApiRequests of(Api api) {
        return parse(api.client().raw("/metrics"));
    }

    public static ApiRequests parse(String metrics) {
        return new ApiRequests(LINE.matcher(metrics)
                .results()
                .collect(Collectors.toMap(
                        line -> String.join(" ", line.group(3), line.group(2), line.group(1)),
                        line -> (long) Double.parseDouble(line.group(4)),
                        Long::sum,
                        TreeMap::new)));
    }

    public ApiRequests since(ApiRequests earlier) {
        var added = new TreeMap<>(counts);
        added.replaceAll((kind, count) -> count - earlier.counts.getOrDefault(kind, 0L));
        added.values().removeIf(count -> count == 0);
        return new ApiRequests(added);
    }

    public long writes() {
        return matching(WRITE + " .*");
    }

    /// A node also publishes its free space, which moves with whatever else uses the disk.
    public long writesAboutVolumes() {
        return writes() - matching(WRITE + " storagenodes .*");
    }

    public long conflicts() {
        return matching(".* 409");
    }

    private long matching(String pattern) {
        return counts.entrySet().stream()
                .filter(entry -> entry.getKey().matches(pattern))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }
}
