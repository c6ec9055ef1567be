//! `webtest run --ssh`: the tests are found and reported here, and judged on a device.
//!
//! [`ssh`] starts a copy of this program there, the [`agent`]. The two talk in [`wire`] messages, on the
//! standard input and output of that one connection. The device is not trusted: it sends results, and
//! only this side chooses where anything is written.

pub mod agent;
mod portable;
mod ssh;
mod wire;

use std::{
    collections::{HashMap, HashSet},
    io,
    path::PathBuf,
};

use bytes::Bytes;
pub use portable::Portable;
use webtest_format::Digest;

use self::{
    ssh::Connection,
    wire::{Hello, News, Order, PULSE, VERSION},
};
use crate::{
    exit::{About, Failure},
    runner::Event,
    suite::Case,
    terminal,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// Run the tests on this machine, given as to ssh; --browser and --against are then paths there
    #[arg(long, value_name = "HOST", conflicts_with_all = ["metrics", "DashboardArgs"])]
    ssh: Option<String>,
    /// The webtest to copy there, if the device is of another platform [default: this one]
    #[arg(long, value_name = "FILE", requires = "ssh")]
    ssh_binary: Option<PathBuf>,
    /// A configuration for ssh, in place of ~/.ssh/config
    #[arg(long, value_name = "FILE", requires = "ssh")]
    ssh_config: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum DeviceError {
    #[error("the connection ended early")]
    Lost,
    #[error("the device runs {device}, but this webtest is for {here}: {}", ssh::OTHER_BINARY)]
    Platform { device: String, here: String },
    #[error("the webtest that was copied does not start on the device: {}", ssh::OTHER_BINARY)]
    NoStart,
    #[error("--ssh-binary is webtest {0}, and must be {VERSION} like this one")]
    Version(String),
    #[error("the device sent what makes no sense: {0}")]
    Nonsense(String),
    #[error("{0}")]
    Refused(String),
}

impl From<io::Error> for DeviceError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::InvalidData => Self::Nonsense(error.to_string()),
            _ => Self::Lost,
        }
    }
}

/// A device that has all it needs for a run.
pub struct Device(Connection);

impl DeviceArgs {
    /// Connects, and copies what the device lacks. `None` if the run is to be local.
    pub async fn prepare<T>(&self, options: &Portable<T>, cases: &[Case]) -> Result<Option<Device>, Failure> {
        let Some(host) = &self.ssh else { return Ok(None) };
        let options = options.pack()?;
        let binary = ssh::Binary::read(self.ssh_binary.as_deref()).await?;
        let mut connection = Connection::open(host, self.ssh_config.as_deref())?;
        let preparing = async {
            connection.launch(binary).await?;
            let (Hello { version, held }, _) = wire::receive(&mut connection.output).await?;
            if version != VERSION {
                return Err(DeviceError::Version(version));
            }
            connection.send(&Order::Options(options), &[]).await?;
            send_cases(&mut connection, cases, held).await
        };
        match preparing.await {
            Ok(0) => {}
            Ok(copied) => terminal::note(format!("Copied {} to {host}.", terminal::count(copied, "archive"))),
            Err(error) => {
                connection.close().await;
                return Err(error).about(host);
            }
        }
        Ok(Some(Device(connection)))
    }
}

impl Device {
    /// Judges the cases that it was prepared for. If this fails, `on_event` has had the results so far.
    pub async fn run(mut self, cases: &[Case], on_event: impl FnMut(Event)) -> Result<(), Failure> {
        let ending = follow(&mut self.0, cases, on_event).await.about(&self.0.host);
        self.0.close().await;
        ending
    }
}

/// Describes each case, with its archive unless that is `held`. Tells how many archives went.
async fn send_cases(
    connection: &mut Connection,
    cases: &[Case],
    mut held: HashSet<Digest>,
) -> Result<usize, DeviceError> {
    let held_before = held.len();
    for case in cases {
        let bytes = checked_archive(case).await;
        let archive = bytes.as_deref().map(Digest::of).map_err(Failure::to_string);
        let is_new = archive.as_ref().is_ok_and(|&digest| held.insert(digest));
        let order =
            Order::Test { name: case.name.clone(), position: case.position, entry: entry(case), archive };
        connection.send(&order, bytes.ok().filter(|_| is_new).as_slice()).await?;
    }
    Ok(held.len() - held_before)
}

/// A bad archive is found out here, where the error can name its real place.
async fn checked_archive(case: &Case) -> Result<Bytes, Failure> {
    let bytes = case.read().await?;
    case.parse(bytes.clone()).await.map(|_| bytes)
}

/// The case's entry in its manifest, but for the path, which may be a URL with a password.
fn entry(case: &Case) -> serde_json::Value {
    let written = case.item.as_ref().and_then(|item| serde_json::from_str(item.get()).ok());
    let mut entry: serde_json::Map<_, _> = written.unwrap_or_default();
    entry.insert("path".into(), "".into());
    entry.into()
}

/// Starts the run and passes its events on, until every case has its result.
async fn follow(
    connection: &mut Connection,
    cases: &[Case],
    mut on_event: impl FnMut(Event),
) -> Result<(), DeviceError> {
    let Connection { input, output, .. } = connection;
    let pulse = async {
        while wire::send(input, &Order::Go, &[]).await.is_ok() {
            tokio::time::sleep(PULSE).await;
        }
        // What the device has sent is still to be read.
        std::future::pending().await
    };
    let listen = async {
        let mut waiting: HashMap<_, _> =
            cases.iter().map(|case| (case.name.as_str(), case.position)).collect();
        let unknown = |name: &str| DeviceError::Nonsense(format!("no test named {name:?} awaits a result"));
        while !waiting.is_empty() {
            match wire::receive(output).await? {
                (News::Started(name), _) if waiting.contains_key(&*name) => on_event(Event::Started(name)),
                (News::Started(name), _) => return Err(unknown(&name)),
                (News::Finished(outcome), files) => {
                    let mut judgement = outcome.join(files)?;
                    let result = &mut judgement.result;
                    result.position = waiting.remove(&*result.name).ok_or_else(|| unknown(&result.name))?;
                    result.artifacts = None;
                    on_event(Event::Finished(Box::new(judgement)));
                }
                (News::Refused(why), _) => return Err(DeviceError::Refused(why)),
            }
        }
        Ok(())
    };
    tokio::select! {
        ending = listen => ending,
        ending = pulse => ending,
    }
}
