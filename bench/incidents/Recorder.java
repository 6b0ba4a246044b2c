package parcels;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Configuration;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;

/** Starts and stops the recording. It is made before the warm-up, since setting up JFR throws compiled code away. */
final class Recorder {
    private final List<Recording> fromLaunch = FlightRecorder.getFlightRecorder().getRecordings();
    private final Recording recording;

    Recorder(String settings) throws Exception {
        if (fromLaunch.isEmpty()) {
            recording = new Recording(Configuration.getConfiguration(settings));
            // The command lines of other processes may name the case.
            recording.disable("jdk.SystemProcess");
        } else {
            recording = fromLaunch.get(0);
        }
    }

    void start() {
        if (fromLaunch.isEmpty()) {
            recording.start();
        }
    }

    void stop() throws IOException {
        recording.stop();
        recording.dump(Path.of("service.jfr"));
    }
}
