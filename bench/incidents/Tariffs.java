package parcels;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.locks.ReentrantLock;

/** Prices by zone. A revision works out the new table while it holds the lock that every quote needs. */
final class Tariffs {
    private static final int ZONES = 420;

    private final ReentrantLock lock = new ReentrantLock();
    private final int[][] cents = new int[ZONES][ZONES];

    int price(int parcel) {
        lock.lock();
        try {
            return 350 + cents[parcel % ZONES][parcel / ZONES % ZONES];
        } finally {
            lock.unlock();
        }
    }

    int revise(int seed) {
        lock.lock();
        try {
            Random random = new Random(seed);
            for (int[] row : cents) {
                Arrays.setAll(row, zone -> 50 + random.nextInt(900));
            }
            for (int via = 0; via < ZONES; via++) {
                cheapenThrough(via);
            }
            return ZONES;
        } finally {
            lock.unlock();
        }
    }

    private void cheapenThrough(int via) {
        for (int from = 0; from < ZONES; from++) {
            for (int to = 0; to < ZONES; to++) {
                cents[from][to] = Math.min(cents[from][to], cents[from][via] + cents[via][to]);
            }
        }
    }
}
