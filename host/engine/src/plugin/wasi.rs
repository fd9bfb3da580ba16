//! WASI with nothing in it: clocks, randomness, and output that goes to the log. It is there so that
//! components built by stock toolchains load.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use unspool_sdk::Level;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};
use wasmtime_wasi::{Deterministic, HostMonotonicClock, HostWallClock, ResourceTable, WasiCtx, WasiCtxView};

use super::random::{MAX_RANDOM_BYTES, Random};
use super::runtime::InstanceSettings;
use crate::clock::Clock;

/// Each takes host memory that the guest's own limit does not see.
pub const MAX_HANDLES: usize = 10_000;

/// In a snapshot test, each instance's randomness is this much, over and over.
const SEEDED_BYTES: usize = 64 << 10;
const MAX_LINE: usize = 4096;

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
}

impl Wasi {
    pub fn new(settings: &Arc<InstanceSettings>) -> Self {
        let mut builder = WasiCtx::builder();
        builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).max_random_size(MAX_RANDOM_BYTES.into());
        builder.stdout(Printed::new(settings, Level::Info)).stderr(Printed::new(settings, Level::Warn));
        builder.wall_clock(settings.clock.clone());
        if let Some(seed) = settings.random.seed() {
            let mut noise = vec![0; SEEDED_BYTES];
            Random::new(Some(seed)).fill(&mut noise);
            builder.secure_random(Deterministic::new(noise.clone())).insecure_random(Deterministic::new(noise));
            builder.insecure_random_seed(seed.into());
            builder.monotonic_clock(Ticking {
                start: settings.clock.now(),
                clock: settings.clock.clone(),
                looks: u64::from(seed).into(),
            });
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self { context: builder.build(), table }
    }

    pub fn view(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.context, table: &mut self.table }
    }
}

impl HostWallClock for Clock {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(1)
    }

    fn now(&self) -> Duration {
        Duration::from_nanos(Self::now(self))
    }
}

/// The monotonic clock of a snapshot test. It also moves on a millisecond at each look, so that waits end.
struct Ticking {
    clock: Clock,
    start: u64,
    looks: AtomicU64,
}

impl HostMonotonicClock for Ticking {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        (self.clock.now() - self.start).saturating_add(self.looks.fetch_add(1, Relaxed) * 1_000_000)
    }
}

/// A guest's standard output or error, logged line by line.
struct Printed {
    settings: Arc<InstanceSettings>,
    level: Level,
    line: Vec<u8>,
}

impl Printed {
    fn new(settings: &Arc<InstanceSettings>, level: Level) -> Self {
        Self { settings: settings.clone(), level, line: Vec::new() }
    }

    fn print(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(piece.iter().take(MAX_LINE - self.line.len()));
            if piece.ends_with(b"\n") || self.line.len() == MAX_LINE {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        if !self.line.trim_ascii().is_empty() {
            self.settings.log.write(self.level, self.line.trim_ascii_end());
        }
        self.line.clear();
    }
}

impl Drop for Printed {
    fn drop(&mut self) {
        self.end_line();
    }
}

impl IsTerminal for Printed {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printed {
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(Self::new(&self.settings, self.level))
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(Self::new(&self.settings, self.level))
    }
}

impl OutputStream for Printed {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.print(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_LINE)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Printed {
    async fn ready(&mut self) {}
}

impl tokio::io::AsyncWrite for Printed {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<std::io::Result<usize>> {
        self.print(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
