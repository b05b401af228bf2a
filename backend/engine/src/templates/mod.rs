//! Checking, learning and trying templates.

mod source;
mod trial;

use std::path::PathBuf;

use pyo3::prelude::*;
use sealtrace_templates::learn::{Options, Pass, learn};
use sealtrace_templates::{Entry, TemplateSet};
use serde_json::{Value, json};
use source::{Sighting, Source};

use crate::convert::{self, BadInput};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(describe_templates, module)?)?;
    module.add_function(wrap_pyfunction!(learn_templates, module)?)?;
    module.add_function(wrap_pyfunction!(try_templates, module)?)
}

fn parse(content: &[u8], name: &str) -> PyResult<TemplateSet> {
    let refuse = |refusal| BadInput::new_err(convert::sentence(format!("{name} is refused: {refusal}")));
    TemplateSet::parse(content).map_err(refuse)
}

/// A list of Python's `TemplateDescription`, in JSON.
#[pyfunction]
fn describe_templates(py: Python<'_>, content: &[u8], name: &str) -> PyResult<String> {
    let describe = |Entry { template, id, learned }: &Entry| {
        let definition: Value = serde_json::from_str(&template.definition().text).unwrap_or_default();
        json!({
            "id": id.to_string(),
            "program": definition["program"],
            "thread": definition["thread"],
            "steps": template.steps.len(),
            "sequence": definition["steps"],
            "duration_ns": template.duration,
            "interval_ns": template.interval,
            "memory": template.memory(),
            "probability": learned.map(|it| it.probability),
            "instances": learned.map(|it| it.instances),
            "bytes": learned.map(|it| it.bytes),
        })
    };
    py.detach(|| convert::json(&parse(content, name)?.templates.iter().map(describe).collect::<Vec<_>>()))
}

/// Returns the template file, the report in JSON, and warnings.
#[pyfunction]
fn learn_templates(
    py: Python<'_>,
    source: Source,
    options: &str,
    on_progress: Py<PyAny>,
) -> PyResult<(String, String, Vec<String>)> {
    let options: Options = serde_json::from_str(options)
        .map_err(|error| BadInput::new_err(format!("The options of learning are wrong ({error}).")))?;
    py.detach(|| {
        let ((set, report), warnings) = source.replay(on_progress, |replay, period, bar| {
            let read = |pass: &mut Pass<'_>| {
                period.events(replay, bar, |sighting| match sighting {
                    Sighting::Earlier(event, _) => pass.earlier_event(event),
                    Sighting::Within(event, _) => pass.event(event),
                    Sighting::EndOfHost => pass.end_host(),
                })
            };
            learn(&options, read)
        })?;
        Ok((set.to_text(), convert::json(&report)?, warnings))
    })
}

/// Returns Python's `Trial` in JSON, and warnings.
#[pyfunction]
fn try_templates(
    py: Python<'_>,
    source: Source,
    templates: &[u8],
    merge: bool,
    reduced: Option<PathBuf>,
    on_progress: Py<PyAny>,
) -> PyResult<(String, Vec<String>)> {
    py.detach(|| {
        let set = parse(templates, "The template file")?;
        let mut trial = trial::Trial::new(&set, merge, reduced.as_deref())?;
        let is_history = source.is_history();
        let (remark, mut warnings) =
            source.replay(on_progress, |replay, period, bar| trial.run(replay, period, is_history, bar))?;
        warnings.extend(remark);
        Ok((trial.finish()?.to_string(), warnings))
    })
}
