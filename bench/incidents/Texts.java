package parcels;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import java.util.concurrent.ExecutionException;

/** Sends text messages, in order for each recipient. Before JDK 24 the monitor pins a virtual thread to its carrier. */
final class Texts {
    private final Cache<Integer, Object> recipients = CacheBuilder.newBuilder().maximumSize(1000).build();
    private final Partners partners;

    Texts(Partners partners) {
        this.partners = partners;
    }

    String send(int recipient) throws IOException, ExecutionException {
        synchronized (recipients.get(recipient, Object::new)) {
            return partners.call("sms", recipient);
        }
    }
}
