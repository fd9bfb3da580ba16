//! The engine, and the state that keeps one instance within its memory and time.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use unspool_sdk::{Level, StateScope};
use wasmtime::{
    AsContextMut, Config, Engine, ResourceLimiter, Store, Trap, UpdateDeadline, WasmBacktrace, WasmBacktraceDetails,
};
use wasmtime_wasi::{WasiCtxView, WasiView};

use super::runtime::InstanceSettings;
use super::wasi::{MAX_HANDLES, Wasi};
use super::{call, frames};
use crate::address_space;
use crate::limits::WASM_STACK;
use crate::reason::Reason;
use crate::step::Interruption;

/// How often a running guest looks at the clock, and at whether its run is over.
const TICK: Duration = Duration::from_millis(20);

/// Each takes host memory that the guest's own limit does not see. Python needs a few dozen.
const MAX_INSTANCES: usize = 200;

/// How much `describe` and `configure` may hand to the host.
const MAX_REPLY: usize = 4 << 20;

/// A panic alone takes a dozen.
const MAX_STACK_FRAMES: usize = 64;

pub fn start_engine(keeps_lines: bool) -> Result<Engine, String> {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(WASM_STACK)
        .wasm_backtrace_max_frames(NonZeroUsize::new(MAX_STACK_FRAMES).filter(|_| keeps_lines))
        .wasm_backtrace_details(if keeps_lines { WasmBacktraceDetails::Enable } else { WasmBacktraceDetails::Disable })
        .generate_address_map(keeps_lines);
    // By default each memory reserves 4 GiB, which spares it bounds checks. Under a limit it takes what it uses.
    if let Some(limit) = address_space::limit() {
        config.memory_reservation(0).memory_guard_size(64 << 10);
        config.memory_reservation_for_growth((limit / 256).min(64 << 20));
    }
    let engine = Engine::new(&config).map_err(|error| error.to_string())?;
    let ticking = engine.weak();
    let tick = move || {
        while ticking.upgrade().map(|engine| engine.increment_epoch()).is_some() {
            thread::sleep(TICK);
        }
    };
    thread::Builder::new().name("epoch".to_owned()).spawn(tick).map_err(|error| error.to_string())?;
    Ok(engine)
}

/// The host's side of one instance. A trap poisons a store, so each instance has its own.
pub struct Sandbox {
    pub settings: Arc<InstanceSettings>,
    /// Made when the guest first uses it.
    wasi: Option<Wasi>,
    pub deadline: Instant,
    /// What the guest said it was about to trap for.
    pub crash_message: Option<Reason>,
    /// Set while it describes itself: the scope of state that it has declared so far.
    pub declaration: Option<Option<StateScope>>,
    memory: usize,
    /// Why the host is making the guest trap.
    interruption: Option<Interruption>,
}

impl Sandbox {
    pub fn store(engine: &Engine, settings: &Arc<InstanceSettings>) -> Store<Self> {
        let deadline = Instant::now() + settings.limits.timeout;
        let sandbox = Self {
            settings: settings.clone(),
            wasi: None,
            deadline,
            crash_message: None,
            declaration: None,
            memory: 0,
            interruption: None,
        };
        let mut store = Store::new(engine, sandbox);
        store.limiter(|sandbox| sandbox);
        store.set_max_component_handles(MAX_HANDLES);
        store.set_hostcall_fuel(MAX_REPLY);
        store.set_epoch_deadline(1);
        settings.profile.iter().for_each(|profile| profile.follow(engine));
        store.epoch_deadline_callback(|mut store| {
            let settings = &store.data().settings;
            if let Some(profile) = &settings.profile {
                profile.add(&settings.name, frames::current_function(&WasmBacktrace::force_capture(&store)));
            }
            if call::is_halted() {
                return Err(store.data_mut().interrupt(Interruption::Halt));
            }
            store.data_mut().check_time(Instant::now()).map(|()| UpdateDeadline::Continue(1))
        });
        store
    }

    /// Before the guest goes on: ticks that passed in the host must not count as samples of it.
    pub fn skip_ticks(mut store: impl AsContextMut<Data = Self>) {
        if store.as_context().data().settings.profile.is_some() {
            store.as_context_mut().set_epoch_deadline(1);
        }
    }

