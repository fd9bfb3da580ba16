//! WASI with nothing in it: clocks, randomness, and output that goes to the log. It is there so that
//! components built by stock toolchains load.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use sha2::{Digest, Sha256};
use unspool_sdk::Level;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};
use wasmtime_wasi::{Deterministic, HostMonotonicClock, HostWallClock, ResourceTable, WasiCtx, WasiCtxView};

use super::runtime::InstanceSettings;

/// Each takes host memory that the guest's own limit does not see.
pub const MAX_HANDLES: usize = 10_000;

/// The time that plugins see in snapshot tests: 2000-01-01T00:00:00Z.
const FIXED_TIME: Duration = Duration::from_secs(946_684_800);
const MAX_RANDOM_BYTES: u64 = 1 << 20;
const MAX_LINE: usize = 4096;

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
}

impl Wasi {
    pub fn new(settings: &Arc<InstanceSettings>) -> Self {
        let mut builder = WasiCtx::builder();
        builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).max_random_size(MAX_RANDOM_BYTES);
        builder.stdout(Printed::new(settings, Level::Info)).stderr(Printed::new(settings, Level::Warn));
        if settings.deterministic {
            let noise: Vec<u8> = (0_u32..2048).flat_map(|block| Sha256::digest(block.to_le_bytes())).collect();
            builder.secure_random(Deterministic::new(noise.clone())).insecure_random(Deterministic::new(noise));
            builder.insecure_random_seed(0).wall_clock(FixedClock::default()).monotonic_clock(FixedClock::default());
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self { context: builder.build(), table }
    }

    pub fn view(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.context, table: &mut self.table }
    }
}

/// The date stands still. The monotonic clock moves on a millisecond at each look, so that waits end.
#[derive(Default)]
struct FixedClock(AtomicU64);

impl HostWallClock for FixedClock {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(1)
    }

    fn now(&self) -> Duration {
        FIXED_TIME
    }
}

impl HostMonotonicClock for FixedClock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        self.0.fetch_add(1_000_000, Relaxed)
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
