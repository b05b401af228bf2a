//! What the reduction page needs to know of templates.

use std::collections::HashSet;

use pyo3::prelude::*;
use sealtrace_templates::{TemplateSet, calls};

pyo3::import_exception!(sealtrace.errors, BadInput);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(is_foldable, module)?)?;
    module.add_function(wrap_pyfunction!(is_wait, module)?)?;
    module.add_function(wrap_pyfunction!(keep_templates, module)?)
}

/// A template file with only the templates that have these ids.
#[pyfunction]
fn keep_templates(text: &str, ids: HashSet<String>) -> PyResult<String> {
    let mut set = TemplateSet::parse(text).map_err(|refusal| BadInput::new_err(refusal.to_string()))?;
    set.templates.retain(|entry| ids.contains(&entry.id.to_string()));
    Ok(set.to_text())
}

#[pyfunction]
fn is_foldable(call: &str) -> bool {
    calls::is_foldable(call)
}

/// `operation` is the call's second argument, which tells whether a futex waits.
#[pyfunction]
fn is_wait(call: &str, operation: u64) -> bool {
    calls::is_wait(call) && (!call.starts_with("futex") || calls::futex_waits(operation))
}
