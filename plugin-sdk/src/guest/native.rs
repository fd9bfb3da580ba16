//! A processor as a shared library: `plugin.wit` as a C ABI. The host uses these same types.

use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Description, FlushCause, Host, Instance, Plugin, Remark};
use crate::{Level, Records};

/// What the symbol `unspool_abi_version` holds. Any change to the types below raises it. So far [`Imports`] has only
/// grown at its end, so a host runs libraries of every version up to its own.
pub const ABI_VERSION: u32 = 2;

#[doc(hidden)]
#[macro_export]
macro_rules! export_for_target {
    ($plugin:ident) => {
        #[unsafe(export_name = "unspool_abi_version")]
        static ABI_VERSION: u32 = $crate::guest::native::ABI_VERSION;

        #[unsafe(export_name = "unspool_plugin")]
        static EXPORTS: $crate::guest::native::Exports = $crate::guest::native::Exports::of::<$plugin>();
    };
}

/// A borrowed slice with a fixed layout.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    start: *const T,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> From<&'a [T]> for Slice<'a, T> {
    fn from(slice: &'a [T]) -> Self {
        Self { start: slice.as_ptr(), len: slice.len(), borrow: PhantomData }
    }
}

impl<'a, T> Slice<'a, T> {
    /// The slice that it was made from.
    pub fn get(self) -> &'a [T] {
        // SAFETY: the only constructor takes a slice that lives for 'a.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

/// What the symbol `unspool_plugin` holds. A [`Reply`] comes back through [`Imports::reply`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Exports {
    /// Replies with the description.
    pub describe: extern "C" fn(&Imports),
    /// Replies, and returns a new instance, or null if it refuses the options or panics.
    pub configure: extern "C" fn(&Imports, options: Slice<u8>) -> *mut c_void,
    /// Takes a live instance that no other call is using. Replies only after a panic.
    pub process: unsafe extern "C" fn(&Imports, *mut c_void, data: Slice<u8>, ends: Slice<u32>),
    /// As `process`.
    pub flush: unsafe extern "C" fn(&Imports, *mut c_void),
    /// As `process`, and ends the instance's life.
    pub release: unsafe extern "C" fn(&Imports, *mut c_void),
}

/// The host's side of one call. Each function takes `context` first.
#[repr(C)]
#[expect(missing_docs, reason = "the interface file specifies them")]
pub struct Imports {
    pub context: *mut c_void,
    pub emit: unsafe extern "C" fn(*mut c_void, data: Slice<u8>, ends: Slice<u32>, origins: Slice<u32>, finished: u32),
    pub remark: unsafe extern "C" fn(*mut c_void, index: u32, Remark, reason: Slice<u8>),
    pub log: unsafe extern "C" fn(*mut c_void, Level, message: Slice<u8>),
    /// Takes a [`Reply`] as JSON.
    pub reply: unsafe extern "C" fn(*mut c_void, Slice<u8>),
    // Since version 2.
    /// The bytes stay valid for the call.
    pub read_file: unsafe extern "C" fn(*mut c_void, number: u32) -> Slice<'static, u8>,
    pub now: unsafe extern "C" fn(*mut c_void) -> u64,
    pub random: unsafe extern "C" fn(*mut c_void, start: *mut u8, len: usize),
    pub wake_at: unsafe extern "C" fn(*mut c_void, time: Option<&u64>),
    pub count: unsafe extern "C" fn(*mut c_void, name: Slice<u8>, amount: u64),
    /// It means something only in `flush`.
    pub flush_cause: FlushCause,
}

/// The outcome of a call.
#[derive(Deserialize, Serialize)]
#[expect(missing_docs, reason = "the interface file specifies them")]
pub enum Reply {
    Described(Description),
    Configured { stateful: bool },
    BadOptions { path: Option<String>, message: String },
    Panicked(String),
}

impl Exports {
    /// The entry points of `P`.
    pub const fn of<P: Plugin>() -> Self {
        Self { describe: describe::<P>, configure: configure::<P>, process, flush, release }
    }
}

extern "C" fn describe<P: Plugin>(host: &Imports) {
    host.contain(|| host.send(&Reply::Described(super::instance::describe::<P>())));
}

extern "C" fn configure<P: Plugin>(host: &Imports, options: Slice<u8>) -> *mut c_void {
    let mut created = std::ptr::null_mut();
    host.contain(|| match super::configure::<P::Processor>(&String::from_utf8_lossy(options.get())) {
        Ok(instance) => {
            host.send(&Reply::Configured { stateful: instance.is_stateful() });
            created = Box::into_raw(Box::new(instance)).cast();
        }
        Err(error) => host.send(&Reply::BadOptions { path: error.option, message: error.message }),
    });
    created
}

