package drill;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs one case, unrecorded: starts the service with the command in the arguments, loads it, and provokes one fault.
 * Reads `FAULT FROM TO SETTINGS OPTION,...` from standard input, and prints the fault's measured start and end.
 */
public final class Drill {
    private static final int WARM_UP_MILLIS = 10_000;
    private static final int LENGTH_MILLIS = 24_000;
    private static final int DEADLINE_MILLIS = 90_000;
    private static final int CHUNK_SIZE = 8;
    private static final int CHUNK_START = 32;
    private static final int CHUNK_DURATION = 40;

    public static void main(String[] command) throws Exception {
        String[] plan = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine().split(" ");
        Neighbours neighbours = new Neighbours();
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().clear();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
        new Thread(Drill::giveUpLater).start();
        int status = 1;
        try {
            System.out.println(run(plan, builder.start(), neighbours));
            status = 0;
        } catch (Exception failure) {
            failure.printStackTrace();
        }
        System.exit(status);
    }

    private static String run(String[] plan, Process service, Neighbours neighbours) throws Exception {
        List<String> options = List.of(plan[4].split(","));
        PrintStream orders = new PrintStream(service.getOutputStream(), true);
        BufferedReader answers = new BufferedReader(new InputStreamReader(service.getInputStream(), StandardCharsets.UTF_8));
        orders.println(neighbours.port() + " " + plan[3] + " " + String.join(" ", options));
        Traffic traffic = new Traffic(Integer.parseInt(answers.readLine()));
        Faults faults = new Faults(traffic, neighbours);
        boolean serves = !options.contains("batch");
        if (!options.contains("cold")) {
            long warm = now() + WARM_UP_MILLIS;
            if (serves) {
                Everyday.start(traffic, 5, warm - 1500);
            }
            sleepUntil(warm - 1500);
        }
        if (serves) {
            Everyday.start(traffic, 1, Long.MAX_VALUE);
        }
        boolean throughout = plan[1].equals("-");
        if (throughout) {
            faults.sustain(plan[0]);
        }
        Thread.sleep(1500);

        orders.println("record");
        answers.readLine();
        long start = now();
        long[] window = null;
        if (!throughout) {
            sleepUntil(start + 1000 * Long.parseLong(plan[1]));
            window = faults.provoke(plan[0], start + (plan[2].equals("-") ? LENGTH_MILLIS : 1000 * Long.parseLong(plan[2])));
        }
        sleepUntil(start + LENGTH_MILLIS);
        orders.println("stop");
        answers.readLine();
        traffic.summarise();
        return throughout ? "null null" : withinRecording(window);
    }

    /** Turns times of day into seconds of the recording, by the headers of its chunks. */
    private static String withinRecording(long[] window) throws IOException {
        ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(Path.of("service.jfr")));
        long start = file.getLong(CHUNK_START) / 1_000_000;
        long end = start;
        for (int chunk = 0; chunk < file.limit(); chunk += (int) file.getLong(chunk + CHUNK_SIZE)) {
            end = (file.getLong(chunk + CHUNK_START) + file.getLong(chunk + CHUNK_DURATION)) / 1_000_000;
        }
        return String.format(Locale.ROOT, "%.1f %.1f", (window[0] - start) / 1e3, (Math.min(window[1], end) - start) / 1e3);
    }

    private static void giveUpLater() {
        sleepUntil(now() + DEADLINE_MILLIS);
        System.err.println("the service hangs");
        System.exit(1);
    }

    static long now() {
        return System.currentTimeMillis();
    }

    static void sleepUntil(long time) {
        while (now() < time) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(time - now()));
        }
    }
}
