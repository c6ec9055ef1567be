//! A real `sshd` on loopback, whose sessions live in a bench's `home` folder.

use std::{
    env, fs,
    net::{Shutdown, TcpListener, TcpStream},
    os::fd::OwnedFd,
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use crate::support::Bench;

/// The options of `webtest run` that lead to it.
pub const SSH: &str = "--ssh device --ssh-config ssh_config";

pub struct Sshd(Arc<Mutex<Vec<TcpStream>>>);

impl Sshd {
    /// Programs in `home` come first on the sessions' `PATH`.
    pub fn start(bench: &Bench) -> Self {
        let path = |name| bench.path(name).display().to_string();
        let (key, home, tmp, known) = (path("key"), path("home"), path("tmp"), path("known_hosts"));
        let keygen = Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &key]).status();
        assert!(keygen.expect("ssh-keygen is missing: run scripts/test").success());
        bench.write("known_hosts", format!("device {}", fs::read_to_string(path("key.pub")).unwrap()));
        // Only root needs this folder, and only root can make it.
        let _ = fs::create_dir("/run/sshd");

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, programs) = (listener.local_addr().unwrap().port(), env::var("PATH").unwrap());
        let client = format!(
            "HostName 127.0.0.1
            Port {port}
            HostKeyAlias device
            UserKnownHostsFile {known}
            IdentityFile {key}
            IdentitiesOnly yes
            IdentityAgent none
            BatchMode yes"
        );
        let server = format!(
            r#"HostKey {key}
            AuthorizedKeysFile {key}.pub
            AuthenticationMethods publickey
            StrictModes no
            PermitUserRC no
            SetEnv HOME={home} TMPDIR={tmp} "PATH={home}:{programs}"
            ForceCommand cd {home} && printf 'Chatter of a login script' && eval "$SSH_ORIGINAL_COMMAND"
            "#
        );
        bench.write("ssh_config", client);
        bench.write("sshd_config", server);

        // One `sshd` for each connection, as inetd does it: the port is never free for another test to take.
        let (connections, config) = (Arc::<Mutex<Vec<_>>>::default(), path("sshd_config"));
        let accepted = connections.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let socket = || OwnedFd::from(stream.try_clone().unwrap());
                let mut sshd = Command::new("/usr/sbin/sshd");
                sshd.args(["-i", "-e", "-oLogLevel=FATAL", "-f", &config]).stdin(socket()).stdout(socket());
                accepted.lock().unwrap().push(stream.try_clone().unwrap());
                let ending = sshd.status();
                let _ = stream.shutdown(Shutdown::Both);
                ending.expect("sshd is missing: run scripts/test");
            }
        });
        Self(connections)
    }

    pub fn connections(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    pub fn cut(&self) {
        self.0.lock().unwrap().last().unwrap().shutdown(Shutdown::Both).unwrap();
    }
}
