//! The native-messaging host that `webtest setup` registers. Each message is its length, as four bytes
//! in this machine's order, and a [`Piece`] in JSON.

use std::{env, fs, io, path::PathBuf, rc::Rc};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::mpsc,
    task::LocalSet,
};
use webtest_engine::{BrowserOptions, ReplayOptions, Service};
use webtest_format::MAX_TOTAL_BYTES;
use webtest_protocol::{ADDON_ID, Piece};

use crate::exit::{About, Failure, Status};

/// No piece is longer.
const MAX_MESSAGE_BYTES: u32 = 1 << 20;

/// Whether Firefox started this process, which it does with the path of the host's description and the
/// extension's id.
pub fn is_wanted() -> bool {
    let args: Vec<_> = env::args_os().collect();
    matches!(&args[..], [_, description, id] if id == ADDON_ID && crate::files::has_extension(description, "json"))
}

/// The file in which `webtest setup --browser` names a Firefox.
pub fn choice_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("webtest").join("browser"))
}

/// Serves the extension until it hangs up, and then ends every browser that was opened for it.
pub async fn serve() -> Result<Status, Failure> {
    let chosen = choice_path().and_then(|path| fs::read_to_string(path).ok()).map(PathBuf::from);
    let browser = BrowserOptions { program: chosen.or_else(calling_firefox), ..BrowserOptions::default() };
    let service = Rc::new(Service { browser, replay: ReplayOptions::default(), listener: Box::new(|_| ()) });
    let (received, mut requests) = mpsc::channel(1);
    let answering = async {
        while let Some(request) = requests.recv().await {
            write_frame(&service.answer(Vec::into(request)).await).await?;
        }
        Ok(())
    };
    let serving = async {
        tokio::select! {
            ending = read_frames(received) => ending,
            ending = answering => ending,
        }
    };
    match LocalSet::new().run_until(serving).await {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(Status::Success),
        ending => ending.map(|()| Status::Success).about("native messaging"),
    }
}

/// The parent process's program, unless that is a desktop portal which acts for a confined Firefox.
fn calling_firefox() -> Option<PathBuf> {
    let mut system = System::new().ok()?;
    let wanted = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, wanted);
    let parent = system.process(sysinfo::get_current_pid().ok()?)?.parent()?;
    let program = system.process(parent)?.exe()?;
    (!program.file_name()?.to_string_lossy().starts_with("xdg-")).then(|| program.into())
}

async fn read_frames(received: mpsc::Sender<Vec<u8>>) -> io::Result<()> {
    let (mut input, mut so_far) = (tokio::io::stdin(), Vec::new());
    loop {
        let mut length = [0; 4];
        input.read_exact(&mut length).await?;
        let length = u32::from_ne_bytes(length);
        if length > MAX_MESSAGE_BYTES || so_far.len() as u64 > MAX_TOTAL_BYTES {
            return Err(io::Error::other("the message is too long"));
        }
        let mut message = vec![0; length as usize];
        input.read_exact(&mut message).await?;
        let piece: Piece = serde_json::from_slice(&message).map_err(io::Error::other)?;
        if let Some(frame) = piece.join(&mut so_far).map_err(io::Error::other)? {
            received.send(frame).await.map_err(io::Error::other)?;
        }
    }
}

async fn write_frame(frame: &[u8]) -> io::Result<()> {
    let mut output = tokio::io::stdout();
    for piece in Piece::split(frame) {
        let message = serde_json::to_vec(&piece)?;
        output.write_all(&(message.len() as u32).to_ne_bytes()).await?;
        output.write_all(&message).await?;
    }
    output.flush().await
}
