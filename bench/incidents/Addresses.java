package parcels;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Checks addresses against a gazetteer, which is most of the live heap. */
final class Addresses {
    private static final int STREETS = 300_000;
    // Backtracks badly on a long line with many commas and no postcode.
    private static final Pattern SHAPE = Pattern.compile("(.*),(.*),(.*),(.*)\\s\\d{5}");

    private final Map<Integer, String> gazetteer = new HashMap<>();

    Addresses() {
        for (int street = 0; street < STREETS; street++) {
            gazetteer.put(street, "Harbour Road " + street + ", District " + street % 311);
        }
    }

    String check(int street, String line) {
        return isWellFormed(line) ? gazetteer.get(street % STREETS) : "rejected";
    }

    private static boolean isWellFormed(String line) {
        return SHAPE.matcher(line).matches();
    }
}