unsafe extern "C" fn process(host: &Imports, instance: *mut c_void, data: Slice<u8>, ends: Slice<u32>) {
    // SAFETY: the caller passes a live instance from `configure`, for this call alone.
    let instance = unsafe { &mut *instance.cast::<Box<dyn Instance>>() };
    host.contain(|| instance.process(Records { data: data.get(), ends: ends.get() }, &mut { host }));
}

unsafe extern "C" fn flush(host: &Imports, instance: *mut c_void) {
    // SAFETY: as in `process`.
    let instance = unsafe { &mut *instance.cast::<Box<dyn Instance>>() };
    host.contain(|| instance.flush(host.flush_cause, &mut { host }));
}

unsafe extern "C" fn release(host: &Imports, instance: *mut c_void) {
    // SAFETY: as in `process`, and the caller never uses the instance again.
    let instance = unsafe { Box::from_raw(instance.cast::<Box<dyn Instance>>()) };
    host.contain(|| drop(instance));
}

thread_local! {
    /// The host that has called this thread. A unit test has none, nor has a thread that the plugin started.
    static CURRENT: Cell<*const Imports> = const { Cell::new(std::ptr::null()) };
}

fn ask_host<T>(ask: impl FnOnce(&Imports) -> T) -> Option<T> {
    // SAFETY: `contain` sets it only for as long as it borrows the imports.
    unsafe { CURRENT.get().as_ref() }.map(ask)
}

pub(crate) fn read_file(number: u32) -> Vec<u8> {
    // SAFETY: as in `send`.
    ask_host(|host| unsafe { (host.read_file)(host.context, number) }.get().to_vec())
        .expect("in a unit test, a file is given by its path")
}

pub(crate) fn now() -> u64 {
    // SAFETY: as in `send`.
    ask_host(|host| unsafe { (host.now)(host.context) })
        .unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64)
}

pub(crate) fn fill_random(bytes: &mut [u8]) {
    // SAFETY: as in `send`, and the host writes no more than `len` bytes.
    ask_host(|host| unsafe { (host.random)(host.context, bytes.as_mut_ptr(), bytes.len()) })
        .unwrap_or_else(|| getrandom::getrandom(bytes).expect("the system has randomness"));
}

impl Imports {
    /// Runs the author's code, and turns a panic into a reply before it can reach the boundary.
    fn contain(&self, call: impl FnOnce()) {
        thread_local!(static MESSAGE: Cell<String> = const { Cell::new(String::new()) });
        static HOOK: Once = Once::new();
        HOOK.call_once(|| panic::set_hook(Box::new(|panic| MESSAGE.set(super::instance::panic_message(panic)))));
        // Another step of the same library may be at work further up this stack.
        let outer = CURRENT.replace(self);
        let outcome = panic::catch_unwind(AssertUnwindSafe(call));
        CURRENT.set(outer);
        if outcome.is_err() {
            self.send(&Reply::Panicked(MESSAGE.take()));
        }
    }

    fn send(&self, reply: &Reply) {
        let json = serde_json::to_vec(reply).expect("a reply is plain data");
        // SAFETY: the host keeps `context` valid for the call that lent us `self`.
        unsafe { (self.reply)(self.context, json.as_slice().into()) }
    }
}

impl Host for &Imports {
    fn emit(&mut self, records: Records, origins: &[u32], finished: u32) {
        // SAFETY: as in `send`.
        unsafe { (self.emit)(self.context, records.data.into(), records.ends.into(), origins.into(), finished) }
    }

    fn remark(&mut self, index: u32, remark: Remark, reason: &str) {
        // SAFETY: as in `send`.
        unsafe { (self.remark)(self.context, index, remark, reason.as_bytes().into()) }
    }

    fn log(&mut self, level: Level, message: &str) {
        // SAFETY: as in `send`.
        unsafe { (self.log)(self.context, level, message.as_bytes().into()) }
    }

    fn wake_at(&mut self, time: Option<u64>) {
        // SAFETY: as in `send`.
        unsafe { (self.wake_at)(self.context, time.as_ref()) }
    }

    fn count(&mut self, name: &str, amount: u64) {
        // SAFETY: as in `send`.
        unsafe { (self.count)(self.context, name.as_bytes().into(), amount) }
    }
}
