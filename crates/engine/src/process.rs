//! A browser process with a folder of its own. Neither outlives the value.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use tempfile::TempDir;

const LOG: &str = "browser.log";
/// How much of the end of the log is reported.
const MAX_LOG_BYTES: u64 = 1 << 20;

pub struct Process {
    child: Child,
    folder: TempDir,
    salvage: Option<Salvage>,
}

type Salvage = Box<dyn FnOnce(&Path) + Send + Sync>;

impl Process {
    /// The process and all that it starts keep their temporary files in `folder`. `salvage` gets
    /// a last look at it once they have ended.
    pub fn spawn(
        mut command: Command,
        folder: TempDir,
        salvage: impl FnOnce(&Path) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let log = File::options().create(true).append(true).open(folder.path().join(LOG))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, folder.path())));
        isolate(&mut command);
        Ok(Self { child: command.spawn()?, folder, salvage: Some(Box::new(salvage)) })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Resolves with a sentence once the process has ended.
    pub async fn ended(&mut self) -> String {
        loop {
            match self.child.try_wait() {
                Ok(None) => tokio::time::sleep(Duration::from_millis(50)).await,
                Ok(Some(status)) => return format!("it ended with {status}"),
                Err(error) => return error.to_string(),
            }
        }
    }

    fn log_path(&self) -> PathBuf {
        self.folder().join(LOG)
    }

    /// What the process has printed since the log was last cleared.
    pub fn log(&self) -> Vec<u8> {
        use io::{Read, Seek, SeekFrom};
        let mut log = Vec::new();
        _ = File::open(self.log_path()).and_then(|mut file| {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_LOG_BYTES)))?;
            file.take(MAX_LOG_BYTES).read_to_end(&mut log)
        });
        log
    }

    pub fn clear_log(&self) {
        _ = File::create(self.log_path());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        kill_all(&self.child);
        _ = self.child.wait();
        if let Some(salvage) = self.salvage.take() {
            salvage(self.folder());
        }
        // The browser's children take a moment to die, and may write a last file.
        for _ in 0..100 {
            if fs::remove_dir_all(self.folder()).is_ok() || !self.folder().exists() {
                break;
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Gives the browser a process group, so that it can be ended whole and Ctrl-C reaches only the driver.
#[cfg(unix)]
fn isolate(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    command.process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?));
    }
}

#[cfg(unix)]
fn kill_all(child: &Child) {
    use rustix::process::{Pid, Signal, kill_process_group};
    _ = kill_process_group(Pid::from_child(child), Signal::KILL);
}

#[cfg(windows)]
fn isolate(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
}

#[cfg(windows)]
fn kill_all(child: &Child) {
    _ = Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output();
}
