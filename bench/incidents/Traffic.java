package drill;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** Groups of paced clients. A client waits for its answer and never catches up, so no backlog outlives a fault. */
final class Traffic {
    private static final int PATIENCE_MILLIS = 4000;

    private final int port;
    private final Map<String, Tally> tallies = new ConcurrentHashMap<>();
    private final AtomicLong firstUnanswered = new AtomicLong(Long.MAX_VALUE);

    Traffic(int port) {
        this.port = port;
    }

    List<Thread> send(String route, int clients, double perSecond, long until) {
        return send(route, clients, perSecond, until, () -> "");
    }

    /** A route without a query gets a random id. */
    List<Thread> send(String route, int clients, double perSecond, long until, Supplier<String> body) {
        double gap = 1000 * clients / perSecond;
        List<Thread> threads = new ArrayList<>();
        for (int client = 0; client < clients; client++) {
            long first = Drill.now() + (long) Math.min(1000, client * gap / clients);
            threads.add(new Thread(() -> {
                for (long next = first; Math.max(next, Drill.now()) < until; ) {
                    Drill.sleepUntil(next);
                    next = Drill.now() + (long) (gap * ThreadLocalRandom.current().nextDouble(0.5, 1.5));
                    ask(route, body.get());
                }
            }));
            threads.get(client).start();
        }
        return threads;
    }

    /** When the first request that timed out was sent. */
    long firstUnanswered() {
        if (firstUnanswered.get() == Long.MAX_VALUE) {
            throw new IllegalStateException("every request was answered");
        }
        return firstUnanswered.get();
    }

    void summarise() {
        new TreeMap<>(tallies).forEach((route, tally) -> System.err.printf("  %-20s %6d requests, %4d failed, slowest %d ms%n",
                route, tally.sent.sum(), tally.failed.sum(), tally.slowest.get()));
    }

    private void ask(String route, String body) {
        Tally tally = tallies.computeIfAbsent(route, unused -> new Tally());
        String query = route.contains("?") ? "" : "?id=" + ThreadLocalRandom.current().nextInt(1_000_000);
        long sent = Drill.now();
        try {
            HttpURLConnection http = (HttpURLConnection) URI.create("http://127.0.0.1:" + port + route + query).toURL().openConnection();
            http.setReadTimeout(PATIENCE_MILLIS);
            if (!body.isEmpty()) {
                http.setDoOutput(true);
                http.setRequestProperty("Content-Type", "application/octet-stream");
                http.getOutputStream().write(body.getBytes(StandardCharsets.UTF_8));
            }
            try (InputStream answer = http.getInputStream()) {
                answer.readAllBytes();
            }
        } catch (IOException failure) {
            tally.failed.increment();
            if (failure instanceof SocketTimeoutException) {
                firstUnanswered.accumulateAndGet(sent, Math::min);
            }
        }
        tally.sent.increment();
        tally.slowest.accumulateAndGet(Drill.now() - sent, Math::max);
    }

    private static final class Tally {
        final LongAdder sent = new LongAdder();
        final LongAdder failed = new LongAdder();
        final AtomicLong slowest = new AtomicLong();
    }
}
