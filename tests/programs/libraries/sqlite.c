/* The region compiles and runs one query on a small table. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) int work(sqlite3 *database)
{
    sqlite3_stmt *query;
    if (sqlite3_prepare_v2(database, "SELECT n * 2 FROM t", -1, &query, NULL) != SQLITE_OK)
        abort();
    int sum = 0;
    while (sqlite3_step(query) == SQLITE_ROW)
        sum += sqlite3_column_int(query, 0);
    sqlite3_finalize(query);
    return sum;
}

int main(void)
{
    sqlite3 *database;
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD); /* Mutexes would take a sixth of the steps. */
    if (sqlite3_open(":memory:", &database) != SQLITE_OK ||
        sqlite3_exec(database, "CREATE TABLE t(n); INSERT INTO t VALUES (1), (2), (4)", NULL, NULL,
                     NULL) != SQLITE_OK)
        abort();
    printf("%d\n", work(database));
    return sqlite3_close(database);
}
