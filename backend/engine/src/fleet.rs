//! Uploads from agents.

use pyo3::prelude::*;
use sealtrace_evidence::SealedBlock;

use crate::convert::BadInput;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(measure_blocks, module)?)
}

/// The number, length and decompressed length that each block of an upload claims. Nothing is verified.
#[pyfunction]
fn measure_blocks(upload: &[u8]) -> PyResult<Vec<(u64, usize, u32)>> {
    let (mut measures, mut rest) = (Vec::new(), upload);
    while !rest.is_empty() {
        let offset = upload.len() - rest.len();
        let (block, after) = SealedBlock::split_first(rest).map_err(|fault| {
            BadInput::new_err(format!("At byte {offset} of the upload, {fault}; send whole blocks only."))
        })?;
        measures.push((block.header().number, block.seal.block_len(), block.header().plain_length));
        rest = after;
    }
    Ok(measures)
}
