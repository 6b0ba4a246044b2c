package ledger;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.catalina.startup.Tomcat;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorOutputStream;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;

/** Fixed work for a servlet on Tomcat, HSQLDB, Commons Math and Commons Compress. The argument picks a regression. */
public class Ledger extends HttpServlet {
    private static final int CLIENTS = 2;
    private static final int REQUESTS = 2000;
    private static final int ACCOUNTS = 50;
    private static final int ENTRIES = 4000;
    private static final int ARCHIVE_EVERY = 10;

    private final String variant;
    private final ThreadLocal<Connection> connection = ThreadLocal.withInitial(Ledger::connect);

    Ledger(String variant) throws SQLException {
        this.variant = variant;
        Connection database = connection.get();
        database.createStatement().execute("create table entries(id int primary key, account int, cents int)");
        database.createStatement().execute("create index by_account on entries(account)");
        PreparedStatement insert = database.prepareStatement("insert into entries values(?, ?, ?)");
        Random random = new Random(1);
        for (int id = 0; id < ENTRIES; id++) {
            insert.setInt(1, id);
            insert.setInt(2, id % ACCOUNTS);
            insert.setInt(3, random.nextInt(100_000));
            insert.execute();
        }
    }

    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(Files.createDirectories(java.nio.file.Path.of(args[1])).toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Tomcat.addServlet(tomcat.addContext("", null), "ledger", new Ledger(args[0])).addMapping("/*");
        tomcat.start();
        List<Thread> clients = new ArrayList<>();
        for (int client = 0; client < CLIENTS; client++) {
            clients.add(new Thread(() -> ask(tomcat.getConnector().getLocalPort())));
            clients.get(client).start();
        }
        for (Thread client : clients) {
            client.join();
        }
        tomcat.stop();
        tomcat.destroy();
    }

    static Connection connect() {
        try {
            return DriverManager.getConnection("jdbc:hsqldb:mem:ledger");
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static void ask(int port) {
        for (int request = 0; request < REQUESTS; request++) {
            try (InputStream answer = URI.create("http://127.0.0.1:" + port + "/?n=" + request).toURL().openStream()) {
                answer.readAllBytes();
            } catch (IOException failure) {
                throw new IllegalStateException(failure);
            }
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        int number = Integer.parseInt(request.getParameter("n"));
        try {
            List<Integer> amounts = amounts(number % ACCOUNTS);
            byte[] statement = statement(amounts, median(amounts));
            response.getOutputStream().write(number % ARCHIVE_EVERY == 0 ? archive(statement) : statement);
        } catch (SQLException failure) {
            throw new IOException(failure);
        }
    }

    List<Integer> amounts(int account) throws SQLException {
        String column = variant.equals("table-scan") ? "abs(account)" : "account";
        try (PreparedStatement select = connection.get().prepareStatement("select cents from entries where " + column + " = ?")) {
            select.setInt(1, account);
            List<Integer> amounts = new ArrayList<>();
            for (ResultSet rows = select.executeQuery(); rows.next(); ) {
                amounts.add(rows.getInt(1));
            }
            return amounts;
        }
    }

    double median(List<Integer> amounts) {
        DescriptiveStatistics statistics = new DescriptiveStatistics();
        amounts.forEach(statistics::addValue);
        return statistics.getPercentile(50);
    }

    byte[] statement(List<Integer> amounts, double median) {
        StringBuilder text = new StringBuilder("median ").append(median);
        for (int cents : amounts) {
            if (variant.equals("format")) {
                text.append(String.format("%n%d.%d", cents / 100, cents % 100));
            } else {
                text.append('\n').append(cents / 100).append('.').append(cents % 100);
            }
        }
        return text.toString().getBytes(StandardCharsets.UTF_8);
    }

    byte[] archive(byte[] statement) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = variant.equals("bzip2") ? new BZip2CompressorOutputStream(packed, 1) : new GzipCompressorOutputStream(packed)) {
            out.write(statement);
        }
        return packed.toByteArray();
    }
}
