import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import org.postgresql.PGConnection;

/** Reads through pgjdbc, and prints what it sees, for comparison with what it sees of another server. */
public class WithJdbc {
    static final String JOIN = "SELECT i.id, c.name, i.amount FROM a.customers c JOIN b.invoices i ON i.customer_id = c.id"
        + " WHERE i.amount > ? ORDER BY i.id";
    static final List<String> SCHEMAS = List.of("a", "a_audit", "b", "public");
    /** The driver names a statement at its fifth execution, and asks for binary results from the sixth. */
    static final int EXECUTIONS = 10;

    interface Step {
        void run(Connection conn) throws Exception;
    }

    static boolean failed;

    public static void main(String[] args) {
        run("tables", WithJdbc::tables);
        run("keys", WithJdbc::keys);
        run("types", WithJdbc::types);
        run("result metadata", WithJdbc::resultMetadata);
        run("every type", WithJdbc::everyType);
        run("parameters", WithJdbc::parameters);
        run("fetch size", WithJdbc::fetchSize);
        run("savepoints", WithJdbc::savepoints);
        run("cancel", WithJdbc::cancel);
        System.exit(failed ? 1 : 0);
    }

    static void run(String name, Step step) {
        System.out.println("== " + name);
        try (Connection conn = connect()) {
            step.run(conn);
        } catch (Exception e) {
            System.err.println(name + ": " + e);
            failed = true;
        }
    }

