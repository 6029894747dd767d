package io.keelson.engine.replica;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AuthorityTextTest {
    /// JSON would get a field for it, which no agent can read back.
    @Test
    void noPartOfAnAuthorityHasAMethodThatLooksLikeAGetter() {
        assertThat(recordsIn(Authority.class))
                .hasSizeGreaterThan(10)
                .allSatisfy(type -> assertThat(type.getDeclaredMethods())
                        .filteredOn(
                                method -> Modifier.isPublic(method.getModifiers()) && method.getParameterCount() == 0)
                        .extracting(Method::getName)
                        .noneMatch(name -> name.matches("(is|get)[A-Z].*")));
    }

    private static Stream<Class<?>> recordsIn(Type type) {
        return switch (type) {
            case ParameterizedType generic ->
                Arrays.stream(generic.getActualTypeArguments()).flatMap(AuthorityTextTest::recordsIn);
            case Class<?> plain
            when plain.isRecord() ->
                Stream.concat(
                        Stream.of(plain),
                        Arrays.stream(plain.getRecordComponents())
                                .map(RecordComponent::getGenericType)
                                .flatMap(AuthorityTextTest::recordsIn));
            default -> Stream.empty();
        };
    }
}
