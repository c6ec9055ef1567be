//! Where a report goes.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

pub enum Output {
    /// A regular file, which can be written again.
    File(File, PathBuf),
    /// The standard output, a pipe or a device.
    Stream(Box<dyn Write>),
}

impl Output {
    pub fn is_stdout(path: &Path) -> bool {
        path == "-" || path == "/dev/stdout"
    }

    /// Empties the file at once, so that an earlier run's report is never taken for this one's.
    pub fn create(path: &Path) -> io::Result<Self> {
        if Self::is_stdout(path) {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::create(path)?;
        Ok(if file.metadata()?.is_file() {
            Self::File(file, path.into())
        } else {
            Self::Stream(Box::new(file))
        })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::File(file, _) => file,
            Self::Stream(stream) => stream,
        }
    }

    /// Writes `value` as JSON on a line of its own, in one piece.
    pub fn json_line(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        self.write_all((serde_json::to_string(value)? + "\n").as_bytes())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
