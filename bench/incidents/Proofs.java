package parcels;

import com.google.common.hash.Hashing;
import java.util.Arrays;

/** Takes photos that prove a delivery. */
final class Proofs {
    String accept(byte[] photo) {
        return Hashing.crc32c().hashBytes(decode(photo)).toString();
    }

    int repack(byte[] photo) {
        int size = decode(photo).length;
        releaseBuffers();
        return size;
    }

    private static byte[] decode(byte[] photo) {
        return Arrays.copyOf(photo, photo.length * 12);
    }

    private static void releaseBuffers() {
        System.gc();
    }
}
