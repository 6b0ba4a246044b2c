package parcels;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorOutputStream;

/** A sound batch job: a worker on each core prices, sorts, writes and packs invoices until the process ends. */
final class Invoicing {
    private static final LongAdder WRITTEN = new LongAdder();

    static void start() {
        for (int worker = 0; worker < Runtime.getRuntime().availableProcessors(); worker++) {
            Random random = new Random(worker);
            new Thread(() -> work(random), "invoicing-" + worker).start();
        }
    }

    private static void work(Random random) {
        try {
            while (true) {
                WRITTEN.add(pack(summarise(Api.JSON.toJson(shipments(random)))));
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static List<Map<String, Object>> shipments(Random random) {
        return IntStream.range(0, 1500)
                .mapToObj(line -> Map.<String, Object>of("parcel", "PX" + random.nextInt(9_000_000), "zone", "Z" + random.nextInt(200), "cents", random.nextInt(4000)))
                .sorted(Comparator.comparing(shipment -> (String) shipment.get("parcel")))
                .collect(Collectors.toList());
    }

    private static String summarise(String shipments) {
        Map<String, Long> byZone = new TreeMap<>();
        for (JsonElement line : JsonParser.parseString(shipments).getAsJsonArray()) {
            JsonObject shipment = line.getAsJsonObject();
            byZone.merge(shipment.get("zone").getAsString(), shipment.get("cents").getAsLong(), Long::sum);
        }
        StringBuilder invoice = new StringBuilder();
        byZone.forEach((zone, cents) -> invoice.append(String.format("%-6s %8d.%02d%n", zone, cents / 100, cents % 100)));
        return invoice.toString();
    }

    private static int pack(String invoice) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream packed = new GzipCompressorOutputStream(bytes)) {
            packed.write(invoice.getBytes(StandardCharsets.UTF_8));
        }
        return bytes.size();
    }
}
