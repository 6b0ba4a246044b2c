package parcels;

import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;

/** Settles damage claims. It keeps its database connection while it waits for the insurer. */
final class Claims {
    private final Store store;
    private final Partners partners;

    Claims(Store store, Partners partners) {
        this.store = store;
        this.partners = partners;
    }

    int settle(int parcel) throws Exception {
        try (Connection connection = store.connect();
                PreparedStatement update = connection.prepareStatement("update stops set place = ? where parcel = ? and leg = 0")) {
            update.setString(1, awaitApproval(parcel));
            update.setInt(2, parcel % Store.PARCELS);
            return update.executeUpdate();
        }
    }

    private String awaitApproval(int parcel) throws IOException, InterruptedException {
        partners.call("insurer", parcel);
        Thread.sleep(900);
        return partners.call("insurer", parcel);
    }
}
