//! A plugin as a shared library. It has no sandbox and no limits on memory or time, but its output is
//! checked like any other's, and a panic fails only the record.
#![expect(unsafe_code, reason = "this is the native boundary")]

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;

use parking_lot::Mutex;
use unspool_sdk::guest::Description;
use unspool_sdk::guest::native::{ABI_VERSION, Exports, Imports, Reply, Slice};
use unspool_sdk::{Level, Records};

use super::binary::Binary;
use super::cache::Cache;
use super::contract::{self, Contract, broken};
use super::runtime::{BadOptions, InstanceSettings, Runtime};
use crate::reason::Reason;
use crate::step::{FlushCause, Interruption, Remark, Results, Step};

#[derive(Clone, Copy)]
pub struct Library {
    exports: Exports,
    abi_version: u32,
}

impl Library {
    /// An error completes the sentence "FILE ...".
    pub fn load(binary: &Binary) -> Result<Self, String> {
        // Unloading is never safe while a thread may have its thread-locals, so each is loaded once.
        static LOADED: Mutex<BTreeMap<String, (libloading::Library, Library)>> = Mutex::new(BTreeMap::new());
        let mut loaded = LOADED.lock();
        if let Some((_, known)) = loaded.get(&binary.sha256) {
            return Ok(*known);
        }
        // A private copy, so that the bytes that were hashed are the ones mapped.
        let cache = Cache::open().ok_or("cannot be loaded without a private cache folder; set UNSPOOL_CACHE_DIR")?;
        let copy = cache
            .store(&format!("{}.so", binary.sha256), &binary.bytes)
            .map_err(|error| format!("cannot be copied to the cache: {error}"))?;
        // SAFETY: the user vouched for this code with `--allow-native`.
        let library = unsafe { libloading::Library::new(&copy) }
            .map_err(|error| format!("cannot be loaded: {:#}", wasmtime::Error::from(error)))?;
        let not_a_plugin =
            |_| "is a shared library, but not a plugin; `unspool plugin build --native` makes one".to_owned();
        // SAFETY: in every version of the ABI, this symbol is a `u32`.
        let version = unsafe { **library.get::<*const u32>(b"unspool_abi_version").map_err(not_a_plugin)? };
        if !(1..=ABI_VERSION).contains(&version) {
            return Err(format!(
                "was built for native ABI {version}, and this unspool runs 1 to {ABI_VERSION}; rebuild it"
            ));
        }
        // SAFETY: in these versions of the ABI, this symbol is an `Exports`.
        let exports = unsafe { **library.get::<*const Exports>(b"unspool_plugin").map_err(not_a_plugin)? };
        let this = Self { exports, abi_version: version };
        loaded.insert(binary.sha256.clone(), (library, this));
        Ok(this)
    }
}

impl Runtime for Library {
    fn minor_version(&self) -> u32 {
        self.abi_version - 1
    }

    fn describe(&self, settings: &Arc<InstanceSettings>) -> Result<Description, String> {
        let mut call = Call::new(settings, None);
        (self.exports.describe)(&call.imports());
        match call.reply {
            Some(Reply::Described(description)) => Ok(description),
            other => Err(unexpected(settings, other).to_string()),
        }
    }

    fn instantiate(
        &self,
        settings: &Arc<InstanceSettings>,
        options: &str,
    ) -> Result<(Box<dyn Step>, bool), BadOptions> {
        let mut call = Call::new(settings, None);
        let instance = (self.exports.configure)(&call.imports(), options.as_bytes().into());
        match call.reply {
            Some(Reply::Configured { stateful }) if !instance.is_null() => Ok((
                Box::new(Running {
                    exports: self.exports,
                    instance,
                    settings: settings.clone(),
                    contract: Contract::new(settings),
                }),
                stateful,
            )),
            Some(Reply::BadOptions { path, message }) => {
                Err(BadOptions { path, message: settings.log.quote(message.as_bytes()) })
            }
            other => Err(unexpected(settings, other).to_string().into()),
        }
    }
}

fn unexpected(settings: &InstanceSettings, reply: Option<Reply>) -> Reason {
    settings.blame(match reply {
        Some(Reply::Panicked(message)) => settings.reason(message.as_bytes()),
        _ => broken("it gave no fitting reply"),
    })
}

struct Running {
    exports: Exports,
    instance: *mut c_void,
    settings: Arc<InstanceSettings>,
    contract: Contract,
}

// SAFETY: a processor is `Send`, and `&mut self` keeps calls to it from overlapping.
unsafe impl Send for Running {}

impl Running {
    fn call(
        &mut self,
        records: usize,
        flush_cause: Option<FlushCause>,
        results: &mut dyn Results,
        enter: impl FnOnce(&Imports),
    ) -> Result<(), Interruption> {
        self.contract.begin(records, flush_cause);
        let mut call = Call::new(&self.settings, Some((&mut self.contract, results)));
        enter(&call.imports());
        match (call.interruption, call.reply) {
            (Some(interruption), _) => Err(interruption),
            (None, None) => Ok(()),
            (None, reply) => Err(Interruption::Crash(unexpected(&self.settings, reply))),
        }
    }
}

