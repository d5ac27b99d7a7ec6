package dev.weir.boot;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import org.jspecify.annotations.Nullable;

/**
 * Defines {@code dev.weir.planner} beneath the loader that hides Flink's planner. The rest of Weir
 * comes from its usual loader, so that both sides share one copy of it.
 */
final class PlannerSideLoader extends ClassLoader {
    private final ClassLoader weir;

    PlannerSideLoader(ClassLoader planner, ClassLoader weir) {
        super("weir-planner", planner);
        this.weir = weir;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.startsWith("dev.weir.planner.")) {
            synchronized (getClassLoadingLock(name)) {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : findClass(name);
            }
        }
        return name.startsWith("dev.weir.") ? weir.loadClass(name) : super.loadClass(name, resolve);
    }

    @Override
    protected @Nullable URL findResource(String name) {
        return name.startsWith("dev/weir/") ? weir.getResource(name) : null;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream file = weir.getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (file == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] code = file.readAllBytes();
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
