//! An agent's signer without the agent, for tests and benchmarks.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use sealtrace_evidence::{Flags, Kind, RunId, SignerKind};
use sealtrace_signer::{BlockBuilder, Sealer, Signer, SoftwareSigner, now_micros};

use crate::convert::{BadInput, sentence};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<TestSealer>()
}

#[derive(FromPyObject)]
enum Record {
    Line(PyBackedBytes),
    OfKind(u16, PyBackedBytes),
}

#[pyclass]
struct TestSealer {
    sealer: Sealer,
    #[pyo3(get)]
    key_record: Vec<u8>,
}

#[pymethods]
impl TestSealer {
    /// Keeps pytest from collecting the class.
    #[classattr]
    fn __test__() -> bool {
        false
    }

    #[new]
    fn new() -> PyResult<Self> {
        let signer = SoftwareSigner::generate(SignerKind::Software).map_err(refusal)?;
        let batch = signer.key().batch;
        let run = RunId(std::array::from_fn(|at| batch.root[at]));
        Ok(Self { sealer: Sealer::new(signer, run), key_record: batch.encode().into() })
    }

    #[getter]
    fn log_id(&self) -> String {
        self.sealer.log_id().to_string()
    }

    #[getter]
    fn blocks(&self) -> u64 {
        self.sealer.chain().blocks
    }

    #[pyo3(signature = (records, settled = true, time_micros = None))]
    fn seal(&mut self, records: Vec<Record>, settled: bool, time_micros: Option<i64>) -> PyResult<Vec<u8>> {
        let mut builder = BlockBuilder::new();
        for record in &records {
            match record {
                Record::Line(bytes) => builder.push(Kind::LINE, bytes),
                Record::OfKind(kind, bytes) => builder.push(Kind(*kind), bytes),
            }
            .map_err(refusal)?;
        }
        let flags = if settled { Flags::SETTLED } else { Flags::NONE };
        let time = time_micros.unwrap_or_else(now_micros);
        let block = builder.finish().and_then(|prepared| self.sealer.seal(prepared, flags, time));
        Ok(block.map_err(refusal)?.encode())
    }

    /// What an intruder can make of the keys that are left: an earlier block, signed by the current key.
    fn forge(&self, number: u64) -> PyResult<Vec<u8>> {
        let prepared = BlockBuilder::new().finish().map_err(refusal)?;
        let mut block = self.sealer.sign(prepared, Flags::NONE, now_micros()).map_err(refusal)?;
        block.seal.header.number = number;
        block.seal.signature = self.sealer.signer().sign_unchecked(block.header());
        Ok(block.encode())
    }

    /// The same keys in a new run, as after a restart or in a snapshot.
    fn clone(&self) -> PyResult<Self> {
        let sealer = Sealer::restore(&self.sealer.save()).map_err(refusal)?;
        Ok(Self { sealer, key_record: self.key_record.clone() })
    }
}

fn refusal(error: sealtrace_signer::Error) -> PyErr {
    BadInput::new_err(sentence(error))
}
