package parcels;

import java.io.IOException;

/** Numbers declarations. The monitor is needed for the number only, but covers the call to the broker too. */
final class Customs {
    private final Partners partners;
    private int serial;

    Customs(Partners partners) {
        this.partners = partners;
    }

    synchronized String declare(int parcel) throws IOException {
        return ++serial + partners.call("broker", parcel);
    }
}