impl Step for Running {
    fn process(&mut self, batch: Records, results: &mut dyn Results) -> Result<(), Interruption> {
        let (process, instance) = (self.exports.process, self.instance);
        // SAFETY: the instance is live, and ours alone.
        self.call(batch.len(), None, results, |host| unsafe {
            process(host, instance, batch.data.into(), batch.ends.into())
        })
    }

    fn flush(&mut self, cause: FlushCause, results: &mut dyn Results) -> Result<(), Interruption> {
        let (flush, instance) = (self.exports.flush, self.instance);
        // SAFETY: the instance is live, and ours alone.
        self.call(0, Some(cause), results, |host| unsafe { flush(host, instance) })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // SAFETY: the instance is live, and never used again.
        unsafe { (self.exports.release)(&Call::new(&self.settings, None).imports(), self.instance) }
    }
}

/// The host's side of one call into the library.
struct Call<'a> {
    settings: &'a InstanceSettings,
    output: Option<(&'a mut Contract, &'a mut dyn Results)>,
    /// Native code cannot be made to trap. Once this is set, whatever else it gives is ignored.
    interruption: Option<Interruption>,
    reply: Option<Reply>,
}

impl<'a> Call<'a> {
    fn new(settings: &'a InstanceSettings, output: Option<(&'a mut Contract, &'a mut dyn Results)>) -> Self {
        Self { settings, output, interruption: None, reply: None }
    }

    /// Valid while `self` is neither moved nor otherwise used.
    fn imports(&mut self) -> Imports {
        let flush_cause =
            self.output.as_ref().and_then(|(contract, _)| contract.flush_cause().ok()).unwrap_or(FlushCause::End);
        let context = std::ptr::from_mut(self).cast();
        Imports { context, emit, remark, log, reply, read_file, now, random, wake_at, count, flush_cause }
    }

    fn deliver(
        &mut self,
        give: impl FnOnce(&mut Contract, &mut dyn Results) -> Result<Result<(), Interruption>, Reason>,
    ) {
        if let (None, Some((contract, results))) = (&self.interruption, &mut self.output) {
            let crash = |action| Err(Interruption::Crash(self.settings.blame(action)));
            self.interruption = give(contract, *results).unwrap_or_else(crash).err();
        }
    }
}

/// # Safety
/// `context` must come from [`Call::imports`], during the call that it was made for.
unsafe fn call_at<'a>(context: *mut c_void) -> &'a mut Call<'a> {
    // SAFETY: the caller's promise.
    unsafe { &mut *context.cast() }
}

unsafe extern "C" fn emit(context: *mut c_void, data: Slice<u8>, ends: Slice<u32>, origins: Slice<u32>, finished: u32) {
    // SAFETY: the library passes back the context that it was given.
    unsafe { call_at(context) }.deliver(|contract, results| {
        let records = contract.emit(Records { data: data.get(), ends: ends.get() }, origins.get(), finished)?;
        Ok(results.emit(records, origins.get(), finished).map_err(Interruption::from))
    });
}

unsafe extern "C" fn remark(context: *mut c_void, index: u32, remark: Remark, reason: Slice<u8>) {
    // SAFETY: as in `emit`.
    let call = unsafe { call_at(context) };
    let settings = call.settings;
    call.deliver(|contract, results| {
        if contract.remark(index, remark)? {
            results.remark(index, remark, settings.reason(reason.get()));
        }
        Ok(Ok(()))
    });
}

unsafe extern "C" fn log(context: *mut c_void, level: Level, message: Slice<u8>) {
    // SAFETY: as in `emit`.
    unsafe { call_at(context) }.settings.log.write(level, message.get());
}

unsafe extern "C" fn reply(context: *mut c_void, json: Slice<u8>) {
    // SAFETY: as in `emit`.
    unsafe { call_at(context) }.reply = serde_json::from_slice(json.get()).ok();
}

unsafe extern "C" fn read_file(context: *mut c_void, number: u32) -> Slice<'static, u8> {
    // SAFETY: as in `emit`.
    contract::file(unsafe { call_at(context) }.settings, number).map_or(&[][..], |file| file).into()
}

unsafe extern "C" fn now(context: *mut c_void) -> u64 {
    // SAFETY: as in `emit`.
    unsafe { call_at(context) }.settings.clock.now()
}

unsafe extern "C" fn random(context: *mut c_void, start: *mut u8, len: usize) {
    // SAFETY: as in `emit`, and the library lends a slice for the call.
    unsafe { call_at(context).settings.random.fill(std::slice::from_raw_parts_mut(start, len)) }
}

unsafe extern "C" fn wake_at(context: *mut c_void, time: Option<&u64>) {
    // SAFETY: as in `emit`.
    unsafe { call_at(context) }.deliver(|_, results| contract::set_timer(results, time.copied()).map(Ok));
}

unsafe extern "C" fn count(context: *mut c_void, name: Slice<u8>, amount: u64) {
    // SAFETY: as in `emit`.
    let call = unsafe { call_at(context) };
    let name = call.settings.log.quote(name.get());
    call.deliver(|_, results| {
        results.count(&name, amount);
        Ok(Ok(()))
    });
}
