//! Where the proxy listens, and whom it lets in.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    ops::RangeInclusive,
    time::Duration,
};

use ipnet::IpNet;
use tokio::{
    net::{TcpListener, TcpStream},
    time::sleep,
};

/// How often a range of ports is gone through. The last test's port takes a moment to close.
const ROUNDS: usize = 10;
const ROUND_PAUSE: Duration = Duration::from_millis(100);

/// Who can reach the proxy, and so read the archive. By default, only this machine.
#[derive(Clone, Debug)]
pub struct Exposure {
    pub address: IpAddr,
    /// The first that is free is used. With 0 the system chooses.
    pub ports: RangeInclusive<u16>,
    /// Who may connect, besides `address` itself.
    pub peers: Vec<IpNet>,
}

impl Default for Exposure {
    fn default() -> Self {
        Self { address: Ipv4Addr::LOCALHOST.into(), ports: 0..=0, peers: Vec::new() }
    }
}

pub struct Port {
    pub address: SocketAddr,
    listener: TcpListener,
    peers: Vec<IpNet>,
}

impl Port {
    pub async fn open(Exposure { address, ports, peers }: &Exposure) -> io::Result<Self> {
        let refused = |why: io::Error| {
            io::Error::new(why.kind(), format!("the replay proxy cannot listen on {address}: {why}"))
        };
        for _ in 0..ROUNDS {
            for port in ports.clone() {
                match TcpListener::bind((*address, port)).await {
                    Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
                    bound => {
                        let listener = bound.map_err(refused)?;
                        return Ok(Self { address: listener.local_addr()?, listener, peers: peers.clone() });
                    }
                }
            }
            sleep(ROUND_PAUSE).await;
        }
        Err(refused(io::Error::new(io::ErrorKind::AddrInUse, "every port is in use, and each job needs one")))
    }

    /// The next connection from an allowed peer. Others are closed unread.
    pub async fn accept(&self) -> io::Result<TcpStream> {
        loop {
            let (stream, peer) = self.listener.accept().await?;
            let peer = peer.ip().to_canonical();
            let is_this_machine = peer == self.address.ip() || self.peers.is_empty() && peer.is_loopback();
            if is_this_machine || self.peers.iter().any(|allowed| allowed.contains(&peer)) {
                return Ok(stream);
            }
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use tokio::{io::AsyncReadExt, net::TcpSocket};

    use super::*;

    #[tokio::test]
    async fn only_allowed_peers_get_in() {
        let peers = vec!["127.0.1.0/24".parse().unwrap()];
        let port = Port::open(&Exposure { peers, ..Exposure::default() }).await.unwrap();
        let connect_from = async |address: &str| {
            let socket = TcpSocket::new_v4().unwrap();
            socket.bind(address.parse().unwrap()).unwrap();
            socket.connect(port.address).await.unwrap()
        };
        let (mut stranger, friend) = (connect_from("127.0.2.1:0").await, connect_from("127.0.1.7:0").await);
        assert_eq!(port.accept().await.unwrap().peer_addr().unwrap(), friend.local_addr().unwrap());
        assert_eq!(stranger.read(&mut [0]).await.unwrap(), 0);
    }

    #[tokio::test]
    async fn a_range_with_no_free_port_is_refused() {
        let taken = Port::open(&Exposure::default()).await.unwrap();
        let ports = taken.address.port()..=taken.address.port();
        let error = Port::open(&Exposure { ports, ..Exposure::default() }).await.err().unwrap();
        assert!(error.to_string().contains("every port is in use"), "{error}");
    }
}
