//! `--json`: a file that is valid after every test, so that even a killed run keeps its results.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom, Write},
};

use webtest_engine::Judgement;
use webtest_format::write_atomically;
use webtest_results::Run;

use super::{Output, Reporter};

/// What closes the list of tests, and with it the run.
const TAIL: &str = "]}";

struct Json {
    output: Output,
    separator: &'static str,
}

pub fn begin(mut output: Output, plan: &Run, _: &[&str]) -> io::Result<Box<dyn Reporter>> {
    if let Output::File(file, _) = &mut output {
        file.write_all(&serde_json::to_vec(plan)?)?;
    }
    Ok(Box::new(Json { output, separator: "\n" }))
}

impl Reporter for Json {
    fn finished(&mut self, judgement: &Judgement) -> io::Result<()> {
        let Output::File(file, _) = &mut self.output else { return Ok(()) };
        let separator = std::mem::replace(&mut self.separator, ",\n");
        insert_before_tail(file, &format!("{separator}{}", serde_json::to_string(&judgement.result)?))
    }

    fn end(mut self: Box<Self>, run: &Run) -> io::Result<()> {
        let text = serde_json::to_string_pretty(run)? + "\n";
        let Output::File(file, path) = self.output else { return self.output.write_all(text.as_bytes()) };
        drop(file);
        write_atomically(&path, text.as_bytes())
    }
}

/// If the disk is full, the file is put back as it was.
fn insert_before_tail(file: &mut File, text: &str) -> io::Result<()> {
    let at = file.seek(SeekFrom::End(-(TAIL.len() as i64)))?;
    file.write_all(format!("{text}{TAIL}").as_bytes()).or_else(|error| {
        file.set_len(at)?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(TAIL.as_bytes()).and(Err(error))
    })
}

#[cfg(test)]
mod tests {
    use webtest_results::TestResult;

    use super::*;

    #[test]
    fn the_file_is_a_valid_run_after_every_test() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.json");
        let mut run = Run { planned: 3, ..Run::default() };
        let mut json = begin(Output::create(&path).unwrap(), &run, &[]).unwrap();
        for name in ["a", "]}", "c"] {
            assert_eq!(serde_json::from_slice::<Run>(&std::fs::read(&path).unwrap()).unwrap(), run);
            let result = TestResult { name: name.into(), ..TestResult::default() };
            run.tests.push(result.clone());
            json.finished(&Judgement { result, screenshots: None, logs: Vec::new() }).unwrap();
        }
    }
}
