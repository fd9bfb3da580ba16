//! Links WASI, with timers that keep to the guest's time limit.

use std::time::{Duration, Instant};

use wasmtime::StoreContextMut;
use wasmtime::component::Linker;
use wasmtime_wasi::WasiView;
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock::Host;
use wasmtime_wasi::p2::{Pollable, subscribe};

use super::call;
use super::sandbox::Sandbox;

const SLICE: Duration = Duration::from_millis(1);

pub fn link_wasi(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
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
        while Instant::now() < self.end && !call::is_halted() {
            // Other timers get their turn. Tokio's own need its threads, which a forked process lacks.
            tokio::task::yield_now().await;
            std::thread::sleep(self.end.saturating_duration_since(Instant::now()).min(SLICE));
        }
    }
}
