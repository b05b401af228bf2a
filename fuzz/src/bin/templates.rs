//! A template file, as a server or a careless editor could give it.

#![no_main]

use sealtrace_templates::{Template, TemplateSet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(set) = TemplateSet::parse(bytes) else { return };
    assert_eq!(TemplateSet::parse(set.to_text()).as_ref(), Ok(&set));
    for entry in &set.templates {
        let read = Template::from_definition(entry.id, &entry.template.definition().text);
        assert_eq!(read.as_ref(), Ok(&entry.template));
    }
});
