package drill;

import java.util.Collections;
import java.util.concurrent.ThreadLocalRandom;

/** The traffic of a normal day, which every service case has. */
final class Everyday {
    static final String PHOTO = "p".repeat(16_000);

    private static final String SIGNATURE = "s".repeat(12_000);

    static void start(Traffic traffic, double scale, long until) {
        traffic.send("/track", 12, 70 * scale, until);
        traffic.send("/scans", 3, 12 * scale, until, () -> scans("", 40, "2024-03-02T09:15:00"));
        traffic.send("/quote", 10, 30 * scale, until);
        traffic.send("/eta", 8, 20 * scale, until);
        traffic.send("/address", 2, 8 * scale, until, () -> "Flat 2, 14 Harbour Road, Old Town, Northport 40213");
        traffic.send("/label", 8, 15 * scale, until);
        traffic.send("/dispatch", 4, 5 * scale, until);
        traffic.send("/van/assign", 4, 5 * scale, until);
        traffic.send("/signature", 6, 20 * scale, until, () -> SIGNATURE);
        traffic.send("/proof", 2, 15 * scale, until, () -> PHOTO);
        traffic.send("/manifest?id=60", 1, 5 * scale, until);
        traffic.send("/customs", 1, 1, until);
    }

    static String scans(String moreFields, int count, String time) {
        String scan = "{\"at\":\"" + time + "\",\"device\":\"HS-204\",\"state\":\"sorted\"}";
        return "{" + moreFields + "\"parcel\":" + ThreadLocalRandom.current().nextInt(1_000_000)
                + ",\"scans\":[" + String.join(",", Collections.nCopies(count, scan)) + "]}";
    }
}
