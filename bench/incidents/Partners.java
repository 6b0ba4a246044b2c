package parcels;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;

/** The HTTP client for the systems of other companies. */
final class Partners {
    private final int port;

    Partners(int port) {
        this.port = port;
    }

    String arrival(int parcel) throws IOException {
        return call("carrier", parcel);
    }

    String call(String partner, int parcel) throws IOException {
        try (InputStream answer = URI.create("http://127.0.0.1:" + port + "/" + partner + "?" + parcel).toURL().openStream()) {
            return new String(answer.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
