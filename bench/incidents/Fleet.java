package parcels;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;

/** Puts vans on rounds. Its two operations take the same two locks in opposite orders. */
final class Fleet {
    private final ReentrantLock rounds = new ReentrantLock();
    private final ReentrantLock vans = new ReentrantLock();
    private final Map<Integer, String> onRound = new HashMap<>();
    private final Partners partners;

    Fleet(Partners partners) {
        this.partners = partners;
    }

    int assign(int van) throws IOException {
        rounds.lock();
        try {
            String position = partners.call("telematics", van);
            vans.lock();
            try {
                onRound.put(van % 40, position);
                return onRound.size();
            } finally {
                vans.unlock();
            }
        } finally {
            rounds.unlock();
        }
    }

    int withdraw(int van) throws IOException {
        vans.lock();
        try {
            partners.call("telematics", van);
            rounds.lock();
            try {
                onRound.remove(van % 40);
                return onRound.size();
            } finally {
                rounds.unlock();
            }
        } finally {
            vans.unlock();
        }
    }
}