    /// Gives the guest its full time again.
    pub fn restart_clock(&mut self) {
        self.deadline = Instant::now() + self.settings.limits.timeout;
    }

    /// Traps if the guest may not run until `moment`.
    pub fn check_time(&mut self, moment: Instant) -> wasmtime::Result<()> {
        if moment <= self.deadline {
            return Ok(());
        }
        let limit = humantime::format_duration(self.settings.limits.timeout);
        Err(self.crash(
            Reason::new(format!("needed more than its time limit of {limit}"))
                .with_note("raise `limits.timeout` to allow more"),
        ))
    }

    /// Makes the guest trap. `action` completes the sentence "plugin NAME ...".
    pub fn crash(&mut self, action: Reason) -> wasmtime::Error {
        self.interrupt(Interruption::Crash(self.settings.blame(action)))
    }

    pub fn interrupt(&mut self, interruption: Interruption) -> wasmtime::Error {
        self.interruption.get_or_insert(interruption);
        wasmtime::Error::msg("interrupted by the host")
    }

    /// Says why a call into the guest failed.
    pub fn explain(&mut self, error: &wasmtime::Error) -> Interruption {
        let action = match (self.crash_message.take(), error.downcast_ref::<Trap>()) {
            (Some(words), _) => words,
            (_, Some(Trap::StackOverflow)) => {
                Reason::new(format!("overflowed its stack limit of {} KiB", WASM_STACK >> 10))
            }
            (_, Some(Trap::MemoryOutOfBounds)) => {
                Reason::new("overflowed its stack limit, or reached outside its memory")
            }
            _ => Reason::new(format!("crashed: {}", error.root_cause())),
        };
        self.crash(action);
        let interruption = self.interruption.take().expect("it was set just now, if not before");
        if let (Interruption::Crash(_), Some(stack)) = (&interruption, error.downcast_ref()) {
            self.log_backtrace(stack);
        }
        interruption
    }

    fn log_backtrace(&self, stack: &WasmBacktrace) {
        let line = |(name, place): (String, Option<String>)| format!("  in {name} at {}", place.unwrap_or_default());
        let lines = Vec::from_iter(frames::own_frames(stack).map(line));
        // The search for the record at fault repeats a crash.
        let mut last = self.settings.last_backtrace.lock();
        if !lines.is_empty() && *last != lines {
            self.settings.log.write(Level::Warn, b"backtrace of the crash:");
            lines.iter().for_each(|line| self.settings.log.write(Level::Warn, line.as_bytes()));
            *last = lines;
        }
    }

    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        let limit = self.settings.limits.memory;
        self.memory = self.memory.saturating_add(bytes);
        if self.memory as u64 > limit.as_u64() {
            return Err(self.crash(
                Reason::new(format!("needed more than its memory limit of {limit}"))
                    .with_note("raise `limits.memory` to allow more"),
            ));
        }
        Ok(true)
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi.get_or_insert_with(|| Wasi::new(&self.settings)).view()
    }
}

/// wasmtime's own limiter counts each memory apart; this one caps their sum, with the tables.
impl ResourceLimiter for Sandbox {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(is_within(desired, maximum) && self.grow(desired - current)?)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        let cause = format!("the system refused plugin `{}` more memory ({})", self.settings.name, error.root_cause());
        Err(self.interrupt(Interruption::Exhausted(
            Reason::new(cause).with_note("raise `ulimit -v`, or use fewer `--threads`"),
        )))
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(is_within(desired, maximum) && self.grow((desired - current).saturating_mul(size_of::<usize>()))?)
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES
    }

    fn tables(&self) -> usize {
        MAX_INSTANCES
    }

    fn memories(&self) -> usize {
        MAX_INSTANCES
    }
}

/// wasmtime refuses growth past the guest's own maximum only after it has asked, and that takes no memory.
fn is_within(desired: usize, maximum: Option<usize>) -> bool {
    maximum.is_none_or(|maximum| desired <= maximum)
}
