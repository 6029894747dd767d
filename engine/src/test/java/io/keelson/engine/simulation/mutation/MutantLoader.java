package io.keelson.engine.simulation.mutation;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/// Loads a second copy of all of Keelson, in which the patched classes are compiled in memory.
final class MutantLoader extends ClassLoader {
    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

    /// Shared and never closed: indexing the class path's jars costs more than compiling a mutant.
    private static final JavaFileManager CLASS_PATH = COMPILER.getStandardFileManager(null, null, UTF_8);

    private final Map<String, ByteArrayOutputStream> compiled = new HashMap<>();

    MutantLoader(List<Patch> patches) throws IOException {
        super(MutantLoader.class.getClassLoader());
        var sources = new TreeMap<Path, String>();
        for (Patch patch : patches) {
            Path file = patch.shippedSource();
            sources.put(file, patch.applyTo(sources.getOrDefault(file, Files.readString(file))));
        }
        compile(sources.entrySet().stream()
                .map(source -> SimpleJavaFileObject.forSource(source.getKey().toUri(), source.getValue()))
                .toList());
    }

    private void compile(List<JavaFileObject> sources) {
        var messages = new StringWriter();
        if (!COMPILER.getTask(messages, new InMemory(CLASS_PATH), null, List.of("-proc:none"), null, sources)
                .call()) {
            throw new IllegalStateException("the mutant does not compile:\n" + messages);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("io.keelson.")) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream shipped = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (shipped == null && !compiled.containsKey(name)) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = compiled.containsKey(name) ? compiled.get(name).toByteArray() : shipped.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private final class InMemory extends ForwardingJavaFileManager<JavaFileManager> {
        InMemory(JavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("memory:///" + name.replace('.', '/') + kind.extension), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return compiled.computeIfAbsent(name, _ -> new ByteArrayOutputStream());
                }
            };
        }
    }
}
