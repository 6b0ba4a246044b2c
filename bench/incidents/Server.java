package parcels;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/**
 * A parcel-tracking service with dormant bugs. It is never told which one a run is about: only traffic and its
 * neighbours wake them. It takes its set-up, then `record` and `stop`, as lines on standard input.
 */
public final class Server {
    public static void main(String[] args) throws Exception {
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        List<String> setup = List.of(orders.readLine().split(" "));
        Logger.getLogger("").setLevel(Level.WARNING);
        Recorder recorder = new Recorder(setup.get(1));
        if (setup.contains("batch")) {
            Invoicing.start();
            System.out.println(0);
        } else {
            System.out.println(listen(new Api(new Partners(Integer.parseInt(setup.get(0))), setup.contains("timed")), setup.contains("virtual")));
        }
        for (String order; (order = orders.readLine()) != null; ) {
            if (order.equals("record")) {
                recorder.start();
            } else {
                recorder.stop();
            }
            System.out.println("done");
        }
        // Some request threads may never finish.
        Runtime.getRuntime().halt(0);
    }

    private static int listen(Api api, boolean virtual) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setPort(0);
        Connector connector = tomcat.getConnector();
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("maxThreads", "64");
        connector.setProperty("minSpareThreads", "16");
        connector.setProperty("maxKeepAliveRequests", "1000");
        if (virtual) {
            connector.getProtocolHandler().setExecutor((Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
        }
        Tomcat.addServlet(tomcat.addContext("", null), "api", api).addMapping("/*");
        tomcat.start();
        return connector.getLocalPort();
    }
}
