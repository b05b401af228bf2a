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
-- Only the probe knows `tid` and `duration`, which is in nanoseconds.
CREATE TABLE events (
    boot UINTEGER, tick BIGINT, time BIGINT, serial UINTEGER,
    log UINTEGER, record UBIGINT, more_records BLOB,
    pid UINTEGER, ppid UINTEGER, a0 UBIGINT, a1 UBIGINT, a2 UBIGINT, a3 UBIGINT, exit BIGINT,
    tid UINTEGER, duration BIGINT, process UBIGINT, object UBIGINT, second_object UBIGINT,
    who UINTEGER, program UINTEGER, action UINTEGER, detail UINTEGER, round UINTEGER
);
CREATE TABLE terms (boot UINTEGER, set_id UINTEGER, field VARCHAR, value VARCHAR, round UINTEGER);

-- A match stands for `count` instances of a template, each of `calls` events. `events` is their
-- product, less those that another log holds too. `bytes` of auditd's text gave way to `record_bytes`.
CREATE TABLE matches (
    boot UINTEGER, tick BIGINT, time BIGINT, end_time BIGINT,
    log UINTEGER, record UBIGINT, more_records BLOB, pid UINTEGER, ppid UINTEGER, tid UINTEGER,
    template VARCHAR, count UINTEGER, calls UINTEGER, events UBIGINT,
    bytes UBIGINT, record_bytes UINTEGER, shape UINTEGER, round UINTEGER
);
-- Matches whose steps are alike share a `shape`. Another log holds a step's events of the first
-- `held_before` and the last `held_after` instances.
CREATE TABLE steps (
    boot UINTEGER, shape UINTEGER, step UINTEGER, held_before UINTEGER, held_after UINTEGER,
    a0 UBIGINT, a2 UBIGINT, exit BIGINT, process UBIGINT, object UBIGINT, second_object UBIGINT,
    who UINTEGER, program UINTEGER, action UINTEGER, detail UINTEGER, round UINTEGER
);
-- A row stands for one step's events in the instances from `iteration` up to, but without, `until`.
CREATE VIEW reconstructed AS
    SELECT matches.* EXCLUDE (count, calls, events, bytes, record_bytes, shape),
        steps.* EXCLUDE (boot, shape, held_before, held_after, round),
        held_before::BIGINT AS iteration, count::BIGINT - held_after AS until
    FROM matches JOIN steps USING (shape) WHERE held_before + held_after < count;
-- Both kinds of event. A row stands for `until - iteration` of them; an observed one has no `step`.
CREATE VIEW all_events AS
    SELECT *, time AS end_time, 0::BIGINT AS iteration, 1::BIGINT AS until FROM events
    UNION ALL BY NAME FROM reconstructed;

-- Only definitions that hash to their id.
CREATE TABLE definitions (boot UINTEGER, id VARCHAR, definition VARCHAR, round UINTEGER);
CREATE VIEW templates AS SELECT DISTINCT id, definition FROM definitions;
-- `log` and `record` are those of the instance's first event, in `events`.
CREATE TABLE deviations (
    boot UINTEGER, tick BIGINT, time BIGINT, log UINTEGER, record UBIGINT, pid UINTEGER,
    tid UINTEGER, template VARCHAR, step UINTEGER, reason VARCHAR, round UINTEGER
);
-- Matches that cannot be expanded. Each is in `events` instead, as the one record that it is.
CREATE TABLE unexpanded (
    boot UINTEGER, time BIGINT, log UINTEGER, record UBIGINT, template VARCHAR, round UINTEGER
);

-- `source` is a position in the import's manifest.
CREATE TABLE unparsed (
    log UINTEGER, source UINTEGER, line UBIGINT, record UBIGINT, is_binary BOOLEAN, round UINTEGER
);

-- A node has a further row each time that more is learnt of it.
CREATE TABLE nodes (
    boot UINTEGER, id UBIGINT, kind VARCHAR, tick BIGINT, time BIGINT, variety VARCHAR,
    label VARCHAR, pid UINTEGER, executable VARCHAR, command VARCHAR, user_name VARCHAR,
    container VARCHAR, remote VARCHAR, local VARCHAR, round UINTEGER
);
CREATE TABLE names (
    boot UINTEGER, node UBIGINT, path VARCHAR, tick BIGINT, removed BOOLEAN, round UINTEGER
);
CREATE TABLE ends (boot UINTEGER, node UBIGINT, tick BIGINT, time BIGINT, round UINTEGER);

-- `witness` is the tick of the first event that shows the edge.
CREATE TABLE closed_edges (
    boot UINTEGER, source UBIGINT, target UBIGINT, action VARCHAR, carries_data BOOLEAN,
    start_tick BIGINT, end_tick BIGINT, first_time BIGINT, last_time BIGINT,
    witness BIGINT, count UINTEGER, inferred BOOLEAN, reconstructed BOOLEAN, round UINTEGER
);
-- Edges that later events may extend. They are replaced when the graph is asked for.
CREATE TABLE open_edges AS FROM closed_edges;
CREATE VIEW edges AS FROM closed_edges UNION ALL FROM open_edges;
