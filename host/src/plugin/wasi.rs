//! WASI with nothing in it: clocks, randomness, and output that goes to the log. It is there so that
//! components built by stock toolchains load.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::Bytes;
use sha2::{Digest, Sha256};
use unspool_sdk::Level;
use wasmtime::StoreContextMut;
use wasmtime::component::Linker;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock::Host;
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult, subscribe};
use wasmtime_wasi::{Deterministic, HostMonotonicClock, HostWallClock, ResourceTable, WasiCtx, WasiCtxView, WasiView};

use super::sandbox::{MAX_HANDLES, Sandbox, TICK};
use super::{Terms, imports};

/// The time that plugins see in snapshot tests: 2000-01-01T00:00:00Z.
const FIXED_TIME: Duration = Duration::from_secs(946_684_800);
const MAX_RANDOM_BYTES: u64 = 1 << 20;
const MAX_LINE: usize = 4096;

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
}

impl Wasi {
    fn new(terms: &Arc<Terms>) -> Self {
        let mut builder = WasiCtx::builder();
        builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false).max_random_size(MAX_RANDOM_BYTES);
        builder.stdout(Printed::new(terms, Level::Info)).stderr(Printed::new(terms, Level::Warn));
        if terms.deterministic {
            let noise: Vec<u8> = (0_u32..2048).flat_map(|block| Sha256::digest(block.to_le_bytes())).collect();
            builder.secure_random(Deterministic::new(noise.clone())).insecure_random(Deterministic::new(noise));
            builder.insecure_random_seed(0).wall_clock(FixedClock::default()).monotonic_clock(FixedClock::default());
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self { context: builder.build(), table }
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let Wasi { context, table } = self.wasi.get_or_insert_with(|| Wasi::new(&self.terms));
        WasiCtxView { ctx: context, table }
    }
}

pub fn link(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    // An epoch cannot wake a guest that sleeps in the host, so a timer past the deadline is refused.
    let timer = |mut guest: StoreContextMut<Sandbox>, nanoseconds: u64| {
        let (sandbox, end) = (guest.data_mut(), Instant::now() + Duration::from_nanos(nanoseconds));
        sandbox.check_time(end)?;
        let table = sandbox.ctx().table;
        let timer = table.push(Timer { end })?;
        Ok((subscribe(table, timer)?,))
    };
    linker.allow_shadowing(true);
    let mut clock = linker.instance("wasi:clocks/monotonic-clock@0.2.12")?;
    clock.func_wrap("subscribe-duration", move |guest, (nanoseconds,): (u64,)| timer(guest, nanoseconds))?;
    clock.func_wrap("subscribe-instant", move |mut guest: StoreContextMut<Sandbox>, (moment,): (u64,)| {
        let now = guest.data_mut().clocks().now()?;
        timer(guest, moment.saturating_sub(now))
    })
}

/// It also ends when the run does, and the guest then traps at its next look at the clock.
struct Timer {
    end: Instant,
}

#[wasmtime_wasi::async_trait]
impl Pollable for Timer {
    async fn ready(&mut self) {
        while Instant::now() < self.end && !imports::is_halted() {
            tokio::time::sleep_until(self.end.min(Instant::now() + TICK).into()).await;
        }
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
    terms: Arc<Terms>,
    level: Level,
    line: Vec<u8>,
}

impl Printed {
    fn new(terms: &Arc<Terms>, level: Level) -> Self {
        Self { terms: terms.clone(), level, line: Vec::new() }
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
            self.terms.log.write(self.level, self.line.trim_ascii_end());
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
        Box::new(Self::new(&self.terms, self.level))
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(Self::new(&self.terms, self.level))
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
