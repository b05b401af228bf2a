//! The index's tables, filled as Arrow batches. `sealtrace/index/schema.sql` explains the columns.

use std::sync::Arc;

use arrow_array::builder::{BinaryBuilder, BooleanBuilder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use serde_json::{Map, Value};

use crate::numbers::{Int64Builder, UInt32Builder, UInt64Builder};

/// DuckDB's row group. A batch of any other size leaves a part-filled group, which is later written again.
const BATCH_ROWS: usize = 122_880;

/// A table that is filled from documents.
pub trait Table: Send + Sync {
    /// Adds a row. A column that is missing, or of another type, is null.
    fn read(&mut self, row: &Map<String, Value>);
    fn take(&mut self) -> Vec<RecordBatch>;
}

trait Column {
    fn read(&mut self, value: &Value);
}

macro_rules! columns {
    ($($builder:ty = $read:expr,)*) => {
        $(impl Column for $builder {
            fn read(&mut self, value: &Value) {
                self.append_option(Some(value).and_then($read));
            }
        })*
    };
}

columns! {
    BinaryBuilder = |value| hex::decode(value.as_str()?).ok(),
    BooleanBuilder = Value::as_bool,
    Int64Builder = Value::as_i64,
    StringBuilder = Value::as_str,
    UInt32Builder = |value| u32::try_from(value.as_u64()?).ok(),
    UInt64Builder = |value| match value {
        Value::String(node) => u64::from_str_radix(node, 16).ok(),
        number => number.as_i64().map(i64::cast_unsigned),
    },
}

/// Declares a table. `push` adds a row, and `cut` moves the rows so far into a batch in `ready`.
macro_rules! table {
    ($table:ident { $($column:ident: $builder:ty = $value:ty,)* }) => {
        #[derive(Default)]
        pub struct $table {
            pub ready: Vec<RecordBatch>,
            rows: usize,
            $(pub $column: $builder,)*
        }

        impl $table {
            #[inline]
            #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes, reason = "it suits any table")]
            pub fn push<'a>(&mut self, $($column: impl Into<Option<$value>>,)*) {
                $(self.$column.append_option($column.into());)*
                self.end_row();
            }

            #[inline]
            fn end_row(&mut self) {
                self.rows += 1;
                if self.rows == BATCH_ROWS {
                    self.cut();
                }
            }

            pub fn cut(&mut self) {
                if std::mem::take(&mut self.rows) > 0 {
                    let columns = [$((stringify!($column), Arc::new(self.$column.finish()) as ArrayRef, true),)*];
                    let batch = RecordBatch::try_from_iter_with_nullable(columns);
                    self.ready.push(batch.expect("each row fills every column"));
                }
            }
        }

        impl Table for $table {
            fn read(&mut self, row: &Map<String, Value>) {
                $(self.$column.read(row.get(stringify!($column)).unwrap_or(&Value::Null));)*
                self.end_row();
            }

            fn take(&mut self) -> Vec<RecordBatch> {
                self.cut();
                std::mem::take(&mut self.ready)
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
    tid: UInt32Builder = u32,
    duration: Int64Builder = i64,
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
    container: StringBuilder = &'a str,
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
    reconstructed: BooleanBuilder = bool,
});

table!(Unparsed {
    log: UInt32Builder = u32,
    source: UInt32Builder = u32,
    line: UInt64Builder = u64,
    record: UInt64Builder = u64,
    is_binary: BooleanBuilder = bool,
});

table!(Matches {
    boot: UInt32Builder = u32,
    tick: Int64Builder = i64,
    time: Int64Builder = i64,
    end_time: Int64Builder = i64,
    log: UInt32Builder = u32,
    record: UInt64Builder = u64,
    more_records: BinaryBuilder = &'a [u8],
    pid: UInt32Builder = u32,
    ppid: UInt32Builder = u32,
    tid: UInt32Builder = u32,
    template: StringBuilder = &'a str,
    count: UInt32Builder = u32,
    calls: UInt32Builder = u32,
    events: UInt64Builder = u64,
    bytes: UInt64Builder = u64,
    record_bytes: UInt32Builder = u32,
    shape: UInt32Builder = u32,
});

table!(Steps {
    boot: UInt32Builder = u32,
    shape: UInt32Builder = u32,
    step: UInt32Builder = u32,
    held_before: UInt32Builder = u32,
    held_after: UInt32Builder = u32,
    a0: UInt64Builder = u64,
    a2: UInt64Builder = u64,
    exit: Int64Builder = i64,
    process: UInt64Builder = u64,
    object: UInt64Builder = u64,
    second_object: UInt64Builder = u64,
    who: UInt32Builder = u32,
    program: UInt32Builder = u32,
    action: UInt32Builder = u32,
    detail: UInt32Builder = u32,
});

table!(Definitions {
    boot: UInt32Builder = u32,
    id: StringBuilder = &'a str,
    definition: StringBuilder = &'a str,
});

table!(Deviations {
    boot: UInt32Builder = u32,
    tick: Int64Builder = i64,
    time: Int64Builder = i64,
    log: UInt32Builder = u32,
    record: UInt64Builder = u64,
    pid: UInt32Builder = u32,
    tid: UInt32Builder = u32,
    template: StringBuilder = &'a str,
    step: UInt32Builder = u32,
    reason: StringBuilder = &'a str,
});

table!(Unexpanded {
    boot: UInt32Builder = u32,
    time: Int64Builder = i64,
    log: UInt32Builder = u32,
    record: UInt64Builder = u64,
    template: StringBuilder = &'a str,
});
