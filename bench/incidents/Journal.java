package parcels;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Appends each delivery signature to a file before the request is answered. */
final class Journal {
    int append(int parcel, byte[] signature) throws IOException {
        try (OutputStream file = new FileOutputStream("signatures.log", true)) {
            file.write(signature);
        }
        return parcel;
    }
}
