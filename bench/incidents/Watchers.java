package parcels;

import java.util.Arrays;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** Those who follow a parcel. Neither kind is ever taken away. */
final class Watchers {
    private final ConcurrentLinkedQueue<MapView> views = new ConcurrentLinkedQueue<>();
    private final LongAdder reminders = new LongAdder();

    int addWebhook(int parcel) {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        timer.scheduleAtFixedRate(reminders::increment, 5, 5, TimeUnit.MINUTES);
        return parcel;
    }

    int openMap(int parcel) {
        views.add(new MapView(parcel));
        return parcel;
    }

    private static final class MapView {
        private final double[][] legs = new double[Store.STOPS][];

        MapView(int parcel) {
            for (int leg = 0; leg < legs.length; leg++) {
                legs[leg] = new double[400];
                Arrays.fill(legs[leg], parcel + leg);
            }
        }
    }
}