    static Connection connect() throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/" + env.get("PGDATABASE");
        return DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"));
    }

    static String row(ResultSet rows) throws SQLException {
        StringJoiner line = new StringJoiner("|");
        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
            Object value = rows.getObject(i);
            line.add(value instanceof byte[] ? Arrays.toString((byte[]) value) : String.valueOf(value));
        }
        return line.toString();
    }

    static List<String> read(ResultSet rows) throws SQLException {
        List<String> lines = new ArrayList<>();
        while (rows.next()) {
            lines.add(row(rows));
        }
        return lines;
    }

    static void show(ResultSet rows) throws SQLException {
        read(rows).forEach(System.out::println);
    }

    static void tables(Connection conn) throws SQLException {
        DatabaseMetaData meta = conn.getMetaData();
        System.out.println(List.of(meta.getDatabaseProductName(), conn.getSchema(), meta.getMaxTableNameLength(),
            meta.getDefaultTransactionIsolation(), meta.getSQLKeywords().contains("ilike"), conn.isValid(0)));
        show(meta.getSchemas(null, "a%"));
        for (String schema : SCHEMAS) {
            read(meta.getTables(null, schema, "%", null)).stream().sorted().forEach(System.out::println);
            show(meta.getColumns(null, schema, "%", "%"));
        }
        show(meta.getFunctions(null, "a", "initials"));
    }

    static void keys(Connection conn) throws SQLException {
        DatabaseMetaData meta = conn.getMetaData();
        for (String name : List.of("a.customers", "a.Odd \"Name\"", "a_audit.visits", "b.invoices", "b.lines", "b.returns")) {
            String schema = name.split("\\.")[0], table = name.split("\\.")[1];
            show(meta.getPrimaryKeys(null, schema, table));
            show(meta.getImportedKeys(null, schema, table));
            show(meta.getExportedKeys(null, schema, table));
            show(meta.getIndexInfo(null, schema, table, false, true));
            show(meta.getBestRowIdentifier(null, schema, table, DatabaseMetaData.bestRowSession, true));
        }
    }

    static void types(Connection conn) throws SQLException {
        // The whole list depends on the server's version.
        Set<String> wanted = Set.of("bool", "int4", "serial", "numeric", "varchar", "timestamptz", "_text", "mood", "percent");
        read(conn.getMetaData().getTypeInfo()).stream()
            .filter(line -> wanted.contains(line.split("\\|")[0])).sorted().forEach(System.out::println);
        show(conn.getMetaData().getUDTs(null, "a", "percent", null));
    }

    static void resultMetadata(Connection conn) throws SQLException {
        PreparedStatement statement = conn.prepareStatement("SELECT s.*, c.id, c.name AS who, i.id, i.amount * 2"
            + " FROM a.samples s JOIN a.customers c USING (id) JOIN b.invoices i ON i.customer_id = c.id"
            + " WHERE i.issued > ? AND c.feeling = ?");
        ResultSetMetaData meta = statement.getMetaData();
        for (int i = 1; i <= meta.getColumnCount(); i++) {
            System.out.println(List.of(meta.getColumnLabel(i), meta.getTableName(i), meta.getColumnType(i),
                meta.getColumnTypeName(i), meta.getColumnClassName(i), meta.getPrecision(i), meta.getScale(i),
                meta.getColumnDisplaySize(i), meta.isNullable(i), meta.isAutoIncrement(i)));
        }
        ParameterMetaData parameters = statement.getParameterMetaData();
        System.out.println(parameters.getParameterTypeName(1) + " " + parameters.getParameterTypeName(2));
    }

    static void everyType(Connection conn) throws SQLException {
        PreparedStatement statement = conn.prepareStatement(
            "SELECT s.* FROM a.samples s JOIN b.invoices i USING (id) WHERE i.id <= ? ORDER BY id");
        for (int n = 0; n < EXECUTIONS; n++) {
            statement.setInt(1, 3);
            show(statement.executeQuery());
        }
    }

    static void parameters(Connection conn) throws SQLException {
        Object[][] values = {
            {"flag", true}, {"small", (short) 7}, {"big", 9007199254740993L}, {"single", 1.5f}, {"double", 0.1},
            {"exact", new BigDecimal("1234.5")}, {"wide", new BigDecimal("123456789012345678901234567890.123456789")},
            {"words", "naïve 'text'"}, {"padded", "ab"}, {"raw", new byte[] {0, -1, 16}}, {"key", new UUID(0, 0)},
            {"day", java.sql.Date.valueOf("1970-01-01")}, {"day", LocalDate.of(2024, 2, 29)}, {"clock", Time.valueOf("00:00:00")},
            {"moment", Timestamp.valueOf("2024-02-29 12:34:56.789012")}, {"instant", OffsetDateTime.parse("2024-06-01T10:00Z")},
            {"ints", conn.createArrayOf("int4", new Integer[] {1, null, 3})}, {"id", null},
            {"texts", conn.createArrayOf("text", new String[] {"a b", ""})},
        };
        for (Object[] pair : values) {
            PreparedStatement statement = conn.prepareStatement("SELECT id FROM a.samples WHERE " + pair[0] + " = ?");
            List<String> found = new ArrayList<>();
            for (int n = 0; n < EXECUTIONS; n++) {
                statement.setObject(1, pair[1]);
                found.addAll(read(statement.executeQuery()));
            }
            System.out.println(pair[0] + " " + found);
        }
    }

    static ResultSet openJoin(Connection conn, int least) throws SQLException {
        PreparedStatement statement = conn.prepareStatement(JOIN);
        statement.setFetchSize(7);
        statement.setInt(1, least);
        return statement.executeQuery();
    }

    static void fetchSize(Connection conn) throws SQLException {
        conn.setAutoCommit(false);
        ResultSet first = openJoin(conn, 1200), second = openJoin(conn, 0);
        while (first.next() && second.next()) {
            System.out.println(row(first) + " " + row(second) + " " + first.getMetaData().isNullable(2));
        }
        conn.commit(); // with the second portal still open
    }

    static void savepoints(Connection conn) throws SQLException {
        conn.setReadOnly(true);
        conn.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        conn.setAutoCommit(false);
        Savepoint before = conn.setSavepoint();
        for (String sql : List.of("SELECT 1 / (id - 1) FROM a.customers", "SELECT 1")) {
            try {
                show(conn.createStatement().executeQuery(sql));
            } catch (SQLException e) {
                System.out.println(e.getSQLState());
            }
        }
        conn.rollback(before);
        show(openJoin(conn, 1245));
        System.out.println(conn.getTransactionIsolation());
    }

    static void cancel(Connection conn) throws Exception {
        Statement statement = conn.createStatement();
        FutureTask<Boolean> slow = new FutureTask<>(() -> statement.execute("SELECT * FROM a.slow"));
        new Thread(slow).start();
        try (Connection observer = connect()) {
            String running = "SELECT FROM pg_stat_activity WHERE state = 'active' AND query = 'SELECT * FROM a.slow'";
            while (!slow.isDone() && !observer.createStatement().executeQuery(running).next()) {
                Thread.sleep(10);
            }
        }
        statement.cancel();
        while (!slow.isDone()) { // a request that comes between Parse and Execute cancels nothing
            conn.unwrap(PGConnection.class).cancelQuery();
            Thread.sleep(50);
        }
        try {
            slow.get();
        } catch (ExecutionException e) {
            System.out.println(((SQLException) e.getCause()).getSQLState());
        }
        show(openJoin(conn, 1245));
    }
}
