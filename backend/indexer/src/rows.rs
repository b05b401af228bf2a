//! The index's tables, filled as Arrow batches. `sealtrace/index/schema.sql` explains the columns.

use std::sync::Arc;

use arrow_array::builder::{
    BinaryBuilder, BooleanBuilder, Int64Builder, StringBuilder, UInt32Builder, UInt64Builder,
};
use arrow_array::{ArrayRef, RecordBatch};
use sealtrace_events::Event;
use sealtrace_graph::{Edge, Facts, NodeId, Touched};

use crate::citation::{self, Origin};
use crate::scan::UnparsedLine;
use crate::terms::Sets;

/// DuckDB's row group. A batch of any other size leaves a part-filled group, which is later written again.
const BATCH_ROWS: usize = 122_880;
const BATCH_TEXT_BYTES: usize = 32 << 20;

/// Declares a table. `push` adds a row, and `cut` moves the rows so far into a batch in `ready`.
macro_rules! table {
    ($table:ident { $($column:ident: $builder:ty = $value:ty,)* }) => {
        #[derive(Default)]
        struct $table {
            ready: Vec<RecordBatch>,
            rows: usize,
            $($column: $builder,)*
        }

        impl $table {
            #[inline]
            #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes, reason = "it suits any table")]
            fn push<'a>(&mut self, $($column: impl Into<Option<$value>>,)*) {
                $(self.$column.append_option($column.into());)*
                self.rows += 1;
                if self.rows == BATCH_ROWS {
                    self.cut();
                }
            }

            fn cut(&mut self) {
                if std::mem::take(&mut self.rows) > 0 {
                    let columns = [$((stringify!($column), Arc::new(self.$column.finish()) as ArrayRef, true),)*];
                    let batch = RecordBatch::try_from_iter_with_nullable(columns);
                    self.ready.push(batch.expect("each row fills every column"));
                }
            }
        }
    };
}

table!(Events {
    boot: UInt32Builder = u32,
    tick: Int64Builder = i64,
    time: Int64Builder = i64,
    serial: UInt32Builder = u32,
    log: UInt32Builder = u32,
    record: UInt64Builder = u64,
    more_records: BinaryBuilder = &'a [u8],
    pid: UInt32Builder = u32,
    ppid: UInt32Builder = u32,
    a0: UInt64Builder = u64,
    a1: UInt64Builder = u64,
    a2: UInt64Builder = u64,
    a3: UInt64Builder = u64,
    exit: Int64Builder = i64,
    process: UInt64Builder = u64,
    object: UInt64Builder = u64,
    second_object: UInt64Builder = u64,
    who: UInt32Builder = u32,
    program: UInt32Builder = u32,
    action: UInt32Builder = u32,
    detail: UInt32Builder = u32,
});

table!(Terms {
    boot: UInt32Builder = u32,
    set_id: UInt32Builder = u32,
    field: StringBuilder = &'a str,
    value: StringBuilder = &'a str,
});

table!(Nodes {
    boot: UInt32Builder = u32,
    id: UInt64Builder = u64,
    kind: StringBuilder = &'a str,
    tick: Int64Builder = i64,
    time: Int64Builder = i64,
    variety: StringBuilder = &'a str,
    label: StringBuilder = &'a str,
    pid: UInt32Builder = u32,
    executable: StringBuilder = &'a str,
    command: StringBuilder = &'a str,
    user_name: StringBuilder = &'a str,
    remote: StringBuilder = &'a str,
    local: StringBuilder = &'a str,
});

table!(Names {
    boot: UInt32Builder = u32,
    node: UInt64Builder = u64,
    path: StringBuilder = &'a str,
    tick: Int64Builder = i64,
    removed: BooleanBuilder = bool,
});

table!(Ends {
    boot: UInt32Builder = u32,
    node: UInt64Builder = u64,
    tick: Int64Builder = i64,
    time: Int64Builder = i64,
});

table!(Edges {
    boot: UInt32Builder = u32,
    source: UInt64Builder = u64,
    target: UInt64Builder = u64,
    action: StringBuilder = &'a str,
    carries_data: BooleanBuilder = bool,
    start_tick: Int64Builder = i64,
    end_tick: Int64Builder = i64,
    first_time: Int64Builder = i64,
    last_time: Int64Builder = i64,
    witness: Int64Builder = i64,
    count: UInt32Builder = u32,
    inferred: BooleanBuilder = bool,
});

