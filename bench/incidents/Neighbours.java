package drill;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;

/** What the service depends on: its partners' servers, and the volume under its journal, played by a FIFO's reader. */
final class Neighbours {
    final Map<String, Integer> delayMillis = new ConcurrentHashMap<>(Map.of("/broker", 35, "/sms", 90));
    volatile boolean slowVolume;

    private final HttpServer server;

    Neighbours() throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 128);
        server.createContext("/", this::answer);
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
        new Thread(this::drain).start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    private void answer(HttpExchange exchange) throws IOException {
        Drill.sleepUntil(Drill.now() + delayMillis.getOrDefault(exchange.getRequestURI().getPath(), 3));
        byte[] body = "accepted".getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(200, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    private void drain() {
        // Opened for writing too, so that it does not end when a writer closes it.
        try (RandomAccessFile fifo = new RandomAccessFile("signatures.log", "rw")) {
            byte[] block = new byte[16_384];
            while (fifo.read(block) >= 0) {
                if (slowVolume) {
                    Drill.sleepUntil(Drill.now() + 200);
                }
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
