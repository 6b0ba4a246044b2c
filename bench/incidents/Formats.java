package parcels;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Converts a partner's file with a plug-in. Every import gets a new class loader, which is kept to be closed at exit. */
final class Formats {
    private final List<URLClassLoader> opened = Collections.synchronizedList(new ArrayList<>());

    String convert(int parcel) throws Exception {
        Class<?> plugin = loadPlugin();
        return (String) plugin.getMethod("toJson", Object.class).invoke(plugin.getConstructor().newInstance(), List.of(parcel));
    }

    private Class<?> loadPlugin() throws IOException, ClassNotFoundException {
        URLClassLoader loader = new URLClassLoader(new URL[] {Path.of("plugin.jar").toUri().toURL()}, ClassLoader.getPlatformClassLoader());
        opened.add(loader);
        return loader.loadClass("com.google.gson.Gson");
    }
}
