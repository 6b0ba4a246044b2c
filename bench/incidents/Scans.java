package parcels;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Takes batches from hand scanners. */
final class Scans {
    private static final List<DateTimeFormatter> LAYOUTS = List.of(
            DateTimeFormatter.ISO_LOCAL_DATE_TIME,
            DateTimeFormatter.ofPattern("yyyy/MM/dd HH:mm"),
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmm"),
            DateTimeFormatter.ofPattern("MM/dd/yyyy HH:mm"),
            DateTimeFormatter.ofPattern("dd.MM.yyyy HH:mm"));

    private final Store store;
    private final Map<String, JsonObject> handled = new ConcurrentHashMap<>();

    Scans(Store store) {
        this.store = store;
    }

    int ingest(JsonObject batch) throws SQLException {
        if (batch.has("retryKey") && !remember(batch)) {
            return 0;
        }
        LocalDateTime latest = LocalDateTime.MIN;
        for (JsonElement scan : batch.getAsJsonArray("scans")) {
            LocalDateTime time = readTime(scan.getAsJsonObject().get("at").getAsString());
            latest = time.isAfter(latest) ? time : latest;
        }
        return store.markSeen(batch.get("parcel").getAsInt(), latest);
    }

    // Nothing ever removes a key.
    private boolean remember(JsonObject batch) {
        return handled.putIfAbsent(batch.get("retryKey").getAsString(), batch.deepCopy()) == null;
    }

    private static LocalDateTime readTime(String text) {
        for (DateTimeFormatter layout : LAYOUTS) {
            try {
                return LocalDateTime.parse(text, layout);
            } catch (DateTimeParseException wrongLayout) {
                // Try the next one.
            }
        }
        throw new IllegalArgumentException(text);
    }
}
