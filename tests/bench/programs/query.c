/* One query with the distribution's SQLite: much code, most of it run once. */
#include <sqlite3.h>
#include <stdio.h>

static const char tables[] =
    "CREATE TABLE part(id INTEGER PRIMARY KEY, kind TEXT, price REAL);"
    "CREATE TABLE sale(part INTEGER, amount INTEGER);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)"
    "  INSERT INTO part SELECT i, 'kind ' || (i % 7), i * 0.25 FROM n;"
    "INSERT INTO sale SELECT id, id % 11 FROM part;";

static const char query[] = "SELECT kind, count(*), round(sum(price * amount), 2) AS total"
                            "  FROM part JOIN sale ON sale.part = part.id WHERE kind LIKE 'kind%'"
                            "  GROUP BY kind HAVING total > 10 ORDER BY total DESC LIMIT 3";

static int print_row(void *unused, int count, char **values, char **names)
{
    return printf("%s %s %s\n", values[0], values[1], values[2]) < 0;
}

int kernel(sqlite3 *database);
__attribute__((noinline)) int kernel(sqlite3 *database)
{
    return sqlite3_exec(database, query, print_row, NULL, NULL);
}

int main(void)
{
    sqlite3 *database = NULL;
    const int failed = sqlite3_open(":memory:", &database) ||
                       sqlite3_exec(database, tables, NULL, NULL, NULL) || kernel(database);
    sqlite3_close(database);
    return failed;
}