table!(Unparsed {
    log: UInt32Builder = u32,
    source: UInt32Builder = u32,
    line: UInt64Builder = u64,
    record: UInt64Builder = u64,
});

#[derive(Default)]
pub struct Rows {
    events: Events,
    terms: Terms,
    nodes: Nodes,
    names: Names,
    ends: Ends,
    edges: Edges,
    unparsed: Unparsed,
    citation: Vec<u8>,
}

impl Rows {
    pub fn add_event(
        &mut self,
        boot: u32,
        event: &Event<'_>,
        touched: &Touched,
        [who, program, action, detail]: Sets,
        mut origins: impl Iterator<Item = Origin>,
    ) {
        let first = origins.next().expect("an event has a record");
        self.citation.clear();
        citation::encode(first, origins, &mut self.citation);
        let call = event.call.unwrap_or_default();
        let [a0, a1, a2, a3] = call.args;
        let number = |node: Option<NodeId>| node.map(|node| node.0);
        self.events.push(
            boot,
            touched.tick,
            event.stamp.millis,
            event.stamp.serial,
            first.log,
            first.record,
            &self.citation[..],
            call.pid,
            call.ppid,
            a0,
            a1,
            a2,
            a3,
            call.exit.filter(|_| !call.failed()),
            number(touched.process),
            number(touched.objects[0]),
            number(touched.objects[1]),
            who,
            program,
            action,
            detail,
        );
    }

    pub fn add_term(&mut self, boot: u32, set: u32, field: &str, value: &str) {
        self.terms.push(boot, set, field, value);
    }

    pub fn add_unparsed(&mut self, log: u32, UnparsedLine { source, line, record }: UnparsedLine) {
        self.unparsed.push(log, source, line, record);
    }

    pub fn add_facts(&mut self, boot: u32, facts: Facts) {
        for node in &facts.nodes {
            self.nodes.push(
                boot,
                node.id.0,
                node.kind.name(),
                node.at.tick,
                node.at.millis,
                node.variety,
                node.label.as_deref(),
                node.pid,
                node.executable.as_deref(),
                node.command.as_deref(),
                node.user.as_deref(),
                node.remote.as_deref(),
                node.local.as_deref(),
            );
        }
        for name in &facts.names {
            self.names.push(boot, name.node.0, &*name.path, name.at.tick, name.removed);
        }
        for end in &facts.ends {
            self.ends.push(boot, end.node.0, end.at.tick, end.at.millis);
        }
        facts.edges.iter().for_each(|edge| self.edges.add(boot, edge));
    }

    /// The batches that are full, by table.
    pub fn take_full(&mut self) -> impl Iterator<Item = (&'static str, RecordBatch)> {
        let is_long = |text: &StringBuilder| text.values_slice().len() > BATCH_TEXT_BYTES;
        if [&self.terms.value, &self.nodes.command, &self.names.path].into_iter().any(is_long) {
            self.cut_texts();
        }
        let tables = [
            ("events", &mut self.events.ready),
            ("terms", &mut self.terms.ready),
            ("nodes", &mut self.nodes.ready),
            ("names", &mut self.names.ready),
            ("ends", &mut self.ends.ready),
            ("closed_edges", &mut self.edges.ready),
            ("unparsed", &mut self.unparsed.ready),
        ];
        tables.into_iter().flat_map(|(table, ready)| ready.drain(..).map(move |batch| (table, batch)))
    }

    pub fn take_all(&mut self) -> impl Iterator<Item = (&'static str, RecordBatch)> {
        self.cut_texts();
        self.events.cut();
        self.ends.cut();
        self.edges.cut();
        self.unparsed.cut();
        self.take_full()
    }

    fn cut_texts(&mut self) {
        self.terms.cut();
        self.nodes.cut();
        self.names.cut();
    }
}

impl Edges {
    fn add(&mut self, boot: u32, edge: &Edge) {
        self.push(
            boot,
            edge.source.0,
            edge.target.0,
            edge.action.name(),
            edge.action.carries_data(),
            edge.start.tick,
            edge.end.tick,
            edge.start.millis.min(edge.end.millis),
            edge.end.millis.max(edge.start.millis),
            edge.witness,
            edge.count,
            edge.inferred,
        );
    }
}

pub fn edge_batches(edges: &[(u32, Edge)]) -> Vec<RecordBatch> {
    let mut table = Edges::default();
    edges.iter().for_each(|(boot, edge)| table.add(*boot, edge));
    table.cut();
    table.ready
}
