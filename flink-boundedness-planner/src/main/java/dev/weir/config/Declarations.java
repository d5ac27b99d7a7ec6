package dev.weir.config;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.catalog.CatalogBaseTable.TableKind;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UnresolvedIdentifier;
import org.jspecify.annotations.Nullable;

/** The declarations of one statement, matched to the tables and columns that they name. */
public final class Declarations {
    private final CatalogManager catalogs;
    private final Set<ObjectIdentifier> tablesRead;
    private final Map<TableColumn, DeclaredDomain> domains = new HashMap<>();
    private final Map<ObjectIdentifier, TableRules> rules = new HashMap<>();
    private final List<TableOption> options;

    /**
     * An option, with the tables that its names stand for.
     *
     * @param parent null unless it is part of a reference
     */
    public record Declared(
            TableOption option, ObjectIdentifier table, @Nullable ObjectIdentifier parent) {}

    /** A column of a catalog table. */
    public record TableColumn(ObjectIdentifier table, String column) {}

    /** Fails on an option that names no table or column, or whose value does not fit its column. */
    public Declarations(
            Settings settings,
            CatalogManager catalogs,
            Set<ObjectIdentifier> tablesRead,
            ZoneId zone) {
        this.catalogs = catalogs;
        this.tablesRead = tablesRead;
        this.options = settings.tableOptions();
        for (TableOption option : settings.tableOptions()) {
            ContextResolvedTable table = tableOf(option, option.table());
            if (option.kind().isDomain()) {
                Column column = columnOf(option, option.subject(), table.getResolvedSchema());
                TableColumn declared = new TableColumn(table.getIdentifier(), column.getName());
                domains.put(
                        declared,
                        domainOf(declared)
                                .with(option, column.getDataType().getLogicalType(), zone));
            } else {
                rules.computeIfAbsent(table.getIdentifier(), id -> new TableRules(table))
                        .add(option, () -> tableOf(option, option.subject()));
            }
        }
        rules.values().forEach(own -> own.validate(this::rulesOf, settings.consent().window()));
    }

    /** Null if nothing but domains is declared of the table. */
    public @Nullable TableRules rulesOf(@Nullable ObjectIdentifier table) {
        return rules.get(table);
    }

    public DeclaredDomain domainOf(TableColumn column) {
        return domains.getOrDefault(column, DeclaredDomain.NOTHING);
    }

    /** The declarations on the tables that the statement reads. */
    public List<Declared> onTablesRead() {
        return options.stream()
                .map(this::resolve)
                .filter(declared -> tablesRead.contains(declared.table()))
                .toList();
    }

    /** What a key declares, however it spells its tables. Empty if it is no declaration's. */
    public Optional<Declared> resolve(String key) {
        return TableOption.parse(key, "").map(this::resolve);
    }

    private Declared resolve(TableOption option) {
        return new Declared(
                option,
                tableOf(option, option.table()).getIdentifier(),
                option.kind().pattern().startsWith("references.")
                        ? tableOf(option, option.subject()).getIdentifier()
                        : null);
    }

    public boolean hasWindow() {
        return rules.values().stream().anyMatch(own -> own.window() != null);
    }

    /** The shortest name by which an option can mean this table. */
    public String nameOf(ObjectIdentifier table) {
        boolean isUnique = matchesAmongRead(List.of(table.getObjectName())).size() <= 1;
        return isUnique ? table.getObjectName() : String.join(".", table.toList());
    }

    private ContextResolvedTable tableOf(TableOption option, String name) {
        List<String> path = List.of(name.split("\\.", -1));
        List<ObjectIdentifier> read = matchesAmongRead(List.of(name));
        read = read.isEmpty() ? matchesAmongRead(path) : read;
        if (read.size() > 1) {
            throw option.error(
                    "'"
                            + name
                            + "' is ambiguous, as the query reads "
                            + String.join(
                                    " and ",
                                    read.stream().map(ObjectIdentifier::asSummaryString).toList())
                            + ". Qualify the name.");
        }
        ContextResolvedTable table =
                read.stream()
                        .findFirst()
                        .flatMap(catalogs::getTable)
                        .or(() -> find(path))
                        .orElseThrow(
                                () ->
                                        option.error(
                                                "there is no table '"
                                                        + name
                                                        + "'."
                                                        + Spelling.suggest(
                                                                name, catalogs.listTables())));
        if (table.getResolvedTable().getTableKind() == TableKind.VIEW) {
            throw option.error(
                    "'" + name + "' is a view. Declare it on the table that the view reads.");
        }
        return table;
    }

    private List<ObjectIdentifier> matchesAmongRead(List<String> path) {
        return tablesRead.stream()
                .filter(
                        table ->
                                path.size() <= 3
                                        && table.toList().subList(3 - path.size(), 3).equals(path))
                .toList();
    }

    /** A table that this statement does not read can be in any database of the current catalog. */
    private Optional<ContextResolvedTable> find(List<String> path) {
        if (path.size() > 3
                || path.stream().anyMatch(String::isBlank)
                || catalogs.getCurrentCatalog() == null) {
            return Optional.empty();
        }
        List<ObjectIdentifier> places = new ArrayList<>();
        if (path.size() > 1 || catalogs.getCurrentDatabase() != null) {
            places.add(catalogs.qualifyIdentifier(UnresolvedIdentifier.of(path)));
        }
        return places.stream()
                .flatMap(place -> catalogs.getTable(place).stream())
                .findFirst()
                .or(() -> path.size() == 1 ? findInAnyDatabase(path.get(0)) : Optional.empty());
    }

    private Optional<ContextResolvedTable> findInAnyDatabase(String name) {
        String catalog = catalogs.getCurrentCatalog();
        return catalogs.listSchemas(catalog).stream()
                .flatMap(
                        database ->
                                catalogs
                                        .getTable(ObjectIdentifier.of(catalog, database, name))
                                        .stream())
                .findFirst();
    }

    static Column columnOf(TableOption option, String name, ResolvedSchema schema) {
        Column column =
                schema.getColumn(name)
                        .orElseThrow(
                                () ->
                                        option.error(
                                                option.table()
                                                        + " has no column '"
                                                        + name
                                                        + "'."
                                                        + Spelling.suggest(
                                                                name, schema.getColumnNames())));
        if (column instanceof Column.ComputedColumn) {
            throw option.error(
                    name
                            + " is a computed column. Declare the columns that it is computed"
                            + " from.");
        }
        return column;
    }
}
