package parcels;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The stops of each parcel, in H2 behind HikariCP. */
final class Store {
    static final int PARCELS = 500;
    static final int STOPS = 24;

    private final HikariDataSource pool;

    Store() throws SQLException {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl("jdbc:h2:mem:parcels");
        config.setMaximumPoolSize(6);
        pool = new HikariDataSource(config);
        try (Connection connection = connect(); Statement statement = connection.createStatement()) {
            statement.execute("create table stops(parcel int, leg int, place varchar, seen varchar, primary key(parcel, leg))");
            statement.execute("insert into stops select x / " + STOPS + ", mod(x, " + STOPS + "), 'Depot ' || mod(x, 97), '2024-03-01T08:00'"
                    + " from system_range(0, " + (PARCELS * STOPS - 1) + ")");
        }
    }

    Connection connect() throws SQLException {
        return pool.getConnection();
    }

    List<Map<String, Object>> history(int parcel) throws SQLException {
        try (Connection connection = connect();
                PreparedStatement query = connection.prepareStatement("select leg, place, seen from stops where parcel = ? order by seen, leg")) {
            query.setInt(1, parcel % PARCELS);
            List<Map<String, Object>> stops = new ArrayList<>();
            for (ResultSet rows = query.executeQuery(); rows.next(); ) {
                stops.add(Map.of("leg", rows.getInt(1), "place", rows.getString(2), "seen", rows.getString(3)));
            }
            return stops;
        }
    }

    int markSeen(int parcel, LocalDateTime when) throws SQLException {
        try (Connection connection = connect();
                PreparedStatement update = connection.prepareStatement("update stops set seen = ? where parcel = ? and leg = ?")) {
            update.setString(1, when.toString());
            update.setInt(2, parcel % PARCELS);
            update.setInt(3, parcel % STOPS);
            return update.executeUpdate();
        }
    }
}
