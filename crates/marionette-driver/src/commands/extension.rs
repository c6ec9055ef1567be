//! `webtest extension`.

use std::{
    io::{self, Cursor, Write},
    path::{Path, PathBuf},
};

use webtest_engine::EXTENSION_FILES;
use webtest_format::write_atomically;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    exit::{About, Failure, Status},
    terminal::{escape, say},
};

/// Write the Firefox extension as a package
#[derive(clap::Args)]
pub struct Args {
    /// The file to write, or with --unpacked the folder
    #[arg(short, long, value_name = "FILE", default_value = "webtest.xpi")]
    output: PathBuf,
    /// Write the extension's files into a folder, as web-ext wants them
    #[arg(long, requires = "output")]
    unpacked: bool,
}

pub async fn run(Args { output, unpacked }: Args) -> Result<Status, Failure> {
    let written =
        if unpacked { unpack(&output) } else { pack().and_then(|xpi| write_atomically(&output, &xpi)) };
    written.about(output.display())?;
    say(format_args!("Wrote {}.", escape(output.display())));
    say("It is unsigned. To try it: about:debugging, This Firefox, Load Temporary Add-on.");
    Ok(Status::Success)
}

fn pack() -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in EXTENSION_FILES {
        zip.start_file(
            *name,
            SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Deflated),
        )?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

/// Refuses a folder that holds another extension, whose files it would overwrite.
fn unpack(folder: &Path) -> io::Result<()> {
    let manifest = std::fs::read_to_string(folder.join("manifest.json"));
    if manifest.is_ok_and(|it| !it.contains(webtest_protocol::ADDON_ID)) {
        return Err(io::Error::other("the folder already has the manifest.json of something else"));
    }
    EXTENSION_FILES.iter().try_for_each(|(name, bytes)| write_atomically(&folder.join(name), bytes))
}
