package io.keelson.authority;

import java.util.List;
import org.jspecify.annotations.Nullable;

public final class Lists {
    private Lists() {}

    /// A copy. The API server leaves out a list that was never written.
    public static <T> List<T> orEmpty(@Nullable List<T> list) {
        return list == null ? List.of() : List.copyOf(list);
    }
}
