package drill;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** The traffic or the change in the neighbours that wakes each of the service's bugs. */
final class Faults {
    private static final long NEVER = Long.MAX_VALUE;

    private final Traffic traffic;
    private final Neighbours neighbours;

    Faults(Traffic traffic, Neighbours neighbours) {
        this.traffic = traffic;
        this.neighbours = neighbours;
    }

    /** Starts a fault that lasts throughout. */
    void sustain(String fault) {
        switch (fault) {
            case "none" -> { }
            case "webhooks" -> traffic.send("/webhook", 2, 22, NEVER);
            case "imports" -> traffic.send("/import", 1, 3, NEVER);
            case "maps" -> traffic.send("/map", 3, 45, NEVER);
            case "retry-keys" -> traffic.send("/scans", 3, 40, NEVER,
                    () -> Everyday.scans("\"retryKey\":\"" + UUID.randomUUID() + "\",", 160, "2024-03-02T09:15:00"));
            default -> throw new IllegalArgumentException(fault);
        }
    }

    /** Keeps a fault up until the given time, and returns when it really began and ended. */
    long[] provoke(String fault, long until) throws Exception {
        long from = Drill.now();
        switch (fault) {
            case "returns", "withdrawals" -> {
                traffic.send(fault.equals("returns") ? "/return" : "/van/withdraw", 2, 30, until);
                Drill.sleepUntil(until);
                return new long[] {traffic.firstUnanswered(), NEVER};
            }
            case "long-lines" -> await(traffic.send("/address", 2, 12, until, () -> "c/o unit 4, ".repeat(55)));
            case "big-manifests" -> await(traffic.send("/manifest?id=2500", 1, 9, until));
            case "archives" -> await(traffic.send("/proof/archive", 1, 4, until, () -> Everyday.PHOTO));
            case "revisions" -> await(traffic.send("/tariffs", 1, 10, until));
            case "exports" -> await(traffic.send("/customs", 12, 60, until));
            case "claims" -> await(traffic.send("/claim", 7, 20, until));
            case "print-jobs" -> await(traffic.send("/label/print", 3, 20, until));
            case "texts" -> await(traffic.send("/text", 4, 24, until));
            case "old-scanners" -> await(traffic.send("/scans", 2, 25, until, () -> Everyday.scans("", 120, "02.03.2024 09:15")));
            case "slow-carrier" -> {
                int usual = neighbours.delayMillis.getOrDefault("/carrier", 3);
                neighbours.delayMillis.put("/carrier", 650);
                Drill.sleepUntil(until);
                neighbours.delayMillis.put("/carrier", usual);
            }
            case "slow-volume" -> {
                neighbours.slowVolume = true;
                Drill.sleepUntil(until);
                neighbours.slowVolume = false;
            }
            case "busy-host" -> hog(until);
            default -> throw new IllegalArgumentException(fault);
        }
        return new long[] {from, Drill.now()};
    }

    private static void await(List<Thread> clients) throws InterruptedException {
        for (Thread client : clients) {
            client.join();
        }
    }

    private static void hog(long until) throws IOException {
        List<Process> hogs = new ArrayList<>();
        for (int hog = 0; hog < 8 * Runtime.getRuntime().availableProcessors(); hog++) {
            hogs.add(new ProcessBuilder("sha256sum", "/dev/zero").start());
        }
        Drill.sleepUntil(until);
        hogs.forEach(Process::destroyForcibly);
    }
}
