package parcels;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.commons.compress.compressors.gzip.GzipCompressorOutputStream;

/** Draws labels on a small pool. Remote print jobs share that pool and keep a thread until the printer is done. */
final class Labels {
    private final ExecutorService pool = Executors.newFixedThreadPool(3, new ThreadFactoryBuilder().setNameFormat("labels-%d").build());
    private final Cache<Integer, byte[]> recent = CacheBuilder.newBuilder().maximumSize(200).build();
    private final Partners partners;

    Labels(Partners partners) {
        this.partners = partners;
    }

    byte[] render(int parcel) throws InterruptedException, ExecutionException {
        return pool.submit(() -> recent.get(parcel, () -> draw(parcel))).get();
    }

    String printRemotely(int parcel) throws InterruptedException, ExecutionException {
        return pool.submit(() -> spool(parcel)).get();
    }

    private String spool(int parcel) throws IOException, InterruptedException {
        draw(parcel);
        for (int page = 0; page < 4; page++) {
            partners.call("printer", parcel);
            // The printer takes four pages a second.
            Thread.sleep(250);
        }
        return "printed";
    }

    static byte[] draw(int parcel) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream packed = new GzipCompressorOutputStream(bytes)) {
            for (int row = 0; row < 60; row++) {
                String bars = Hashing.sha256().hashLong(parcel * 64L + row).toString();
                packed.write(String.format("^FO20,%d^GF%s^FS%n", row * 8, bars).getBytes(StandardCharsets.US_ASCII));
            }
        }
        return bytes.toByteArray();
    }
}
