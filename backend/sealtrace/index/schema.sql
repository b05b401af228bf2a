-- Times are milliseconds since 1970, by the logging host's clock. Ticks order one host's events,
-- and stay near that clock in nanoseconds. `round` is the round of indexing that added a row.
-- Any change here needs a new INDEX_VERSION.

-- How far indexing has come: see `position.py`.
CREATE TABLE logs (
    number UINTEGER, id VARCHAR, blocks UBIGINT, holds_back BOOLEAN, damaged BOOLEAN
);
CREATE TABLE status AS SELECT true AS has_graph, 0::BIGINT AS prunings;

-- The indexer's own state, which only it can read.
CREATE TABLE state (name VARCHAR, value BLOB);

-- Records that the kernel did not number, such as auditd's own, are in a boot apart.
CREATE TABLE boots (boot UINTEGER, host VARCHAR, is_kernel BOOLEAN, counts VARCHAR);

-- The text of an event stays in the evidence: `log`, `record` and `more_records` cite it.
-- `who`, `program`, `action` and `detail` each name a set of terms.
CREATE TABLE events (
    boot UINTEGER, tick BIGINT, time BIGINT, serial UINTEGER,
    log UINTEGER, record UBIGINT, more_records BLOB,
    pid UINTEGER, ppid UINTEGER, a0 UBIGINT, a1 UBIGINT, a2 UBIGINT, a3 UBIGINT, exit BIGINT,
    process UBIGINT, object UBIGINT, second_object UBIGINT,
    who UINTEGER, program UINTEGER, action UINTEGER, detail UINTEGER, round UINTEGER
);
CREATE TABLE terms (boot UINTEGER, set_id UINTEGER, field VARCHAR, value VARCHAR, round UINTEGER);

-- `source` is a position in the import's manifest.
CREATE TABLE unparsed (log UINTEGER, source UINTEGER, line UBIGINT, record UBIGINT, round UINTEGER);

-- A node has a further row each time that more is learnt of it.
CREATE TABLE nodes (
    boot UINTEGER, id UBIGINT, kind VARCHAR, tick BIGINT, time BIGINT, variety VARCHAR,
    label VARCHAR, pid UINTEGER, executable VARCHAR, command VARCHAR, user_name VARCHAR,
    remote VARCHAR, local VARCHAR, round UINTEGER
);
CREATE TABLE names (
    boot UINTEGER, node UBIGINT, path VARCHAR, tick BIGINT, removed BOOLEAN, round UINTEGER
);
CREATE TABLE ends (boot UINTEGER, node UBIGINT, tick BIGINT, time BIGINT, round UINTEGER);

-- `witness` is the tick of the first event that shows the edge.
CREATE TABLE closed_edges (
    boot UINTEGER, source UBIGINT, target UBIGINT, action VARCHAR, carries_data BOOLEAN,
    start_tick BIGINT, end_tick BIGINT, first_time BIGINT, last_time BIGINT,
    witness BIGINT, count UINTEGER, inferred BOOLEAN, round UINTEGER
);
-- Edges that later events may extend. They are replaced when the graph is asked for.
CREATE TABLE open_edges AS FROM closed_edges;
CREATE VIEW edges AS FROM closed_edges UNION ALL FROM open_edges;
