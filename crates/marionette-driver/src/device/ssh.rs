//! One connection of the system's `ssh`, and the start of the agent at its far end.

use std::{
    env::{
        self,
        consts::{ARCH, OS},
    },
    io,
    path::Path,
    process::Stdio,
    time::Duration,
};

use bytes::Bytes;
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter},
    process::{Child, ChildStdin, ChildStdout, Command},
    task::JoinHandle,
};
use webtest_format::Digest;

use super::{
    DeviceError,
    wire::{self, GREETING, Order, PULSE, SILENCE},
};
use crate::{
    exit::{About, Failure},
    terminal,
};

pub const OTHER_BINARY: &str = "build webtest for the device, and name that file with --ssh-binary";

/// The only command that the device's shell ever gets. It names the platform, reads the digest and size of
/// a binary, asks for its bytes if need be, and becomes the agent. So that any login shell passes it on to
/// `sh` unchanged, it is one line with no apostrophe, backslash or exclamation mark.
const BOOTSTRAP: [&str; 13] = [
    r#"set -e"#,
    r#"echo"#,
    r#"echo "webtest: platform $(uname -sm)""#,
    r#"read digest size"#,
    r#"store="${WEBTEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/webtest}/device""#,
    r#"program="$store/webtest-$digest""#,
    r#"(umask 077; mkdir -p "$store")"#,
    r#"if [ -x "$program" ]; then echo "webtest: binary held"; else echo "webtest: binary wanted""#,
    r#"head -c "$size" >"$program.$$""#,
    r#"[ $(wc -c <"$program.$$") -eq "$size" ] || { rm "$program.$$"; exit 1; }"#,
    r#"chmod 700 "$program.$$"; mv "$program.$$" "$program"; fi"#,
    r#"touch "$program""#,
    r#"exec "$program" agent --store "$store""#,
];

/// How long the device gets to end its browsers once the run is over.
const GRACE: Duration = Duration::from_secs(20);
const MAX_LINE_BYTES: u64 = 4096;

/// The program that is to run on the device.
pub struct Binary {
    bytes: Vec<u8>,
    /// Whether it is the running one, whose platform is known.
    is_own: bool,
}

impl Binary {
    pub async fn read(chosen: Option<&Path>) -> Result<Self, Failure> {
        let path =
            chosen.map_or_else(env::current_exe, |path| Ok(path.into())).about("webtest's own file")?;
        Ok(Self { bytes: tokio::fs::read(&path).await.about(path.display())?, is_own: chosen.is_none() })
    }
}

/// Dropping this ends `ssh`, and with it the agent.
pub struct Connection {
    pub input: BufWriter<ChildStdin>,
    pub output: BufReader<ChildStdout>,
    pub host: String,
    ssh: Child,
    complaints: JoinHandle<()>,
}

impl Connection {
    pub fn open(host: &str, config: Option<&Path>) -> Result<Self, Failure> {
        let mut command = Command::new("ssh");
        if let Some(config) = config {
            command.arg("-F").arg(config);
        }
        command
            .arg("-T")
            .arg(format!("-oServerAliveInterval={}", PULSE.as_secs()))
            .arg(format!("-oServerAliveCountMax={}", SILENCE.as_secs() / PULSE.as_secs()))
            .args(["--", host, &format!("sh -c '{}'", BOOTSTRAP.join("; "))]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut ssh = command.spawn().about("cannot start ssh")?;

        let piped = "all three streams are piped";
        let (mut errors, speaker) = (BufReader::new(ssh.stderr.take().expect(piped)), host.to_owned());
        let complaints = tokio::spawn(async move {
            while let Ok(line) = read_line(&mut errors).await {
                terminal::note(format!("{speaker}: {line}"));
            }
        });
        let input = BufWriter::new(ssh.stdin.take().expect(piped));
        let output = BufReader::new(ssh.stdout.take().expect(piped));
        Ok(Self { input, output, host: host.into(), ssh, complaints })
    }

    /// Plays the other part in [`BOOTSTRAP`].
    pub async fn launch(&mut self, Binary { bytes, is_own }: Binary) -> Result<(), DeviceError> {
        let device = platform(&self.line_after("webtest: platform ").await?);
        let here = format!("{OS} {ARCH}");
        if is_own && device != here {
            return Err(DeviceError::Platform { device, here });
        }
        self.write(format!("{} {}\n", Digest::of(&bytes), bytes.len()).as_bytes()).await?;
        if self.line_after("webtest: binary ").await? == "wanted" {
            self.write(&bytes).await?;
            terminal::note(format!("Copied webtest to {}.", self.host));
        }
        if self.line_after(GREETING).await.is_ok() {
            return Ok(());
        }
        // ssh keeps this status for its own failures.
        Err(if self.ssh.wait().await?.code() == Some(255) { DeviceError::Lost } else { DeviceError::NoStart })
    }

    pub async fn send(&mut self, order: &Order, files: &[Bytes]) -> io::Result<()> {
        wire::send(&mut self.input, order, files).await
    }

    /// Hangs up, and waits for the device to tidy up and for its last words.
    pub async fn close(self) {
        let Self { input, mut output, mut ssh, complaints, .. } = self;
        drop(input);
        let mut nowhere = tokio::io::sink();
        let ending =
            async { tokio::join!(tokio::io::copy(&mut output, &mut nowhere), ssh.wait(), complaints) };
        let _ = tokio::time::timeout(GRACE, ending).await;
    }

    async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.input.write_all(bytes).await?;
        self.input.flush().await
    }

    /// The rest of the next line that has this start. Other lines are the chatter of a login script.
    async fn line_after(&mut self, start: &str) -> io::Result<String> {
        loop {
            if let Some(rest) = read_line(&mut self.output).await?.strip_prefix(start) {
                return Ok(rest.into());
            }
        }
    }
}

/// A longer line than the limit comes in pieces.
async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<String> {
    let mut line = Vec::new();
    match input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(String::from_utf8_lossy(&line).trim_end().into()),
    }
}

/// What `uname -sm` prints, in the words of [`env::consts`].
fn platform(uname: &str) -> String {
    let word = |word| match word {
        "darwin" => "macos",
        "arm64" => "aarch64",
        "amd64" => "x86_64",
        "i386" | "i686" => "x86",
        "armv6l" | "armv7l" | "armv8l" => "arm",
        word => word,
    };
    uname.to_lowercase().split(' ').map(word).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_has_nothing_that_a_login_shell_would_change() {
        assert!(!BOOTSTRAP.concat().contains(['\'', '\\', '!', '\n']));
    }

    #[test]
    fn a_platform_is_named_as_rust_names_it() {
        assert_eq!(platform("Darwin arm64"), "macos aarch64");
        assert_eq!(platform("Linux x86_64"), "linux x86_64");
    }
}
