//! Listens, and serves until the process ends.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::middleware;
use axum::serve::ListenerExt;

use crate::access::{self, Access};
use crate::workspace::{Settings, Workspace};
use crate::{assets, endpoints};

/// An editor that is listening, and has answered nothing yet.
pub struct Editor {
    listener: TcpListener,
    access: Arc<Access>,
    workspace: Workspace,
}

impl Editor {
    /// Fails if `address` is not loopback, or if the manifest exists and cannot be read.
    pub fn start(address: SocketAddr, settings: Settings) -> Result<Self> {
        ensure!(
            address.ip().is_loopback(),
            "the editor listens only on loopback, such as 127.0.0.1:8080; to reach it from another machine, forward that port with `ssh -L`"
        );
        let workspace = Workspace::open(settings)?;
        let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        Ok(Self { access: Arc::new(Access::new(listener.local_addr()?)?), listener, workspace })
    }

    /// The page's address, which has its token.
    pub fn url(&self) -> String {
        self.access.url()
    }

    /// An address that leads there once, and so may be put on a command line.
    pub fn single_use_url(&self) -> String {
        self.access.single_use_url()
    }

    /// Serves for ever.
    pub fn run(self) -> Result<()> {
        let routes = assets::routes(&self.access.nonce)
            .nest("/{token}/api", endpoints::routes(Arc::new(self.workspace)))
            .layer(middleware::from_fn_with_state(self.access, access::guard));
        self.listener.set_nonblocking(true)?;
        // This thread only moves bytes.
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let listener =
                tokio::net::TcpListener::from_std(self.listener)?.tap_io(|stream| _ = stream.set_nodelay(true));
            Ok(axum::serve(listener, routes).await?)
        })
    }
}
