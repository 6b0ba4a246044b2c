package parcels;

import java.io.IOException;

/** A depot's stock. Hand-overs in opposite directions take the two monitors in opposite orders. */
final class Depot {
    private final Partners partners;
    private int stock;

    Depot(Partners partners) {
        this.partners = partners;
    }

    synchronized int handOver(int parcel, Depot receiver) throws IOException {
        partners.call("haulier", parcel);
        receiver.receive();
        return --stock;
    }

    private synchronized void receive() {
        stock++;
    }
}
